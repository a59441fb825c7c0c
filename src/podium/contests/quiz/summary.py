"""Works out a quiz's result from its stored records."""

import dataclasses
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from podium.contests.quiz.factors import factors_of
from podium.contests.quiz.play import Rounds
from podium.contests.quiz.race import counted_cost, outcome_of
from podium.contests.quiz.records import Answer, QuizSetup, stored_answers, stored_costs
from podium.contests.quiz.result import QuizResult
from podium.contests.quiz.retrieved import retrieval_gains
from podium.contests.quiz.standing import QuizStanding
from podium.engine.cost import Price, cost_of, mean_cost
from podium.engine.manifest import Manifest, SeatRecord
from podium.engine.reader import JournalReader, StoredTrial
from podium.engine.spend import Spend, spend_by_seat
from podium.records import HIGHEST_RATING, LOWEST_RATING, Failure, Question, Score, content_id
from podium.report.cautions import (
    group_warnings,
    is_mostly_unanswered,
    unscored_warnings,
    with_cause,
)
from podium.report.result import (
    JudgeSpend,
    cut_off_warnings,
    failure_warnings,
    judge_spend,
    total_of,
)
from podium.scoring.answer import by_rule, estimate, in_question_form
from podium.scoring.cascade import no_answer_cause
from podium.scoring.choice import scorer_for
from podium.scoring.decision import Upkeep, conclude, known_price
from podium.scoring.labels.correction import NO_CORRECTION, Correction
from podium.scoring.metrics import Metrics, metrics_of
from podium.scoring.panel import Scoring
from podium.scoring.racing import RaceOutcome
from podium.scoring.scoreboard import Estimate, Scoreboard, why_withheld
from podium.scoring.scorer import SCORER_FAILED
from podium.stats.baseline import BaselineRace
from podium.stats.race import Race
from podium.stats.tally import Groups, Tally, groups_of
from podium.text import count_of, shell_command

_MOST_GRADED_AGAIN = 2000


@dataclass
class _Counts:
    checks_form: bool
    price: Price | None
    finished: int = 0
    in_question_form: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    methods: Counter[str] = field(default_factory=Counter)
    no_answer_causes: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    costs: list[float | None] = field(default_factory=list)
    judge_scores: list[int] = field(default_factory=list)
    # For the answers that the judge did not see, without which its mean would flatter.
    plain_scores: list[int] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    # Kept only where there is more to work out from them.
    scored: list[tuple[Question, Score]] = field(default_factory=list)
    replies_to_lists: list[tuple[Question, str]] = field(default_factory=list)

    def add(self, question: str, trial: StoredTrial[Answer]) -> None:
        self.finished += trial.finished
        answer = trial.record
        if answer and answer.reply.latency is not None:
            self.latencies.append(answer.reply.latency)
        if answer:
            self.costs.append(cost_of(answer.reply, self.price))
        self.tally.add(question, answer.score if answer else None)
        if trial.failure:
            by_judge = replace(trial.failure, cause=f"judge: {trial.failure.cause}")
            is_the_judges = answer and trial.failure.cause != SCORER_FAILED
            self.failures.append(by_judge if is_the_judges else trial.failure)
        elif answer:
            self._describe(answer)

    def _describe(self, answer: Answer) -> None:
        self.outcomes[answer.outcome] += 1
        if answer.verdict and answer.verdict.rating is not None:
            self.judge_scores.append(answer.verdict.rating)
        else:
            self.plain_scores.append(HIGHEST_RATING if answer.outcome == "right" else LOWEST_RATING)
        if answer.verdict is None or answer.verdict.no_answer:
            cause = answer.verdict.no_answer if answer.verdict else no_answer_cause(answer.reply)
            self.no_answer_causes[cause or "empty"] += 1
            return
        self.methods[answer.verdict.method] += 1
        self.in_question_form += self.checks_form and in_question_form(answer.reply.text)


