"""A match's report: its charts, and the games that it replays."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import msgspec
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from podium.contests.tictactoe import watch
from podium.contests.tictactoe.game import Attempt, Game, Step
from podium.contests.tictactoe.prompts import what_was_wrong
from podium.contests.tictactoe.result import TicTacToeResult
from podium.contests.tictactoe.rules import Position, Rules
from podium.contests.tictactoe.setup import (
    Fixture,
    TicTacToeSetup,
    call_key,
    pairings,
    stored_games,
)
from podium.contests.tictactoe.standing import PlayerStanding, best_first
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.report import figures
from podium.report.charts import BAR_HEIGHT, FAINT, Chart, Draw, inline_svgs, named_rows
from podium.report.colors import PALETTE, seat_colors
from podium.report.page import render_page
from podium.text import count_of

OUTCOME_COLORS = {
    "Won": PALETTE[2],
    "Drew": "#b4bac3",
    "Lost": PALETTE[5],
    "Forfeited": "#8f55a8",
}


def wins(scores: Sequence[PlayerStanding], width_in: float) -> Figure:
    """Each contestant's games, split by outcome."""
    values = {s.name: f"{s.wins:,} of {s.games:,} won" for s in scores}
    figure, axes = named_rows(values, width_in)
    for row, score in enumerate(scores):
        counts = (score.wins, score.draws, score.losses - score.forfeits, score.forfeits)
        left = 0.0
        for count, color in zip(counts, OUTCOME_COLORS.values(), strict=True):
            if count:
                axes.barh(row, count / score.games, BAR_HEIGHT, left, color=color)
                left += count / score.games
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def time_per_move(
    scores: Sequence[PlayerStanding], colors: Mapping[str, str], width_in: float
) -> Figure:
    """The median, with a line over the middle half of the moves."""
    values = {s.name: figures.seconds(s.seconds_per_move) for s in scores}
    figure, axes = named_rows(values, width_in)
    for row, score in enumerate(scores):
        axes.barh(row, score.seconds_per_move or 0, BAR_HEIGHT, color=colors[score.name])
        if score.seconds_quartiles:
            axes.plot(score.seconds_quartiles, [row, row], "|-", color=FAINT, markersize=8)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(round(width_in), steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g} s"))
    return figure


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
        "outcome": watch.how_it_ended(fixture, game),
        "opening": game.opening,
        "turns": turns,
        "line": before.after(last.cell).line_through(last.cell) if is_line and last.cell else [],
    }


def _turn(step: Step) -> dict[str, Any]:
    return {
        "mark": step.before.mark,
        "cell": step.turn.cell,
        "played": watch.what_was_played(step),
        "verdict": watch.how_good(step),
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


def charts(result: TicTacToeResult, manifest: Manifest) -> dict[str, Draw]:
    scores = best_first(result.contestants)
    found: dict[str, Draw] = {
        "wins": Chart(partial(wins, scores), "Games by outcome", OUTCOME_COLORS, "Share of games")
    }
    if timed := [score for score in scores if score.seconds_per_move is not None]:
        key = {"Median": FAINT, "The middle half of the moves": "range"}
        draw = partial(time_per_move, timed, seat_colors(manifest))
        found["time-per-move"] = Chart(draw, "Time for a move", key, "Seconds")
    return found


def render_report(result: TicTacToeResult, journal: JournalReader, *, redact: bool = False) -> str:
    manifest = journal.required_manifest()
    return render_page(
        "podium.contests.tictactoe",
        result,
        manifest,
        journal=journal,
        redact=redact,
        outcome_colors=OUTCOME_COLORS,
        charts=inline_svgs(charts(result, manifest)),
        replay=replay_data(journal, redact=redact),
    )
