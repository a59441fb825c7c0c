"""What a match is played with, who meets whom, and the games as a run has stored them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from podium.contests.tictactoe.game import Attempt, Game, Step
from podium.contests.tictactoe.prompts import Wording
from podium.contests.tictactoe.rules import OTHER, Mark, Rules
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, StoredTrial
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
    # By seat, in place of the wording's template.
    own_templates: dict[str, str] = {}

    def wording_of(self, seat: str) -> Wording:
        return replace(self.wording, template=self.own_templates.get(seat, self.wording.template))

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


def stored_games(
    journal: JournalReader, manifest: Manifest
) -> Iterator[tuple[Fixture, StoredTrial[Game]]]:
    """Those that were played or that failed, in no particular order."""
    setup = manifest.read_setup(TicTacToeSetup)
    by_key = {
        fixture.key: fixture
        for pairing in pairings(manifest)
        for fixture in fixtures(pairing, manifest.sizes["games"], setup)
    }
    for trial in journal.trials(Game):
        if trial.key in by_key:
            yield by_key[trial.key], trial


def move_rows(journal: JournalReader) -> list[dict[str, Any]]:
    """A flat row for each reply, and for each move of a bot."""
    manifest = journal.required_manifest()
    rules = manifest.read_setup(TicTacToeSetup).rules
    games = {f: trial.record for f, trial in stored_games(journal, manifest) if trial.record}
    return [
        row
        for fixture, game in sorted(games.items())
        for number, step in enumerate(game.steps(rules), 1)
        for row in _turn_rows(fixture, game, number, step)
    ]


def _turn_rows(fixture: Fixture, game: Game, number: int, step: Step) -> Iterator[dict[str, Any]]:
    mark = step.before.mark
    attempts: Sequence[Attempt | None] = step.turn.attempts or [None]
    for tries, attempt in enumerate(attempts):
        parsed, fault = (attempt.parsed, attempt.fault) if attempt else (None, None)
        cell, grade = (None, None) if fault else (step.turn.cell, step.grade)
        yield {
            "contestant": fixture.player(mark),
            "opponent": fixture.player(OTHER[mark]),
            "game": fixture.number,
            "mark": mark,
            "turn": number,
            "attempt": tries + 1,
            "board": step.before.drawn().replace(" ", "").replace("\n", "/"),
            "response": attempt and attempt.reply,
            "parsed_row": parsed and parsed.row,
            "parsed_column": parsed and parsed.column,
            "illegal": fault,
            "row": cell and cell[0],
            "column": cell and cell[1],
            "grade": grade and grade.quality,
            "missed_win": grade and grade.missed and grade.chance == "win",
            "missed_block": grade and grade.missed and grade.chance == "block",
            "game_points": float(game.winner == mark) if game.winner else 0.5,
            "latency": attempt and attempt.latency,
            "output_tokens": attempt and attempt.output_tokens,
            "call": attempt and f"{fixture.key}/{call_key(number, tries)}",
        }
