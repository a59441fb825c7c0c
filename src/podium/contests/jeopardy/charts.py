"""The game report's charts."""

import math
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from podium.contests.jeopardy.log import GameLog
from podium.contests.jeopardy.standings import SeatStats
from podium.report.charts import FAINT, chart_label, plain_axes
from podium.report.figures import money

_LETTERS_AN_INCH = 11


def score_over_time(logs: Sequence[GameLog], colors: Mapping[str, str], width_in: float) -> Figure:
    """Each player's score after every clue, averaged over the complete games."""
    figure = Figure(figsize=(width_in, 3.5 if width_in > 5 else 3.2), layout="constrained")
    axes = plain_axes(figure.subplots())
    for name, color in colors.items():
        scores = np.mean([[0, *(turn.scores[name] for turn in log.turns)] for log in logs], axis=0)
        axes.plot(
            scores, color=color, linewidth=2, drawstyle="steps-post" if len(logs) == 1 else None
        )
    # In the figure, so that an exported chart names its lines too.
    labels = [chart_label(name, width_in) for name in colors]
    columns = max(1, int(width_in / (0.8 + max(map(len, labels)) / _LETTERS_AN_INCH)))
    figure.legend(axes.lines, labels, loc="outside upper left", ncols=columns, frameon=False)
    turns = logs[0].turns
    starts = [n for n, turn in enumerate(turns) if n == 0 or turn.round != turns[n - 1].round]
    names = {"jeopardy": "Round 1", "double": "Round 2", "final": "Final"}
    axes.set_xticks(starts, [names[logs[0].rounds[turns[n].round].name] for n in starts])
    axes.axhline(0, color=FAINT, linewidth=0.8)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: money(value)))
    return figure


def reliability(seats: Sequence[SeatStats], colors: Mapping[str, str], width_in: float) -> Figure:
    """A diagram for each seat. On the diagonal, confidence equals accuracy."""
    columns = 3 if width_in > 5 else 1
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
        title = textwrap.fill(chart_label(seat.name, 2 * room), int(room * _LETTERS_AN_INCH))
        axes.set_title(title, loc="left", fontsize=10.5)
        axes.set_xlabel("Confidence")
        if place % columns == 0:
            axes.set_ylabel("Accuracy")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
    return figure
