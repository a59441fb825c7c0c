"""A mean of partial scores, whose spread does not follow from the mean as a rate's does."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from podium.stats.intervals import LEVEL, Interval

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# With no more than this many values that show the spread, an extreme one could be still to come.
_FEW = 24


class Mean(NamedTuple):
    value: float
    error: float
    # Of the mean, and not of the scores.
    skew: float
    observations: int

    @classmethod
    def of(cls, scores: "ArrayLike", lowest: float = 0.0) -> "Mean":
        """The spread counts an imagined score at each end, which fades as real ones show it."""
        import numpy as np

        values = np.sort(np.asarray(scores, float))
        n, mean = len(values), float(values.mean())
        steps = np.flatnonzero(np.diff(values.round(9), prepend=-np.inf, append=np.inf))
        telling = n - int(np.diff(steps).max())
        imagined = min(1.0, _FEW / max(1, telling)) ** 3

        def moment(power: int) -> float:
            seen = float(((values - mean) ** (power - 1) * (values - mean)).sum())
            return seen + imagined * ((lowest - mean) ** power + (1 - mean) ** power)

        variance = moment(2) / (n - 1 + 2 * imagined)
        skew = moment(3) / (n + 2 * imagined) / variance**1.5 / math.sqrt(n)
        return cls(mean, math.sqrt(variance / n), skew, n)

    @classmethod
    def of_sums(cls, sums: Sequence[tuple[float, int]], lowest: float = 0.0) -> "Mean":
        """From the sum and the size of each independent part, such as a group of questions."""
        import numpy as np

        totals, sizes = np.fromiter(itertools.chain.from_iterable(sums), float).reshape(-1, 2).T
        mean = math.fsum(totals.tolist()) / sizes.sum()
        return cls.of(mean + (totals - mean * sizes) / sizes.mean(), lowest)

    def minus(self, other: "Mean") -> "Mean":
        """For independent means."""
        error = math.hypot(self.error, other.error)
        skew = (self.skew * self.error**3 - other.skew * other.error**3) / error**3
        fewer = min(self.observations, other.observations)
        return Mean(self.value - other.value, error, skew, fewer)

    def interval(self, *, either_side: bool = False) -> Interval:
        """Student's, leaning towards the long tail.

        A gap's long tail may lie on the side that the sample has missed, so neither end comes in.
        """
        from scipy.special import stdtrit

        if self.observations < 2:
            return -math.inf, math.inf
        t = float(stdtrit(self.observations - 1, 1 - LEVEL / 2))
        lean = self.skew * t * t / 3
        below, above = (max(math.hypot(t, lean) + side * lean, t * either_side) for side in (-1, 1))
        return self.value - below * self.error, self.value + above * self.error

    def p(self) -> float:
        """The level at which a gap's interval would reach zero."""
        from scipy.special import stdtr

        if self.observations < 2:
            return 1.0
        distance = abs(self.value) / self.error
        towards_zero = max(0.0, -math.copysign(1, self.value) * self.skew)
        t = distance / math.sqrt(1 + 2 * towards_zero * distance / 3)
        return 2 * float(stdtr(self.observations - 1, -t))
