"""Marks in a row, on a board of any size. A set of cells is an integer with a bit for each."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from podium.records import Record

# Row and column, counted from 1 at the top left.
Cell = tuple[int, int]
Mark = Literal["X", "O"]
Fault = Literal["unreadable", "off_board", "taken"]
OTHER: dict[Mark, Mark] = {"X": "O", "O": "X"}


class Move(Record, frozen=True):
    """What a reply asked for, legal or not. With gravity it needs no row."""

    row: int | None
    column: int


class Rules(Record, frozen=True, dict=True):
    rows: int = 3
    columns: int = 3
    connect: int = 3
    gravity: bool = False

    @cached_property
    def is_classic(self) -> bool:
        """Only this game is solved here, so only its moves are called optimal or not."""
        return self == Rules()

    @property
    def name(self) -> str:
        if self.is_classic:
            return "tic-tac-toe"
        if self == Rules(6, 7, 4, gravity=True):
            return "Connect Four"
        gravity = " with gravity" if self.gravity else ""
        return f"connect-{self.connect} on {self.rows}x{self.columns}{gravity}"

    @cached_property
    def bits(self) -> dict[Cell, int]:
        # An unused bit ends each row, so that no line wraps around the edge.
        return {
            (row + 1, column + 1): 1 << row * (self.columns + 1) + column
            for row in range(self.rows)
            for column in range(self.columns)
        }

    @cached_property
    def _everywhere(self) -> int:
        return sum(self.bits.values())

    @cached_property
    def _floor(self) -> int:
        return sum(bit for (row, _), bit in self.bits.items() if row == self.rows)

    @cached_property
    def _directions(self) -> tuple[int, ...]:
        return 1, self.columns, self.columns + 1, self.columns + 2

    def cells(self, bits: int) -> list[Cell]:
        return [cell for cell, bit in self.bits.items() if bit & bits]

    def playable(self, taken: int) -> int:
        empty = self._everywhere & ~taken
        return empty & (self._floor | taken >> self.columns + 1) if self.gravity else empty

    def completing(self, marks: int) -> int:
        """Wherever one more mark would make a line, whether or not it can be played."""
        found = 0
        for step in self._directions:
            before, after = [-1], [-1]
            for distance in range(step, step * self.connect, step):
                before.append(before[-1] & marks << distance)
                after.append(after[-1] & marks >> distance)
            for bits in before:
                found |= bits & after.pop()
        return found

    def threatening(self, marks: int, empty: int) -> int:
        """The empty cells where a mark would leave a line one short."""
        found = 0
        for step in self._directions:
            places = range(0, step * self.connect, step)
            for gaps in itertools.combinations(places, 2):
                starts = -1
                for place in places:
                    if not (starts := starts & (empty if place in gaps else marks) >> place):
                        break
                found |= starts << gaps[0] | starts << gaps[1]
        return found

    def around(self, bits: int) -> int:
        """These cells and their neighbours."""
        wider = bits
        for step in self._directions:
            wider |= bits << step | bits >> step
        return wider & self._everywhere


def each_bit(bits: int) -> Iterator[int]:
    while bits:
        yield (lowest := bits & -bits)
        bits ^= lowest


class Position(NamedTuple):
    """Seen by the player to move. Lost turns can leave the two with any number of marks."""

    rules: Rules
    mine: int = 0
    theirs: int = 0
    mark: Mark = "X"

    @property
    def playable(self) -> int:
        return self.rules.playable(self.mine | self.theirs)

    @property
    def wins(self) -> int:
        """The moves that win at once."""
        return self.playable & self.rules.completing(self.mine)

    @property
    def threats(self) -> int:
        """Where the opponent would win at once."""
        return self.playable & self.rules.completing(self.theirs)

    def legal_moves(self) -> list[Cell]:
        cells = self.rules.cells(self.playable)
        return sorted(cells, key=lambda cell: cell[1]) if self.rules.gravity else cells

    def with_bit(self, bit: int) -> "Position":
        return Position(self.rules, self.theirs, self.mine | bit, OTHER[self.mark])

    def after(self, *cells: Cell | None) -> "Position":
        """None is a lost turn."""
        position = self
        for cell in cells:
            position = position.with_bit(self.rules.bits[cell] if cell else 0)
        return position

    def is_won_by(self, cell: Cell) -> bool:
        return bool(self.rules.bits[cell] & self.rules.completing(self.mine))

    def place(self, move: Move | None) -> Cell | Fault:
        """Where a move lands, or what is wrong with it. With gravity, its row has no say."""
        if move is None:
            return "unreadable"
        cell = (1 if self.rules.gravity else move.row or 0, move.column)
        if cell not in self.rules.bits:
            return "off_board"
        if self.rules.gravity:
            return next((c for c in self.legal_moves() if c[1] == move.column), "taken")
        return cell if self.rules.bits[cell] & self.playable else "taken"

    def mark_at(self, cell: Cell) -> str:
        bit = self.rules.bits[cell]
        return self.mark if bit & self.mine else OTHER[self.mark] if bit & self.theirs else "E"

    def drawn(self) -> str:
        """Rows of X, O and E."""
        rows, columns = range(1, self.rules.rows + 1), range(1, self.rules.columns + 1)
        return "\n".join(" ".join(self.mark_at((r, c)) for c in columns) for r in rows)

    def line_through(self, cell: Cell) -> list[Cell]:
        """The cells of every whole line that the mark in `cell` is part of."""
        mark, found = self.mark_at(cell), set[Cell]()
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
            line = {cell}
            for sign in (1, -1):
                at = cell
                while at in self.rules.bits and self.mark_at(at) == mark:
                    line.add(at)
                    at = (at[0] + sign * down, at[1] + sign * across)
            if len(line) >= self.rules.connect:
                found |= line
        return sorted(found)
