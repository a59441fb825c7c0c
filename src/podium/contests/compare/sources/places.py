"""Which of a table's columns play a role, and what a row has in them."""

from collections.abc import Callable, Mapping, Sequence

from podium.questions.cells import text_of
from podium.questions.columns import find_column
from podium.questions.sheets import Row, Sheet
from podium.text import without_formula_guard

Places = Mapping[str, Sequence[int]]


def given_places(table: Sheet, given: Mapping[str, str]) -> dict[str, tuple[int, ...]]:
    """From --columns, where + joins several."""
    return {
        role: tuple(
            find_column(table, part)
            for part in ([name] if name in table.columns else name.split("+"))
        )
        for role, name in given.items()
        if name.lower() != "none"
    }


def cell_reader(places: Places, role: str) -> Callable[[Row], str]:
    own = places.get(role, ())
    if len(own) == 1:
        return lambda row: without_formula_guard(text_of(row.cells[own[0]]))
    return lambda row: " ".join(text_of(row.cells[at]) for at in own)
