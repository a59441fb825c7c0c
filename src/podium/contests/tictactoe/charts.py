"""A match's charts."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from podium.contests.tictactoe.score import PlayerScore
from podium.report import figures
from podium.report.charts import FAINT, chart_label
from podium.report.colors import PALETTE

OUTCOME_COLORS = {
    "Won": PALETTE[2],
    "Drew": "#b4bac3",
    "Lost": PALETTE[5],
    "Forfeited": "#8f55a8",
}
_BAR_HEIGHT = 0.36


def wins(scores: Sequence[PlayerScore], width_in: float) -> Figure:
    """Each contestant's games, split by outcome."""
    values = [f"{s.wins:,} of {s.games:,} won" for s in scores]
    figure, axes = _rows(scores, values, width_in)
    for row, score in enumerate(scores):
        counts = (score.wins, score.draws, score.losses - score.forfeits, score.forfeits)
        left = 0.0
        for count, color in zip(counts, OUTCOME_COLORS.values(), strict=True):
            if count:
                axes.barh(row, count / score.games, _BAR_HEIGHT, left, color=color)
                left += count / score.games
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def time_per_move(
    scores: Sequence[PlayerScore], colors: Mapping[str, str], width_in: float
) -> Figure:
    """The median, with a line over the middle half of the moves."""
    figure, axes = _rows(scores, [figures.seconds(s.seconds_per_move) for s in scores], width_in)
    for row, score in enumerate(scores):
        axes.barh(row, score.seconds_per_move or 0, _BAR_HEIGHT, color=colors[score.name])
        if score.seconds_quartiles:
            axes.plot(score.seconds_quartiles, [row, row], "|-", color=FAINT, markersize=8)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(round(width_in)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g} s"))
    return figure


def _rows(
    scores: Sequence[PlayerScore], values: Sequence[str], width_in: float
) -> tuple[Figure, Axes]:
    """Room for a bar for each contestant, with its name and a figure above it."""
    figure = Figure(figsize=(width_in, 0.4 + 0.62 * len(scores)), layout="constrained")
    axes = figure.subplots()
    for row, (score, value) in enumerate(zip(scores, values, strict=True)):
        name = chart_label(score.name, width_in - 0.6 - len(value) / 11)
        for x, text, side, weight in ((0, name, "left", "normal"), (1, value, "right", "bold")):
            label = axes.text(x, row - 0.27, text, va="bottom", ha=side, weight=weight)
            label.set(transform=axes.get_yaxis_transform(), in_layout=False)
    axes.set(ylim=(len(scores) - 0.65, -0.65), yticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure, axes
