"""Works out a quiz's result from its stored records."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from podium.contests.quiz.answers import Answer, Slot
from podium.contests.quiz.result import QuizResult
from podium.contests.quiz.score import QuizScore
from podium.contests.quiz.setup import QuizSetup
from podium.engine.manifest import Manifest, SeatRecord
from podium.engine.reader import StoredTrial
from podium.engine.spend import Spend
from podium.judging.lexical import in_question_form
from podium.report.result import judge_spend, total_of
from podium.stats.intervals import effective_size, standard_error, wilson
from podium.stats.standings import Standings, compare
from podium.text import count_of

_CUT_OFF_WARNING_SHARE = 0.05


@dataclass
class _Tally:
    checks_form: bool
    finished: int = 0
    in_question_form: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    methods: Counter[str] = field(default_factory=Counter)
    no_answer_causes: Counter[str] = field(default_factory=Counter)
    failure_causes: Counter[str] = field(default_factory=Counter)
    failure_examples: dict[str, str] = field(default_factory=dict)
    latencies: list[float] = field(default_factory=list)
    judge_scores: list[int] = field(default_factory=list)
    # Right and scored answers, by question.
    questions: dict[str, tuple[int, int]] = field(default_factory=dict)

    def add(self, question: str, trial: StoredTrial[Answer]) -> None:
        self.finished += trial.finished
        answer = trial.record
        if answer and answer.reply.latency is not None:
            self.latencies.append(answer.reply.latency)
        if trial.failure:
            cause = f"judge: {trial.failure.cause}" if answer else trial.failure.cause
            self.failure_causes[cause] += 1
            self.failure_examples.setdefault(cause, trial.failure.message)
        elif answer:
            self._score(question, answer)

    def _score(self, question: str, answer: Answer) -> None:
        outcome = answer.outcome
        self.outcomes[outcome] += 1
        right, scored = self.questions.get(question, (0, 0))
        self.questions[question] = (right + (outcome == "right"), scored + 1)
        if answer.verdict is None:
            self.no_answer_causes[answer.no_answer_cause or "empty"] += 1
            return
        self.methods[answer.verdict.method] += 1
        self.in_question_form += self.checks_form and in_question_form(answer.reply.text)
        if answer.verdict.score is not None:
            self.judge_scores.append(answer.verdict.score)


def summarize(
    run: Path,
    manifest: Manifest,
    trials: Iterable[tuple[Slot, StoredTrial[Answer]]],
    spends: dict[tuple[str, str], Spend],
) -> QuizResult:
    setup = QuizSetup.of(manifest)
    checks_form = setup.style == "jeopardy" or setup.grading.require_question_form
    tallies = {seat.name: _Tally(checks_form) for seat in manifest.contestants}
    for slot, trial in trials:
        tallies[slot.contestant].add(slot.question, trial)
    planned = manifest.sizes["n"] * setup.repeats
    scores = [
        _score(seat, tallies[seat.name], spends[seat.role, seat.name], planned)
        for seat in manifest.contestants
    ]
    standings = _standings(scores, tallies, manifest.seed)
    if setup.grading.long_references and manifest.judge is None:
        finding = "No winner: these references are too long to grade without a judge model."
        standings = Standings(standings.pairs, None, finding)
    return QuizResult(
        run=run,
        complete=all(tally.finished == planned for tally in tallies.values()),
        finding=standings.finding,
        warnings=[text for score in scores for text in _warnings(score, tallies[score.name])],
        judge=judge_spend(manifest, spends),
        cost=total_of(spend.cost for spend in spends.values()),
        report=None,
        source=setup.source,
        questions=manifest.sizes["n"],
        repeats=setup.repeats,
        contestants=scores,
        pairs=standings.pairs,
        winner=standings.winner,
    )


def _score(seat: SeatRecord, tally: _Tally, spend: Spend, planned: int) -> QuizScore:
    n, correct, failed = (
        tally.outcomes.total(),
        tally.outcomes["right"],
        tally.failure_causes.total(),
    )
    accuracy = correct / n if n else None
    size = effective_size(sorted(tally.questions.values()))
    judged = tally.methods.total()
    return QuizScore(
        name=seat.name,
        model=f"{seat.model.provider}/{seat.model.name}",
        n=n,
        correct=correct,
        wrong=tally.outcomes["wrong"],
        no_answer=tally.outcomes["no_answer"],
        failed=failed,
        pending=planned - n - failed,
        accuracy=accuracy,
        ci=wilson(accuracy or 0.0, size),
        standard_error=None if accuracy is None else standard_error(accuracy, size),
        no_answer_causes=dict(sorted(tally.no_answer_causes.items())),
        failure_causes=dict(sorted(tally.failure_causes.items())),
        methods={method: tally.methods[method] for method in ("rule", "estimate", "model")},
        question_form=tally.in_question_form / judged if tally.checks_form and judged else None,
        judge_score=statistics.fmean(tally.judge_scores) if tally.judge_scores else None,
        latency=statistics.median(tally.latencies) if tally.latencies else None,
        timing=seat.model.timing,
        tokens=spend.tokens,
        cost=spend.cost,
        cost_per_correct=spend.cost / correct if correct and spend.cost is not None else None,
        local=spend.local,
    )


def _standings(scores: list[QuizScore], tallies: dict[str, _Tally], seed: int) -> Standings:
    if len(scores) > 1:
        shares = {
            name: {question: right / scored for question, (right, scored) in t.questions.items()}
            for name, t in tallies.items()
        }
        return compare(shares, seed)
    (only,) = scores
    if only.accuracy is None:
        return Standings([], None, f"{only.name} has no scored answers.")
    finding = (
        f"{only.name} got {only.accuracy:.1%} right, out of {count_of(only.n, 'answer')}; its "
        f"true accuracy is likely between {only.ci[0]:.1%} and {only.ci[1]:.1%}."
    )
    return Standings([], None, finding)


def _warnings(score: QuizScore, tally: _Tally) -> Iterator[str]:
    cut_off = score.no_answer_causes.get("cut off", 0)
    if cut_off > _CUT_OFF_WARNING_SHARE * score.n:
        yield (
            f"{cut_off:,} of {score.name}'s {score.n:,} replies were cut off, and count as no "
            "answer. A higher --max-tokens gives it more room."
        )
    for cause, count in score.failure_causes.items():
        yield (
            f"{score.name}: {count:,} failed and {'was' if count == 1 else 'were'} not scored "
            f"({cause}). {tally.failure_examples[cause]}"
        )
