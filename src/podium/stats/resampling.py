"""Intervals from resampling whole units, such as games, whose parts are not independent."""

import math
from statistics import NormalDist

import numpy as np
import numpy.typing as npt

from podium.stats.intervals import LEVEL, Interval

Array = npt.NDArray[np.float64]
_RESAMPLES = 2000


def resampling_weights(units: int, seed: int) -> Array:
    """A row for each resample: how often it draws each unit."""
    rng = np.random.default_rng(seed)
    return rng.multinomial(units, np.full(units, 1 / units), _RESAMPLES).astype(np.float64)


def resampled_interval(values: Array, units: int) -> Interval | None:
    """Hesterberg's expanded percentile interval: the plain one is too narrow for few units."""
    defined = values[np.isfinite(values)]
    if units < 2 or not defined.size:
        return None
    from scipy.special import stdtrit

    tail = NormalDist().cdf(math.sqrt(units / (units - 1)) * float(stdtrit(units - 1, LEVEL / 2)))
    low, high = np.quantile(defined, [tail, 1 - tail])
    return float(low), float(high)