def summarize(
    journal: JournalReader, manifest: Manifest, correction: Correction = NO_CORRECTION
) -> QuizResult:
    setup, spends = manifest.read_setup(QuizSetup), spend_by_seat(journal, manifest)
    race, questions, due = _replay_race(journal, manifest, setup)
    groups = groups_of(questions)
    counts, stored = _count(journal, setup, questions, due)
    tallies = {name: theirs.tally for name, theirs in counts.items()}
    scoring = setup.scoring or Scoring()
    replies = ((name, *one) for name, theirs in counts.items() for one in theirs.replies_to_lists)
    withheld = why_withheld(scoring, setup.grading, bool(manifest.judge), replies)
    board = Scoreboard(
        tallies,
        manifest.seed,
        groups,
        stopped_early=bool(race),
        withheld=withheld,
        correction=correction,
    )
    withheld = board.withheld
    scores = [
        _score(
            s,
            counts[s.name],
            board.estimate(s.name),
            metrics_of(counts[s.name].scored, scoring, groups),
            spends[s.role, s.name],
            due[s.name] * setup.repeats,
        )
        for s in manifest.contestants
    ]
    scores = [dataclasses.replace(one, corrected=board.corrected(one.name)) for one in scores]
    judge, outcome = judge_spend(manifest, spends), None
    standings = board.standings(lambda: _lone_finding(scores[0], tallies[scores[0].name], groups))
    if race:
        judge_cost = judge.cost if judge else 0
        outcome = outcome_of(
            race, due, scores, standings.ranking, stored, judge_cost, setup.repeats
        )
        scores = [_as_raced(score, outcome) for score in scores]
        finding = outcome.finding() + outcome.savings() + board.basis() * (not outcome.unscored)
        if not correction.shifts:
            standings = outcome.standings(standings, finding)
        if withheld:
            standings = dataclasses.replace(standings, winner=None, finding=withheld, tied=())
    upkeep = {s.name: Upkeep(mean_cost(counts[s.name].costs), s.latency) for s in scores}
    raced = race.verdicts if isinstance(race, BaselineRace) else None
    finding, decision = conclude(board, standings, setup.baseline, upkeep, raced)
    finding += outcome.savings() if outcome and decision else ""
    warnings = [text for score in scores for text in _warnings(score, counts[score.name])]
    if race and groups and not (race.ending or setup.races_by_group):
        warnings.append(
            f"An earlier version raced these questions one by one, and not by {groups.noun}. "
            "Resume to finish the race by the sounder rule, or add --columns group=none to its "
            "first command to keep the earlier one."
        )
    unjudged = [s.name for s in scores if any(c.startswith("judge") for c in s.failure_causes)]
    return QuizResult(
        run=journal.folder,
        complete=all(counts[name].finished == due[name] * setup.repeats for name in counts),
        finding=with_cause(finding, scores),
        warnings=[
            *(() if setup.scoring else _regrading_advice(journal, setup, questions)),
            *warnings,
            *unscored_warnings((s for s in scores if s.failed), unjudged),
            *group_warnings(groups, tallies),
        ],
        judge=judge,
        cost=total_of(spend.cost for spend in spends.values()),
        report=None,
        labels=correction.count,
        source=setup.source,
        questions=max(due.values()),
        repeats=setup.repeats,
        repeated=board.has_repeats,
        groups=groups.count(content_id(q.id) for q in questions) if groups else None,
        contestants=scores,
        ranking=standings.ranking,
        pairs=standings.pairs,
        winner=standings.winner,
        split=setup.split,
        retrieval=list(retrieval_gains(journal, setup, standings.pairs)),
        embedder=_embedder_spend(setup, spends),
        tuning=setup.tuning,
        race=outcome,
        scorer=scoring.scorers[0],
        other_scorers=list(scoring.scorers[1:]),
        columns=setup.columns,
        partial=board.is_partial,
        shots=setup.shots,
        withheld=withheld or None,
        factors=factors_of(manifest.contestants, board),
        decision=decision,
    )


def unanswered(journal: JournalReader) -> list[tuple[str, str]]:
    """The contestant and the question of each reply that was due, and failed or was not asked."""
    manifest = journal.required_manifest()
    setup = manifest.read_setup(QuizSetup)
    _, questions, due = _replay_race(journal, manifest, setup)
    given = {slot for slot, trial in stored_answers(journal) if trial.record}
    return [
        (name, question.id)
        for name, count in due.items()
        for question in questions[:count]
        for repeat in range(setup.repeats)
        if (question.id, repeat, name) not in given
    ]


def _replay_race(
    journal: JournalReader, manifest: Manifest, setup: QuizSetup
) -> tuple[Race | None, list[Question], dict[str, int]]:
    """Any race, the questions in its order, and how many of them each contestant is due."""
    questions = journal.inputs(Question)
    due = {seat.name: manifest.sizes["n"] for seat in manifest.contestants}
    if setup.margin is None:
        return None, questions, due
    costs = stored_costs(journal, manifest) if setup.baseline else {}
    rounds = Rounds(list(due), questions, setup, costs)
    for positions in rounds.due(journal.finished_trials()):
        due |= dict.fromkeys(rounds.race.running, positions.stop)
    return rounds.race, rounds.questions, due


def _count(
    journal: JournalReader, setup: QuizSetup, questions: list[Question], due: dict[str, int]
) -> tuple[dict[str, _Counts], Counter[str]]:
    """Each contestant's answers that were due, and how many it has stored in all."""
    checks_form = setup.style == "jeopardy" or setup.grading.require_question_form
    counts = {
        s.name: _Counts(checks_form, known_price(s.model, s.price))
        for s in journal.required_manifest().contestants
    }
    awaited = {name: {q.id: setup.repeats for q in questions[:n]} for name, n in due.items()}
    stored: Counter[str] = Counter(dict.fromkeys(counts, 0))
    by_id, keeps_scores = {q.id: q for q in questions}, not (setup.scoring or Scoring()).is_plain
    for slot, trial in stored_answers(journal):
        stored[slot.contestant] += 1
        # With another line-up, a seat may have lasted longer than it does in this race.
        if slot.question in awaited[slot.contestant]:
            awaited[slot.contestant][slot.question] -= 1
            theirs, question, answer = counts[slot.contestant], by_id[slot.question], trial.record
            theirs.add(content_id(slot.question), trial)
            if keeps_scores and answer and answer.verdict and not trial.failure:
                theirs.scored.append((question, answer.verdict))
            if answer and len(question.answers) > 1:
                theirs.replies_to_lists.append((question, answer.reply.text))
    for name, own in awaited.items():
        for key, missing in own.items():
            if missing:
                counts[name].tally.unscored[content_id(key)] += missing
    return counts, stored


