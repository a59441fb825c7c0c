"""What the quiz stores for each trial."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from podium.engine.reader import JournalReader, StoredTrial
from podium.records import Record, Reply, Verdict

Outcome = Literal["right", "wrong", "no_answer", "failed"]


class Slot(NamedTuple):
    """Which trial: a question's id, a repeat from 0, and a contestant's name."""

    question: str
    repeat: int
    contestant: str

    @property
    def key(self) -> str:
        return f"quiz/{self.question}/repeat/{self.repeat}/seat/{self.contestant}"

    @classmethod
    def from_key(cls, key: str) -> "Slot":
        _, question, _, repeat, _, contestant = key.split("/", 5)
        return cls(question, int(repeat), contestant)


class Answer(Record, frozen=True):
    reply: Reply
    # None if there was no answer to judge.
    verdict: Verdict | None = None

    @property
    def no_answer_cause(self) -> str | None:
        if self.reply.ending != "finished":
            return self.reply.ending.replace("_", " ")
        return None if self.reply.text else "empty"

    @property
    def outcome(self) -> Outcome:
        if self.verdict is None:
            return "no_answer"
        if self.verdict.correct is None:
            return "failed"
        return "right" if self.verdict.correct else "wrong"


def stored_answers(journal: JournalReader) -> Iterator[tuple[Slot, StoredTrial[Answer]]]:
    return ((Slot.from_key(trial.key), trial) for trial in journal.trials(Answer))
