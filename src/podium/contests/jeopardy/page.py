"""A run's report, and its charts."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from podium.contests.jeopardy.log import GameLog
from podium.contests.jeopardy.logs import REPLAY_SUFFIX, log_path, stored_games
from podium.contests.jeopardy.result import JeopardyResult
from podium.contests.jeopardy.standings import SeatStats, best_first
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader, read_journal
from podium.report.charts import (
    FAINT,
    LETTERS_AN_INCH,
    Chart,
    Draw,
    add_key,
    chart_label,
    inline_svgs,
    is_wide,
    plain_axes,
)
from podium.report.colors import seat_colors
from podium.report.evidence import pack_evidence
from podium.report.figures import money, signed_money
from podium.report.grids import category_grid, pairs_grid
from podium.report.page import render_page


def score_over_time(logs: Sequence[GameLog], colors: Mapping[str, str], width_in: float) -> Figure:
    """Each player's score after every clue, averaged over the complete games."""
    figure = Figure(figsize=(width_in, 3.5 if is_wide(width_in) else 3.2), layout="constrained")
    axes = plain_axes(figure.subplots())
    for name, color in colors.items():
        scores = np.mean([[0, *(turn.scores[name] for turn in log.turns)] for log in logs], axis=0)
        axes.plot(
            scores, color=color, linewidth=2, drawstyle="steps-post" if len(logs) == 1 else None
        )
    # In the figure, so that an exported chart names its lines too.
    add_key(figure, dict(zip(colors, axes.lines, strict=True)))
    turns = logs[0].turns
    starts = [n for n, turn in enumerate(turns) if n == 0 or turn.round != turns[n - 1].round]
    names = {"jeopardy": "Round 1", "double": "Round 2", "final": "Final"}
    axes.set_xticks(starts, [names[logs[0].rounds[turns[n].round].name] for n in starts])
    axes.set_ylabel("Score")
    axes.axhline(0, color=FAINT, linewidth=0.8)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: money(value)))
    return figure


def reliability(seats: Sequence[SeatStats], colors: Mapping[str, str], width_in: float) -> Figure:
    """A diagram for each seat. On the diagonal, confidence equals accuracy."""
    columns = 3 if is_wide(width_in) else 1
    rows = math.ceil(len(seats) / columns)
    figure = Figure(figsize=(width_in, 2.9 * rows), layout="constrained")
    for place, seat in enumerate(seats):
        axes = plain_axes(figure.add_subplot(rows, columns, place + 1))
        bins, rated = seat.reliability, sum(one.n for one in seat.reliability)
        confidence, accuracy = [b.confidence for b in bins], [b.accuracy for b in bins]
        axes.plot([0, 1], [0, 1], color=FAINT, linewidth=1, linestyle="--")
        sizes = [15 + 420 * one.n / rated for one in bins]
        axes.scatter(confidence, accuracy, sizes, colors[seat.name], clip_on=False, zorder=3)
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        # Models' names often differ only at the end, so a long one wraps before it is cut.
        room = width_in / columns - 0.4
        title = textwrap.fill(chart_label(seat.name, 2 * room, colors), int(room * LETTERS_AN_INCH))
        axes.set_title(title, loc="left", fontsize=10.5)
        axes.set_xlabel("Confidence")
        if place % columns == 0:
            axes.set_ylabel("Accuracy")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
    return figure


Charts = dict[str, Draw]


def charts(result: JeopardyResult, manifest: Manifest) -> Charts:
    """By file name. A chart with nothing to show is left out."""
    with read_journal(result.run) as journal:
        return _charts(result, manifest, journal)


def _with_occasion(answer: dict[str, Any]) -> dict[str, Any]:
    sure = "" if answer["confidence"] is None else f", {answer['confidence']:.0f}% sure"
    return answer | {"occasion": f"Game of seed {answer['seed']}{sure}"}


def render_report(result: JeopardyResult, journal: JournalReader, *, redact: bool = False) -> str:
    manifest, answers = journal.required_manifest(), result.answer_rows()
    names = [seat.name for seat in best_first(result.contestants)]
    return render_page(
        "podium.contests.jeopardy",
        result,
        manifest,
        journal=journal,
        redact=redact,
        evidence=pack_evidence(map(_with_occasion, answers), journal, redact=redact),
        grids=[pairs_grid(names, result.pairs, signed_money), category_grid(names, answers)],
        money=money,
        replays={g.seed: log_path(Path(), g.seed, REPLAY_SUFFIX).as_posix() for g in result.games},
        drawn=inline_svgs(_charts(result, manifest, journal)),
    )


def _charts(result: JeopardyResult, manifest: Manifest, journal: JournalReader) -> Charts:
    colors, found = seat_colors(manifest), Charts()
    if logs := [log for log, _ in stored_games(journal, manifest, redact=True) if log.complete]:
        title = "Score after each clue" + f", averaged over {len(logs):,} games" * (len(logs) > 1)
        found["scores"] = Chart(partial(score_over_time, logs, colors), title, across="Clues")
    if rated := [seat for seat in best_first(result.contestants) if seat.reliability]:
        key = {"Answers; a larger dot holds more": "dot", "Confidence equals accuracy": "dashes"}
        draw = partial(reliability, rated, colors)
        found["reliability"] = Chart(draw, "Accuracy at each level of confidence", key)
    return found
