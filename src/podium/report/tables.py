"""A table as plain text cells, so that the terminal and the page show the same one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    # The first columns hold names; the rest hold figures and are aligned right.
    text_columns: int = 1
    # If given, a page shows these words, and the table only when they are clicked.
    fold: str = ""
    # Each row begins with two seats' names, and on a page leads to where they differ.
    of_pairs: bool = False


@dataclass(frozen=True)
class Heatmap:
    title: str
    columns: list[str]
    rows: list[str]
    # By row: a rate from 0 to 1, or a few words for why there is none.
    values: list[list[float | str]]


def table_of(
    title: str,
    items: Sequence[T],
    columns: dict[str, Callable[[T], str]],
    notes: Sequence[str] = (),
    text_columns: int = 1,
) -> Table:
    rows = [[cell(item) for cell in columns.values()] for item in items]
    return Table(title, list(columns), rows, list(notes), text_columns)
