"""Seeded first moves that leave a game undecided."""

import itertools
import random
from collections.abc import Iterator

from podium.contests.tictactoe.rules import Cell, Position, Rules
from podium.contests.tictactoe.search import lookahead_value, perfect_value
from podium.records import Record
from podium.seeds import derive_rng

MOST_OPENINGS = 500
# Even numbers, so that X always makes the first move of its own.
_LENGTHS = (2, 4)
# Enough to meet every position of 3x3 many times over.
_DRAWS = 20_000
_MOST_SEARCHED = 2_000


class Opening(Record, frozen=True):
    cells: tuple[Cell, ...] = ()


def draw_openings(rules: Rules, seed: int, count: int) -> list[Opening]:
    """Up to `count` different positions, short ones first. A larger count keeps earlier ones."""
    rng = derive_rng(seed, "openings")
    found = (
        Opening(cells)
        for length in _LENGTHS
        for position, cells in itertools.islice(_positions(rules, length, rng), _MOST_SEARCHED)
        if is_undecided(position)
    )
    return list(itertools.islice(found, min(count, MOST_OPENINGS)))


def is_undecided(position: Position) -> bool:
    """A draw with perfect play; in an unsolved game, no forced win within the lookahead."""
    return (perfect_value if position.rules.is_classic else lookahead_value)(position) == 0


def _positions(
    rules: Rules, length: int, rng: random.Random
) -> Iterator[tuple[Position, tuple[Cell, ...]]]:
    seen = set()
    for _ in range(_DRAWS):
        position, cells = Position(rules), []
        for _ in range(length):
            cells.append(rng.choice(position.legal_moves()))
            position = position.after(cells[-1])
        if position not in seen:
            seen.add(position)
            yield position, tuple(cells)
