"""What a match is played with, and who meets whom."""

import itertools
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import quote

from podium.contests.tictactoe.prompts import Wording
from podium.contests.tictactoe.rules import Mark, Rules
from podium.engine.manifest import Manifest
from podium.models.base import ModelInfo
from podium.records import Record

Policy = Literal["retry", "skip", "forfeit"]


class TicTacToeSetup(Record, frozen=True):
    rules: Rules
    wording: Wording
    illegal: Policy
    openings: Literal["seeded", "none"]
    fixed_seats: bool
    constrained: bool

    def constrains(self, model: ModelInfo) -> bool:
        return self.constrained and model.provider == "hf"


class Fixture(NamedTuple):
    """One game of the round robin."""

    # The two contestants, in seating order.
    pairing: tuple[str, str]
    # From 1, within the pairing.
    number: int
    # The games of a pairing that start from one opening, with the seats swapped.
    leg: int
    x: str
    o: str

    @property
    def key(self) -> str:
        """It leaves out the match's size and the other contestants, which may grow."""
        return f"tictactoe/{quote(self.x, safe='')}/{quote(self.o, safe='')}/{self.leg}"

    def player(self, mark: Mark) -> str:
        return self.x if mark == "X" else self.o


def call_key(turn: int, attempt: int) -> str:
    return f"turn/{turn}/try/{attempt}"


def pairings(manifest: Manifest) -> list[tuple[str, str]]:
    return list(itertools.combinations((seat.name for seat in manifest.contestants), 2))


def fixtures(pairing: tuple[str, str], games: int, setup: TicTacToeSetup) -> Iterator[Fixture]:
    for index in range(games):
        leg, is_swapped = (index, 0) if setup.fixed_seats else divmod(index, 2)
        yield Fixture(pairing, index + 1, leg, pairing[is_swapped], pairing[1 - is_swapped])
