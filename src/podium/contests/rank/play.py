"""Collects answers: one trial for each prompt and contestant."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from podium.engine.contest import ExpectedCall, Job, Lane
from podium.engine.contestant import Contestant
from podium.engine.reader import JournalReader, StoredTrial
from podium.engine.trial import Trial
from podium.questions.answer_columns import AnswerRow
from podium.questions.prompts import Prompts
from podium.records import Question, Reply


class Collect:
    def __init__(
        self, questions: Sequence[Question], seats: Sequence[Contestant], prompts: Prompts
    ) -> None:
        self.inputs = questions
        self._seats = seats
        self._prompts = prompts

    def lanes(self) -> list[Lane]:
        return [Lane(seat.name, len(self.inputs), [seat], self._jobs(seat)) for seat in self._seats]

    def score(self, record: Reply) -> None:
        """There is no key to score by."""

    async def play(self, question: Question, seat: Contestant, trial: Trial) -> Reply:
        reply = await trial.ask("answer", seat, self._prompts.request(question))
        # The journal has the reasoning already, and it can be long.
        return replace(reply, reasoning="")

    def expected_calls(self) -> Iterator[ExpectedCall]:
        for seat in self._seats:
            for question in self.inputs:
                yield ExpectedCall(_key(question, seat), seat, self._prompts.request(question))

    def _jobs(self, seat: Contestant) -> Iterator[Job]:
        for question in self.inputs:
            size = len(question.text) + len(question.context)
            yield Job(_key(question, seat), partial(self.play, question, seat), size)


class Keep:
    """For answers that exist already: the run stores them, and asks nothing."""

    def __init__(self, rows: Sequence[AnswerRow]) -> None:
        self.inputs = rows

    def lanes(self) -> list[Lane]:
        return []

    def score(self, record: object) -> None:
        """There are no trials."""

    def expected_calls(self) -> list[ExpectedCall]:
        return []


def stored_replies(journal: JournalReader) -> dict[tuple[str, str], StoredTrial[Reply]]:
    """By question id and contestant."""
    parts = ((trial.key.split("/", 3), trial) for trial in journal.trials(Reply))
    return {(question, seat): trial for (_, question, _, seat), trial in parts}


def _key(question: Question, seat: Contestant) -> str:
    return f"rank/{question.id}/seat/{seat.name}"
