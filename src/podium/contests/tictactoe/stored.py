"""Reads a run's games back."""

from collections.abc import Iterator
from typing import Any

from podium.contests.tictactoe.game import Game
from podium.contests.tictactoe.setup import Fixture, TicTacToeSetup, fixtures, pairings
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, StoredTrial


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
    manifest, rows = journal.required_manifest(), []
    rules = manifest.read_setup(TicTacToeSetup).rules
    games = {f: trial.record for f, trial in stored_games(journal, manifest) if trial.record}
    for fixture, game in sorted(games.items()):
        for number, (before, turn, grade) in enumerate(game.steps(rules), 1):
            for tries, attempt in enumerate(turn.attempts or [None], 1):
                parsed, fault = (attempt.parsed, attempt.fault) if attempt else (None, None)
                cell, graded = (None, None) if fault else (turn.cell, grade)
                rows.append(
                    {
                        "x": fixture.x,
                        "o": fixture.o,
                        "game": fixture.number,
                        "turn": number,
                        "attempt": tries,
                        "contestant": fixture.player(before.mark),
                        "mark": before.mark,
                        "board": before.drawn().replace(" ", "").replace("\n", "/"),
                        "response": attempt and attempt.reply,
                        "parsed_row": parsed and parsed.row,
                        "parsed_column": parsed and parsed.column,
                        "illegal": fault,
                        "row": cell and cell[0],
                        "column": cell and cell[1],
                        "grade": graded and graded.quality,
                        "missed": graded.chance if graded and graded.missed else None,
                        "latency": attempt and attempt.latency,
                        "output_tokens": attempt and attempt.output_tokens,
                        "winner": game.winner and fixture.player(game.winner),
                        "game_ending": game.ending,
                    }
                )
    return rows
