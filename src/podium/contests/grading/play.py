"""Plays a grading: one trial for each saved answer."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from podium.engine.contest import ExpectedCall, Job, Lane
from podium.engine.seat import Seat
from podium.engine.trial import Trial
from podium.models.reasoning import with_reasoning_apart
from podium.records import Record, Reply, SavedAnswer, Score
from podium.runs.spec import Grid
from podium.scoring.cascade import Grading, no_answer_cause
from podium.scoring.decision import Baseline
from podium.scoring.function import FunctionScorer
from podium.scoring.panel import Scoring, scorer_of


class GradingSetup(Record, frozen=True):
    source: str
    grading: Grading
    # Report on an audit sheet's own verdicts, instead of grading its rows again.
    keeps_verdicts: bool = False
    # The numbers of the rows that could not be read, and why.
    skipped: tuple[tuple[int, str], ...] = ()
    # The contestant and the question's id, for each reply that the graded run lacks.
    unanswered: tuple[tuple[str, str], ...] = ()
    # The results decided when the graded run stopped asking.
    raced: bool = False
    # None in format 1, which scored everything as trivia.
    scoring: Scoring | None = None
    baseline: Baseline | None = None
    grid: Grid | None = None


def trial_key(position: int) -> str:
    return f"grade/{position}"


def reply_of(answer: SavedAnswer) -> Reply:
    return with_reasoning_apart(Reply(answer.response, ending=answer.ending, calls=answer.calls))


class Regrade:
    def __init__(
        self,
        answers: Sequence[SavedAnswer],
        seats: Sequence[Seat],
        setup: GradingSetup,
        functions: Mapping[str, FunctionScorer] = {},
        sandbox: str | None = None,
    ) -> None:
        self.inputs = answers
        self._seats = seats
        self._setup = setup
        self._scorer = scorer_of(
            setup.scoring or Scoring(), setup.grading, next(iter(seats), None), functions, sandbox
        )

    def lanes(self) -> list[Lane]:
        jobs = (
            Job(trial_key(position), partial(self.play, answer), len(answer.response))
            for position, answer in enumerate(self.inputs)
        )
        return [Lane("answers", len(self.inputs), self._seats, jobs)]

    def score(self, record: Score) -> float | None:
        return record.value

    async def play(self, answer: SavedAnswer, trial: Trial) -> Score:
        if self._setup.keeps_verdicts and answer.earlier:
            return answer.earlier
        return await self._scorer(trial, answer.question, reply_of(answer))

    def expected_calls(self) -> Iterator[ExpectedCall]:
        for position, answer in enumerate(self.inputs):
            if not no_answer_cause(reply := reply_of(answer)):
                yield from self._scorer.expected_calls(
                    trial_key(position), answer.question, reply.text
                )
