"""One model's results on one task, as every reader gives them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

import msgspec

from podium.contests.compare.records import Detail, Item
from podium.errors import InputError
from podium.questions import limits
from podium.questions.cells import as_json, text_of, to_cell
from podium.questions.columns import NAMES, plain_name
from podium.records import Usage

Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
NO_DETAIL = Detail()
_WORDS = {
    **dict.fromkeys(["true", "yes", "pass", "passed", "correct", "right", "c", "1"], 1.0),
    **dict.fromkeys(["false", "no", "fail", "failed", "incorrect", "wrong", "i", "n", "0"], 0.0),
    "p": 0.5,
}


class Vote(NamedTuple):
    item: Item
    a: str
    b: str
    # a's. None if the winner is blank.
    points: float | None
    responses: tuple[str | None, str | None]


@dataclass
class Log:
    source: str
    model: str
    # Empty where the tool has no tasks. A subtask is a part of one, with ids of its own.
    task: str = ""
    subtask: str = ""
    # Logs with the same one are of one run, and only the last counts.
    run: str = ""
    # As PROVIDER/MODEL, if it was called at its maker's address and so at the list price.
    listed_as: str = ""
    # It does not say which answers were due.
    may_lack: bool = False
    # Its scores are from 0 to 1 already, and 1 is best.
    is_scaled: bool = False
    # It says which of an item's answers are repeats.
    numbers_repeats: bool = True
    raced: bool = False
    withheld: str = ""
    lower_is_better: set[str] = field(default_factory=set)
    cautions: list[str] = field(default_factory=list)
    # A table of votes has these, and no model or items.
    votes: list[Vote] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    # By metric, and then by the answer's place among the items.
    scores: dict[str, list[float | None]] = field(default_factory=dict)
    details: dict[int, Detail] = field(default_factory=dict)
    # How many calls used these tokens, and whether the log says what they cost.
    calls: Counter[tuple[Usage | None, bool]] = field(default_factory=Counter)
    charged: float = 0.0
    latencies: list[float] = field(default_factory=list)

    def add(self, item: Item, scores: Mapping[str, float | None], detail: Detail) -> None:
        place = len(self.items)
        if place == limits.MAX_ROWS:
            limits.check_size(self.source, place + 1, limits.MAX_ROWS, "answers")
        for metric in scores:
            if metric not in self.scores:
                limits.check_size(self.source, len(self.scores), limits.MAX_COLUMNS, "metrics")
                self.scores[metric] = [None] * place
        for metric, column in self.scores.items():
            column.append(scores.get(metric))
        if detail is not NO_DETAIL:
            self.details[place] = detail
        self.items.append(item)

    def pay(self, usage: Usage | None, cost: float | None, latency: float | None) -> None:
        self.calls[usage, cost is not None] += 1
        self.charged += cost or 0
        if latency is not None:
            self.latencies.append(latency)

    @property
    def metrics(self) -> list[str]:
        return [name for name, own in self.scores.items() if any(v is not None for v in own)]


def score_of(value: object) -> float | None:
    """None unless it is a number, a percentage, or a word for right or wrong."""
    if not isinstance(value, str):
        return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else None
    if value in _WORDS or len(value) >= 100:
        return _WORDS.get(value)
    try:
        number = float(value.rstrip("% "))
    except ValueError:
        return _WORDS.get(value.strip().lower())
    return (number / 100 if "%" in value else number) if math.isfinite(number) else None


def shown(value: object) -> str:
    """Any part of a log as text."""
    cell = to_cell(value)
    return text_of(cell) if isinstance(cell, str) else as_json(cell)


def question_in(fields: Mapping[str, Any]) -> str:
    by_name = {plain_name(name): value for name, value in fields.items()}
    named = (by_name[name] for name in NAMES["question"] if name in by_name)
    return shown(next(named, fields) or "")


@contextmanager
def reading(source: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        why = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{source} is not {kind} that Podium can read: {why}.") from None


def require_version(source: str, tool: str, found: object, known: int) -> None:
    if found != known:
        raise InputError(
            f"{source} has version {shown(found)[:20] or 'none'} of {tool}'s format, and Podium "
            f"reads version {known}. Upgrade Podium, or save the scores as a table."
        )