def _regrading_advice(
    journal: JournalReader, setup: QuizSetup, questions: list[Question]
) -> Iterator[str]:
    scorer = (
        "answer"
        if setup.style == "jeopardy"
        else scorer_for(questions, setup.columns.expected or "")
    )
    regrade = ("podium", "judge", str(journal.folder))
    if scorer != "answer":
        yield (
            "An earlier version graded this task as trivia, so its scores may be wrong. "
            f"To grade it again: {shell_command(*regrade, '--score', scorer)}"
        )
    elif _is_graded_otherwise_now(journal, setup, questions):
        yield (
            "An earlier version gave verdicts that today's rules correct. "
            f"To grade it again: {shell_command(*regrade)}"
        )


def _is_graded_otherwise_now(
    journal: JournalReader, setup: QuizSetup, questions: list[Question]
) -> bool:
    by_id = {question.id: question for question in questions}
    for slot, trial in islice(stored_answers(journal), _MOST_GRADED_AGAIN):
        if not (trial.record and (then := trial.record.verdict)) or then.method == "model":
            continue
        question, text = by_id[slot.question], trial.record.reply.text
        is_read = not setup.grading.require_question_form or in_question_form(text)
        if (
            is_read
            and (by_rule(question, text) or estimate(question, text)).correct != then.correct
        ):
            return True
    return False


def _as_raced(score: QuizStanding, race: RaceOutcome) -> QuizStanding:
    cost = counted_cost(race, score)
    each = cost / score.correct if score.correct and cost is not None else None
    return dataclasses.replace(score, cost_per_correct=each)


def _embedder_spend(setup: QuizSetup, spends: dict[tuple[str, str], Spend]) -> JudgeSpend | None:
    if (seat := setup.embedder) is None:
        return None
    spend = spends.get(("embedder", seat.name), Spend())
    return JudgeSpend(seat.name, spend.calls, spend.tokens, spend.cost, seat.local)


def _score(
    seat: SeatRecord,
    counts: _Counts,
    estimate: Estimate,
    metrics: Metrics,
    spend: Spend,
    planned: int,
) -> QuizStanding:
    n, correct, failed = (
        counts.outcomes.total(),
        counts.outcomes["right"],
        len(counts.failures),
    )
    judged, ratings = counts.methods.total(), counts.judge_scores + counts.plain_scores
    return QuizStanding(
        name=seat.name,
        model=seat.model.full_name,
        n=n,
        correct=correct,
        wrong=counts.outcomes["wrong"],
        no_answer=counts.outcomes["no_answer"],
        failed=failed,
        pending=planned - n - failed,
        accuracy=estimate.mean,
        score=estimate.mean,
        ci=estimate.ci,
        standard_error=estimate.standard_error,
        bounds=estimate.bounds,
        no_answer_causes=dict(sorted(counts.no_answer_causes.items())),
        failure_causes=dict(sorted(Counter(f.cause for f in counts.failures).items())),
        methods={method: counts.methods[method] for method in ("rule", "estimate", "model")},
        question_form=counts.in_question_form / judged if counts.checks_form and judged else None,
        judge_score=statistics.fmean(ratings) if counts.judge_scores else None,
        latency=statistics.median(counts.latencies) if counts.latencies else None,
        timing=seat.model.timing,
        tokens=spend.tokens,
        cost=spend.cost,
        cost_per_correct=spend.cost / correct if correct and spend.cost is not None else None,
        local=spend.local,
        **vars(metrics),
    )


def _lone_finding(only: QuizStanding, tally: Tally, groups: Groups) -> str:
    if only.accuracy is None:
        return f"{only.name} has no scored answers."
    got = f"{only.name} got {only.accuracy:.1%} right, out of {count_of(only.n, 'answer')}"
    if tally.is_partial:
        got = f"{only.name} scored {only.accuracy:.1%} on {count_of(only.n, 'answer')}"
    if is_mostly_unanswered(only):
        return f"{got}, which says little about what it knows."
    low, high = (tally.supposing(end).uncertainty(groups)[0][end] for end in (0, 1))
    whatever = ", however its unscored answers had gone" if tally.unscored else ""
    measure = "score" if tally.is_partial else "accuracy"
    return f"{got}; its true {measure} is likely between {low:.1%} and {high:.1%}{whatever}."


def _warnings(score: QuizStanding, counts: _Counts) -> Iterator[str]:
    yield from cut_off_warnings(score.name, score.no_answer_causes, score.n)
    yield from failure_warnings(score.name, counts.failures)
