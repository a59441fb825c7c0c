"""Works out a quiz's result from its stored records."""

import dataclasses
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from podium.contests.quiz.answers import Answer, stored_answers
from podium.contests.quiz.race import RaceOutcome, outcome_of
from podium.contests.quiz.result import QuizResult
from podium.contests.quiz.retrieved import retrieval_gains
from podium.contests.quiz.rounds import due_rounds
from podium.contests.quiz.score import QuizScore
from podium.contests.quiz.setup import QuizSetup
from podium.engine.manifest import Manifest, SeatRecord
from podium.engine.reader import JournalReader, StoredTrial
from podium.engine.spend import Spend, spend_by_seat
from podium.judging.judges import no_answer_cause
from podium.judging.lexical import in_question_form
from podium.judging.outcome import graded_standings, missing_verdict_warnings
from podium.records import Failure, Question, content_id
from podium.report.result import (
    JudgeSpend,
    cut_off_warnings,
    failure_warnings,
    judge_spend,
    total_of,
)
from podium.stats.race import Race
from podium.stats.sequential import rate_interval
from podium.stats.standings import Standings, compare
from podium.stats.tally import Tally
from podium.text import count_of


@dataclass
class _Counts:
    checks_form: bool
    finished: int = 0
    in_question_form: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    methods: Counter[str] = field(default_factory=Counter)
    no_answer_causes: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    judge_scores: list[int] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    def add(self, question: str, trial: StoredTrial[Answer]) -> None:
        self.finished += trial.finished
        answer = trial.record
        if answer and answer.reply.latency is not None:
            self.latencies.append(answer.reply.latency)
        if answer:
            self.tally.add(question, answer.verdict.correct if answer.verdict else False)
        if trial.failure:
            by_judge = replace(trial.failure, cause=f"judge: {trial.failure.cause}")
            self.failures.append(by_judge if answer else trial.failure)
        elif answer:
            self._describe(answer)

    def _describe(self, answer: Answer) -> None:
        self.outcomes[answer.outcome] += 1
        if answer.verdict is None:
            self.no_answer_causes[no_answer_cause(answer.reply) or "empty"] += 1
            return
        self.methods[answer.verdict.method] += 1
        self.in_question_form += self.checks_form and in_question_form(answer.reply.text)
        if answer.verdict.score is not None:
            self.judge_scores.append(answer.verdict.score)


def summarize(journal: JournalReader, manifest: Manifest) -> QuizResult:
    setup, spends = manifest.read_setup(QuizSetup), spend_by_seat(journal, manifest)
    checks_form = setup.style == "jeopardy" or setup.grading.require_question_form
    counts = {seat.name: _Counts(checks_form) for seat in manifest.contestants}
    race, positions, due = _replay_race(journal, manifest, setup)
    stored: Counter[str] = Counter(dict.fromkeys(counts, 0))
    for slot, trial in stored_answers(journal):
        stored[slot.contestant] += 1
        # With another line-up, a seat may have lasted longer than it does in this race.
        if not race or positions[slot.question] < due[slot.contestant]:
            counts[slot.contestant].add(content_id(slot.question), trial)
    scores = [
        _score(
            seat, counts[seat.name], spends[seat.role, seat.name], due[seat.name] * setup.repeats
        )
        for seat in manifest.contestants
    ]
    tallies = {name: theirs.tally for name, theirs in counts.items()}
    judge, outcome = judge_spend(manifest, spends), None
    if race:
        shares = {name: tally.shares() for name, tally in tallies.items()}
        judge_cost = judge.cost if judge else 0
        outcome = outcome_of(race, due, scores, tallies, stored, judge_cost, setup.repeats)
        scores = [_as_raced(score, shares[score.name], outcome) for score in scores]
        pairs = compare(shares, manifest.seed, stopped_early=True).pairs
        standings = Standings(pairs, outcome.winner, outcome.finding())
    elif len(scores) > 1:
        standings = graded_standings(tallies, manifest.seed, setup.grading, has_judge=bool(judge))
    else:
        standings = Standings([], None, _lone_finding(scores[0]))
    warnings = [text for score in scores for text in _warnings(score, counts[score.name])]
    return QuizResult(
        run=journal.folder,
        complete=all(counts[name].finished == due[name] * setup.repeats for name in counts),
        finding=standings.finding,
        warnings=[*warnings, *missing_verdict_warnings(tallies)],
        judge=judge,
        cost=total_of(spend.cost for spend in spends.values()),
        report=None,
        source=setup.source,
        questions=max(due.values()),
        repeats=setup.repeats,
        repeated=any(tally.has_repeats for tally in tallies.values()),
        contestants=scores,
        pairs=standings.pairs,
        winner=standings.winner,
        split=setup.split,
        retrieval=list(retrieval_gains(journal, setup, standings.pairs)),
        embedder=_embedder_spend(setup, spends),
        tuning=setup.tuning,
        race=outcome,
    )


