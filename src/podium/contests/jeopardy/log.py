"""The game log. Every field is written out, since people and the replay read these files.

A field may be added if it has a default. Any other change needs a new version and a migration.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from podium.records import Method

LOG_FORMAT = "podium-jeopardy"
REASONING_FORMAT = "podium-jeopardy-reasoning"
VERSION = 1

Dollars = Annotated[int, Meta(ge=-(10**9), le=10**9)]
Count = Annotated[int, Meta(ge=0, le=10**15)]
# Where a seat's confidence comes from: it states it; it is read from its log-probabilities; it is
# a Python function, which does not pick or wager; or the seat is not a model at all.
Kind = Literal["stated", "logprob", "function", "simulated"]


class TokenCounts(Struct, frozen=True):
    input: Count
    output: Count
    cached: Count
    reasoning: Count


class Player(Struct, frozen=True):
    name: str
    model: str
    kind: Kind
    color: str = ""
    # Its reasoning is complete, not a summary.
    native_reasoning: bool = False
    # Answers that were lost to an outage or have no verdict, played yet or not.
    failed: Count = 0
    # For this game, without the judge. None if unknown.
    tokens: TokenCounts | None = None
    cost: Annotated[float, Meta(ge=0, le=1e12)] | None = None
    local: bool = False


class Round(Struct, frozen=True):
    name: Literal["jeopardy", "double", "final"]
    # Left to right, and top to bottom. Final has one category and no values.
    categories: list[str]
    values: list[Dollars]


class Wager(Struct, frozen=True):
    player: str
    amount: Dollars
    lowest: Dollars
    highest: Dollars
    # unreadable and automatic are the minimum; failed is void, and moves no money.
    how: Literal["chosen", "clamped", "unreadable", "automatic", "failed"]
    # What the player said, before clamping.
    asked: Dollars | None = None


class Response(Struct, frozen=True):
    """A sealed answer. Every player gives one to every clue, whether or not it counts."""

    player: str
    response: str = ""
    explanation: str = ""
    quip: str = ""
    # 0 to 100. None if the player gave none.
    confidence: Annotated[float, Meta(ge=0, le=100)] | None = None
    buzz: bool = False
    # None if the call or its grading failed; `failure` then has the cause.
    correct: bool | None = None
    # Empty if there was nothing to grade.
    method: Method | Literal[""] = ""
    reason: str = ""
    # cut off, refused, malformed, late or empty. The player passes, and the answer is not right.
    no_answer: str = ""
    failure: str = ""
    latency: float | None = None
    # The key, in the run's journal, of the call that this was read from.
    call: str = ""


class Event(Struct, frozen=True):
    """An answer that counted. These are the only things that change a score."""

    player: str
    correct: bool
    change: Dollars


class Turn(Struct, frozen=True):
    """One clue. A Final with no wagers was skipped, because nobody had any money."""

    # From 1, in the order played.
    number: int
    # Places in `rounds`, and in that round's `categories` and `values`, from 0.
    round: int
    column: int
    row: int
    category: str
    # The face value; 0 in Final.
    value: Dollars
    clue: str
    context: str
    choices: list[str]
    # With choices, the right one's letter.
    answers: list[str]
    daily_double: bool
    # Who had control; None in Final. A pick is automatic for the last clue, and for functions.
    picker: str | None
    pick: Literal["chosen", "invalid", "automatic"] | None
    wagers: list[Wager]
    # In seating order.
    responses: list[Response]
    # Everyone who buzzed, first to last. Empty for a Daily Double and for Final.
    buzz_order: list[str]
    events: list[Event]
    # After this clue.
    scores: dict[str, Dollars]
    control: str | None
    # The same wherever this clue is asked. It outlasts redaction, and says nothing of the answer.
    clue_id: str = ""
    # Hashes of the clue's group and of its context, if it has them. They outlast redaction too.
    group_id: str = ""
    context_id: str = ""
    # Their paths in the run, or their web addresses.
    pictures: list[str] = []
    # Why the answer is right, if the file says.
    rationale: str = ""


class GameLog(Struct, frozen=True, kw_only=True):
    format: str = LOG_FORMAT
    version: int = VERSION
    seed: int
    source: str = ""
    # False while the game waits for a resume. `turns` then ends where it stopped.
    complete: bool
    # Clues, answers and replies are empty; categories, confidences and scores stay.
    redacted: bool = False
    ties: Literal["latency", "seeded"] = "latency"
    judge: str | None = None
    # False if the references are explanations and no judge read them: the verdicts are rough.
    gradable: bool = True
    players: list[Player]
    rounds: list[Round]
    turns: list[Turn]
    scores: dict[str, Dollars]
    # Several if they tie; none until the game is complete.
    winners: list[str]


class ReasoningLog(Struct, frozen=True, kw_only=True):
    """Kept beside the log, as NAME.reasoning.json, because it can be far larger."""

    format: str = REASONING_FORMAT
    version: int = VERSION
    seed: int
    # By turn number, then by player. Only those who reasoned are listed.
    turns: dict[str, dict[str, str]]
