"""Round numbers for an axis whose data stand at odd ones."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

# Between ticks, as a share of what evenly spaced ones would have.
_LEAST_ROOM = 0.9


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

    def spaced(ticks: Sequence[float]) -> dict[float, float]:
        """By place. Cells are evenly spaced and values may not be, so ticks can crowd."""
        kept: dict[float, float] = {}
        places = np.interp(ticks, values, np.arange(len(values)) + 0.5).tolist()
        for place, tick in zip(places, ticks, strict=True):
            if not kept or place - max(kept) >= _LEAST_ROOM * len(values) / most:
                kept[place] = tick
        return kept

    is_round = all(value == float(f"{value:.2g}") for value in values)
    choices = [values] if is_round and len(values) <= 2 * most else []
    for log in (False, True)[: 1 + (values[0] > 0)]:
        choices.append(round_ticks(values[0], values[-1], most, log=log))
    ticks = max(map(spaced, choices), key=len)
    axis.set_ticks(list(ticks), [f"{tick:,.10g}{unit}" for tick in ticks.values()])