def _replay_race(
    journal: JournalReader, manifest: Manifest, setup: QuizSetup
) -> tuple[Race | None, dict[str, int], dict[str, int]]:
    """Any race, each question's position in it, and how many questions each contestant is due."""
    due = {seat.name: manifest.sizes["n"] for seat in manifest.contestants}
    if setup.margin is None:
        return None, {}, due
    questions = journal.inputs(Question)
    race = Race(list(due), len(questions), setup.margin)
    for positions in due_rounds(race, questions, setup.repeats, journal.finished_trials()):
        due |= dict.fromkeys(race.running, positions.stop)
    return race, {question.id: place for place, question in enumerate(questions)}, due


def _as_raced(score: QuizScore, shares: dict[str, float], race: RaceOutcome) -> QuizScore:
    """Neither an ordinary interval nor a standard error holds under stopping."""
    cost = race.counted_cost(score)
    return dataclasses.replace(
        score,
        ci=rate_interval(Counter(shares.values())),
        standard_error=None,
        cost_per_correct=cost / score.correct if score.correct and cost is not None else None,
    )


def _embedder_spend(setup: QuizSetup, spends: dict[tuple[str, str], Spend]) -> JudgeSpend | None:
    if (seat := setup.embedder) is None:
        return None
    spend = spends.get(("embedder", seat.name), Spend())
    return JudgeSpend(seat.name, spend.calls, spend.tokens, spend.cost, seat.local)


def _score(seat: SeatRecord, counts: _Counts, spend: Spend, planned: int) -> QuizScore:
    n, correct, failed = (
        counts.outcomes.total(),
        counts.outcomes["right"],
        len(counts.failures),
    )
    interval, error = counts.tally.uncertainty()
    judged = counts.methods.total()
    return QuizScore(
        name=seat.name,
        model=seat.model.full_name,
        n=n,
        correct=correct,
        wrong=counts.outcomes["wrong"],
        no_answer=counts.outcomes["no_answer"],
        failed=failed,
        pending=planned - n - failed,
        accuracy=counts.tally.accuracy,
        ci=interval,
        standard_error=error,
        no_answer_causes=dict(sorted(counts.no_answer_causes.items())),
        failure_causes=dict(sorted(Counter(f.cause for f in counts.failures).items())),
        methods={method: counts.methods[method] for method in ("rule", "estimate", "model")},
        question_form=counts.in_question_form / judged if counts.checks_form and judged else None,
        judge_score=statistics.fmean(counts.judge_scores) if counts.judge_scores else None,
        latency=statistics.median(counts.latencies) if counts.latencies else None,
        timing=seat.model.timing,
        tokens=spend.tokens,
        cost=spend.cost,
        cost_per_correct=spend.cost / correct if correct and spend.cost is not None else None,
        local=spend.local,
    )


def _lone_finding(only: QuizScore) -> str:
    if only.accuracy is None:
        return f"{only.name} has no scored answers."
    return (
        f"{only.name} got {only.accuracy:.1%} right, out of {count_of(only.n, 'answer')}; its "
        f"true accuracy is likely between {only.ci[0]:.1%} and {only.ci[1]:.1%}."
    )


def _warnings(score: QuizScore, counts: _Counts) -> Iterator[str]:
    yield from cut_off_warnings(score.name, score.no_answer_causes, score.n)
    yield from failure_warnings(score.name, counts.failures)
