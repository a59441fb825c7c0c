"""Round numbers for an axis whose data stand at odd ones."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

_WIDE_RANGE = 20


def round_ticks(low: float, high: float, most: int, *, log: bool = False) -> list[float]:
    """At most `most` round numbers from `low` to `high`, or else those two themselves."""
    if log:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        choices = [[n * 10.0**p for p in powers for n in each] for each in ((1, 2, 5), (1,))]
        choices.append(choices[-1][::2])
    else:
        locator = MaxNLocator(max(1, most - 1), steps=[1, 2, 2.5, 5, 10], integer=True)
        choices = [list(locator.tick_values(low, high))]
    inside = ([float(at) for at in ticks if low <= at <= high] for ticks in choices)
    return next((ticks for ticks in inside if 1 < len(ticks) <= most), sorted({low, high}))


def cell_ticks(axis: Axis, labels: Sequence[str], most: int) -> None:
    """Round ticks for a heatmap, whose cells have rising labels such as 1,543 or 14%."""
    unit = "%" * labels[0].endswith("%")
    values = [float(label.rstrip("%").replace(",", "")) for label in labels]
    ticks, is_log = list(values), 0 < values[0] * _WIDE_RANGE < values[-1]
    if len(values) > most or any(value != float(f"{value:.2g}") for value in values):
        # Unless the cells' own values grow by ratios, such ticks would crowd at one end.
        is_log = is_log and values[len(values) // 2] < values[-1] / 3
        ticks = round_ticks(values[0], values[-1], most, log=is_log)
    places = np.interp(ticks, values, np.arange(len(values)) + 0.5)
    axis.set_ticks(places, [f"{tick:,.10g}{unit}" for tick in ticks])
