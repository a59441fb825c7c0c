"""What a scorer is."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

from podium.engine.contest import ExpectedCall
from podium.engine.trial import NoReplyError, Trial
from podium.records import Failure, Question, Reply, Score

SCORER_FAILED = "scorer error"


class Scorer(Protocol):
    async def __call__(self, trial: Trial, question: Question, reply: Reply) -> Score:
        """Any call that it makes goes through the trial, and so is paid for once."""

    def expected_calls(
        self, trial: str, question: Question, response: str
    ) -> Iterable[ExpectedCall]:
        """The most that scoring such a response could ask, for a dry run."""
        return ()


def unscored(trial: Trial, why: str, *, is_permanent: bool = False) -> Score:
    """The scorer could not do its work, which is no fault of the contestant's."""
    with suppress(NoReplyError):
        trial.unless_failed(Failure(SCORER_FAILED, why, is_permanent))
    return Score(None, "rule", reason=why)
