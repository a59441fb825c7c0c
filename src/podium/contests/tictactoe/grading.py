"""Grades a legal move."""

from functools import lru_cache
from typing import Literal, NamedTuple

from podium.contests.tictactoe.rules import Cell, Position
from podium.contests.tictactoe.search import perfect_values

Quality = Literal["optimal", "threw_win", "threw_draw"]
Chance = Literal["win", "block"]
_WORDS = {"optimal": "optimal", "threw_win": "threw away a win", "threw_draw": "threw away a draw"}


class Grade(NamedTuple):
    # Against perfect play. None where the game is not solved.
    quality: Quality | None
    # Whether some legal move would have been a blunder.
    critical: bool
    # A win in one move; failing that, the opponent's only such win, to be blocked.
    chance: Chance | None
    missed: bool
    # What should have been played instead, if anything.
    better: tuple[Cell, ...]
    # Every move loses, so any is optimal.
    hopeless: bool = False

    @property
    def is_blunder(self) -> bool:
        """An unsolved game has no blunders but missed wins and blocks."""
        return self.missed if self.quality is None else self.quality != "optimal"

    def __str__(self) -> str:
        parts = [_WORDS[self.quality]] if self.quality else []
        if self.hopeless:
            parts = ["already lost"]
        elif self.missed and self.quality == "optimal":
            parts = ["still winning"]
        if self.missed:
            parts.append(f"missed a {self.chance}")
        elif self.chance:
            parts.append("took the win" if self.chance == "win" else "blocked")
        return ", ".join(parts)


@lru_cache(maxsize=2**16)
def grade(position: Position, cell: Cell) -> Grade:
    chance: Chance | None = None
    if urgent := position.rules.cells(position.wins):
        chance = "win"
    elif position.threats.bit_count() == 1:
        chance, urgent = "block", position.rules.cells(position.threats)
    missed = bool(urgent) and cell not in urgent
    better = tuple(urgent) if missed else ()
    if not position.rules.is_classic:
        return Grade(None, False, chance, missed, better)
    values = perfect_values(position)
    best = max(values.values())
    if values[cell] == best:
        return Grade("optimal", min(values.values()) < best, chance, missed, better, best == -1)
    better = better or tuple(other for other, value in values.items() if value == best)
    return Grade("threw_win" if best == 1 else "threw_draw", True, chance, missed, better)
