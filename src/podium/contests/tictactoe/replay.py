"""The games that a report replays. There are few enough to keep the page small."""

import math
from typing import Any

import msgspec

from podium.contests.tictactoe import narration
from podium.contests.tictactoe.game import Attempt, Game, Step
from podium.contests.tictactoe.prompts import what_was_wrong
from podium.contests.tictactoe.rules import Position, Rules
from podium.contests.tictactoe.setup import Fixture, TicTacToeSetup, call_key, pairings
from podium.contests.tictactoe.stored import stored_games
from podium.engine.reader import JournalReader
from podium.report import figures
from podium.text import count_of

MOST_GAMES = 200
MOST_BYTES = 3_000_000
LONGEST_TEXT = 6_000


def replay_data(journal: JournalReader, *, redact: bool) -> dict[str, Any]:
    """The first games of every pairing."""
    manifest = journal.required_manifest()
    rules, order = manifest.read_setup(TicTacToeSetup).rules, pairings(manifest)
    each = math.ceil(MOST_GAMES / len(order))
    first = [
        (fixture, trial.record)
        for fixture, trial in stored_games(journal, manifest)
        if trial.record and fixture.number <= each
    ]
    first.sort(key=lambda pair: (pair[0].number, order.index(pair[0].pairing)))
    shown: dict[tuple[str, str], list[dict[str, Any]]] = {pairing: [] for pairing in order}
    size = 0
    for fixture, game in first[:MOST_GAMES]:
        shown[fixture.pairing].append(_game(journal, rules, fixture, game, redact))
        if (size := size + len(msgspec.json.encode(shown[fixture.pairing][-1]))) > MOST_BYTES:
            break
    return {
        "rows": rules.rows,
        "columns": rules.columns,
        "count": sum(map(len, shown.values())),
        "pairings": [
            {"name": " v ".join(p), "games": games} for p, games in shown.items() if games
        ],
    }


def _game(
    journal: JournalReader, rules: Rules, fixture: Fixture, game: Game, redact: bool
) -> dict[str, Any]:
    steps, turns = list(game.steps(rules)), []
    for number, step in enumerate(steps, 1):
        replies = []
        for tries, attempt in enumerate(step.turn.attempts):
            calls = journal.paid_calls(f"{fixture.key}/{call_key(number, tries)}")
            reasoning = next((call.reply.reasoning for call in calls), "")
            texts = {"text": _abridged(attempt.reply), "reasoning": _abridged(reasoning)}
            replies.append(_reply(attempt, step.before) | ({} if redact else texts))
        turns.append(_turn(step) | {"replies": replies})
    before, last, _ = steps[-1]
    is_line = game.ending == "line"
    return {
        "number": fixture.number,
        "players": {"X": fixture.x, "O": fixture.o},
        "outcome": narration.how_it_ended(fixture, game),
        "opening": game.opening,
        "turns": turns,
        "line": before.after(last.cell).line_through(last.cell) if is_line and last.cell else [],
    }


def _turn(step: Step) -> dict[str, Any]:
    return {
        "mark": step.before.mark,
        "cell": step.turn.cell,
        "played": narration.what_was_played(step),
        "verdict": narration.how_good(step),
        "blunder": bool(step.grade and step.grade.is_blunder),
        "better": step.grade.better if step.grade else (),
    }


def _reply(attempt: Attempt, position: Position) -> dict[str, Any]:
    facts = [figures.seconds(attempt.latency)]
    if attempt.output_tokens is not None:
        facts.append(count_of(attempt.output_tokens, "token"))
    fault = what_was_wrong(attempt, position.rules) if attempt.fault else ""
    return {"fault": fault, "facts": ", ".join(facts)}


def _abridged(text: str) -> str:
    """The end is kept too, since the move is there."""
    if len(text) <= LONGEST_TEXT:
        return text
    gap = f"[{count_of(len(text) - LONGEST_TEXT, 'more character')} in the run's journal]"
    return f"{text[: LONGEST_TEXT // 2]}\n\n{gap}\n\n{text[-LONGEST_TEXT // 2 :]}"
