"""What a needle run stores: its setup, its haystack, and a record for each trial."""

from typing import NamedTuple

from msgspec.structs import replace

from podium.contests.needle.passages import OwnQuestions
from podium.contests.needle.rulers import Counting
from podium.contests.needle.tasks import (
    PEOPLE,
    OwnNeedle,
    Task,
    TaskName,
    Wording,
    fresh_task,
    own_task,
)
from podium.records import Question, Record, Reply, Score
from podium.scoring.cascade import Grading, no_answer_cause
from podium.seeds import derive_rng


def control_key(contestant: str, item: str = "") -> str:
    """Of the trial that asks without the needle."""
    return f"needle/control/{item and f'question/{item}/'}seat/{contestant}"


class Cell(NamedTuple):
    """Which trial."""

    length: int
    depth: float
    repeat: int
    contestant: str
    # For the task qa: the question's id.
    item: str = ""

    @property
    def place(self) -> str:
        """The same for every contestant."""
        asked = self.item and f"/question/{self.item}"
        return f"{self.length}/depth/{self.depth:g}/repeat/{self.repeat}{asked}"

    @property
    def key(self) -> str:
        return f"needle/{self.place}/seat/{self.contestant}"

    @property
    def verdict_key(self) -> str:
        """Of the trial in which a judge that joined the run later scores its reply."""
        return f"needle/verdict/{self.place}/seat/{self.contestant}"


class NeedleSetup(Record, frozen=True):
    source: str
    lengths: tuple[int, ...]
    depths: tuple[float, ...]
    task: TaskName
    # None: fresh facts for every cell.
    own: OwnNeedle | None
    wording: Wording
    tokenizer: str | None
    grading: Grading
    # The accuracy that an effective length must keep.
    threshold: float
    # The threshold is a share of each contestant's score at the shortest length.
    relative: bool = False
    # The templates of seats that have their own, by name.
    templates: dict[str, str] = {}
    qa: OwnQuestions | None = None

    @property
    def items(self) -> list[str]:
        """What every cell asks."""
        return list(self.qa.asked) if self.qa else [""]

    @property
    def controls(self) -> list[str]:
        """The items that are also asked without their needle."""
        return self.items if self.qa or self.own else []

    @property
    def chance(self) -> float:
        """What guessing finds."""
        if self.qa:
            return self.qa.chance
        return 1 / PEOPLE if self.task == "indirect" else 0.0

    def wording_of(self, contestant: str) -> Wording:
        return replace(self.wording, template=self.templates.get(contestant, self.wording.template))

    def unit_of(self, cell: Cell) -> str:
        """Repeats with a fixed needle are the same prompt again, so they count as one.

        So do all the cells that ask one question of a file.
        """
        return cell.item or (cell._replace(repeat=0) if self.own else cell).place

    def task_for(self, cell: Cell, seed: int) -> Task:
        if self.qa:
            return self.qa.asked[cell.item].task(cell.depth)
        if self.own:
            return own_task(self.own, cell.depth)
        return fresh_task(self.task, cell.depth, derive_rng(seed, f"needle/{cell.place}"))

    def question_for(self, cell: Cell, seed: int) -> Question:
        """For a judge or a scorer, which never sees the haystack."""
        if self.qa:
            return self.qa.asked[cell.item].question
        task = self.task_for(cell, seed)
        return Question("needle", task.question, (task.shown_answer,))


class Attempt(Record, frozen=True):
    """Without a reply, the cell was not tested."""

    counted: Counting
    reply: Reply | None = None
    not_tested: str = ""
    tokens: int | None = None
    actual_depth: float | None = None
    strict: float = 0.0
    lenient: float = 0.0
    verdict: Score | None = None
    # The service read far fewer tokens than it was sent.
    truncated: bool = False
    haystack_repeated: bool = False
    # The service refused a system message, so none was sent.
    without_system: bool = False
    # For the task qa: the scorer's verdict, whose value is `lenient`.
    graded: Score | None = None

    @property
    def is_scored(self) -> bool:
        is_undecided = self.graded is not None and self.graded.value is None
        return self.reply is not None and not (self.truncated or is_undecided)

    @property
    def awaits_verdict(self) -> bool:
        return self.is_scored and not (self.no_answer or self.verdict)

    @property
    def ran_on(self) -> bool:
        """It gave the answer and went on until the token limit, as base models do."""
        return self.reply is not None and self.reply.ending == "cut_off" and self.lenient > 0

    @property
    def no_answer(self) -> str | None:
        cause = no_answer_cause(self.reply) if self.reply and not self.ran_on else None
        return cause or (self.graded and self.graded.no_answer) or None
