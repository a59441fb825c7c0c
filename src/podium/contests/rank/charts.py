"""The ranking report's charts."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from podium.contests.rank.methods import METHODS
from podium.contests.rank.score import RankScore
from podium.contests.rank.setup import Sweep
from podium.contests.rank.tables import SETTING_NAMES
from podium.report.charts import FAINT, chart_label, plain_axes
from podium.report.colors import PALETTE

_MARKERS = dict(zip(METHODS, "osD^", strict=True))


def rank_ranges(scores: Sequence[RankScore], colors: Mapping[str, str], width_in: float) -> Figure:
    """On a phone the names go above their ranges, where there is room for them."""
    is_wide = width_in > 5
    height = 0.75 + (0.3 if is_wide else 0.48) * len(scores)
    figure = Figure(figsize=(width_in, height), layout="constrained")
    axes = plain_axes(figure.subplots())
    axes.grid(axis="y", visible=False)
    for row, score in enumerate(scores):
        color = colors.get(score.name, PALETTE[0])
        best, worst = score.rank_range or (row + 1, row + 1)
        axes.barh(
            row, worst - best + 0.7, 0.5 if is_wide else 0.32, best - 0.35, color=color, alpha=0.35
        )
        axes.plot(row + 1, row, "o", color=color, markersize=7)
        if score.true_rank:
            axes.plot(score.true_rank, row, "o", color=FAINT, markersize=13, fillstyle="none")
        if not is_wide:
            axes.text(0.55, row - 0.22, chart_label(score.name, width_in - 0.3), in_layout=False)
    names = [chart_label(score.name, 0.4 * width_in) for score in scores] if is_wide else []
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(0.5, len(scores) + 0.5), ylim=(len(scores) - 0.5, -0.7), xlabel="Rank")
    step = math.ceil(len(scores) / (3 * width_in))
    axes.set_xticks(range(1, len(scores) + 1, step))
    return figure


def recovery_by_setting(sweeps: Sequence[Sweep], width_in: float) -> Figure:
    columns = 3 if width_in > 5 else 1
    rows = math.ceil(len(sweeps) / columns)
    figure = Figure(
        figsize=(width_in, 0.4 + (2.6 if columns > 1 else 2.1) * rows), layout="constrained"
    )
    figure.set_layout_engine("constrained", hspace=0.1, wspace=0.08)
    lowest = min(0.0, *(min(taus) for sweep in sweeps for taus in sweep.kendall_tau.values()))
    lines = {}
    for place, sweep in enumerate(sweeps):
        axes = plain_axes(figure.add_subplot(rows, columns, place + 1))
        for method, color in reversed(list(zip(METHODS, PALETTE, strict=False))):
            if taus := sweep.kendall_tau.get(method):
                (lines[method],) = axes.plot(
                    taus, color=color, marker=_MARKERS[method], markersize=4.5, linewidth=1.8
                )
        axes.set_xticks(range(len(sweep.values)), [f"{value:g}" for value in sweep.values])
        axes.set(xlabel=SETTING_NAMES[sweep.setting], ylim=(lowest - 0.06, 1.06))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[2, 2.5, 5, 10]))
        if place % columns == 0:
            axes.set_ylabel("Kendall's tau")
    handles = [lines[method] for method in METHODS]
    figure.legend(
        handles, METHODS, loc="outside upper left", ncols=min(4, 2 * columns), frameon=False
    )
    return figure
