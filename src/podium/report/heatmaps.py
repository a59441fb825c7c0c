"""Draws a grid for each contestant, as a chart that stands alone."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from podium.records import HIGHEST_RATING, LOWEST_RATING
from podium.report.charts import chart_label, is_wide
from podium.report.colors import HEAT_SCALE
from podium.report.tables import Heatmap
from podium.report.ticks import cell_ticks

_MOST_TICKS = 7
_CHARACTERS_PER_INCH = 10


def draw_heatmaps(
    maps: Mapping[str, Heatmap], measure: str, width_in: float, *, are_ratings: bool = False
) -> Figure:
    """By length and depth. Unscored cells are hatched."""
    count = len(maps)
    columns = min(count, 2) if is_wide(width_in) else 1
    rows = -(-count // columns)
    figure = Figure(figsize=(width_in, 0.3 + 3.2 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    scale = LinearSegmentedColormap.from_list("found", HEAT_SCALE)
    low, high = (LOWEST_RATING, HIGHEST_RATING) if are_ratings else (0, 1)
    for axes, (name, heatmap) in zip(panels, maps.items(), strict=False):
        found = [[np.nan if isinstance(v, str) else v for v in row] for row in heatmap.values]
        mesh = axes.pcolormesh(np.array(found), cmap=scale, vmin=low, vmax=high)
        axes.patch.set(hatch="///", edgecolor="#aaaaaa")
        room = (width_in - 1) / columns - 0.8
        across = max(1, int(room * _CHARACTERS_PER_INCH / (len(heatmap.columns[-1]) + 1)))
        cell_ticks(axes.xaxis, heatmap.columns, across)
        cell_ticks(axes.yaxis, heatmap.rows, _MOST_TICKS)
        unscored = sorted({v for row in heatmap.values for v in row if isinstance(v, str)})
        key = f"\nHatched: {' or '.join(unscored)}" if unscored else ""
        axes.set(xlabel=f"Length in tokens{key}", ylabel="Depth")
        axes.set_title(chart_label(name, width_in / columns - 1, maps), loc="left", size=11)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    for unused in panels[count:]:
        unused.remove()
    ticks = {"ticks": range(1, 11, 3)} if are_ratings else {"format": PercentFormatter(1)}
    figure.colorbar(mesh, ax=panels[:count], label=measure, **ticks)
    return figure
