"""One contestant's lead over another: question by question, or on different questions."""

from __future__ import annotations

import abc
import itertools
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import TYPE_CHECKING

from podium.seeds import derive_seed
from podium.stats import paired, sequential
from podium.stats.intervals import Interval, ratio_margin
from podium.stats.partial import Mean
from podium.stats.tally import NO_GROUPS, Groups

if TYPE_CHECKING:
    from numpy import float64, intp
    from numpy.typing import NDArray

_ROUNDING = 1e-6
_MOST_FORESEEN = 20_000
_BISECTIONS = 13


class Gap(abc.ABC):
    is_paired: bool = True

    @property
    @abc.abstractmethod
    def n(self) -> int:
        """Questions."""

    @property
    @abc.abstractmethod
    def mean(self) -> float | None: ...

    @abc.abstractmethod
    def p(self, seed: int) -> float:
        """Two-sided, for no gap."""

    @abc.abstractmethod
    def p_beyond(self, threshold: float, side: int = 1) -> float:
        """One-sided: small if the gap is surely above the threshold, or for side -1 below it."""

    @abc.abstractmethod
    def interval(self) -> Interval: ...

    @abc.abstractmethod
    def more_to_settle(self, level: float) -> int:
        """About how many more observations would confirm the gap."""

    def p_ahead(self, seed: int, side: int = 1) -> float:
        """1 unless it is this side that leads."""
        return self.p(seed) if side * (self.mean or 0) > 0 else 1.0

    def furthest(self, side: int, level: float, start: float) -> float:
        """The nearest threshold that it is surely beyond. A verdict at `start` stays as it is."""
        sure, unsure, middle = -float(side), float(side), start
        for _ in range(_BISECTIONS):
            is_sure = self.p_beyond(middle, side) < level
            sure, unsure = (middle, unsure) if is_sure else (sure, middle)
            middle = (sure + unsure) / 2
        return middle

    def more_to_pass(self, threshold: float, level: float) -> int | None:
        """About how many more questions would show on which side of the threshold the gap lies."""
        distance = (self.mean or 0) - threshold
        error = self._error_at(threshold, 1 if distance > 0 else -1) if distance else 0
        if not (self.n and error):
            return None
        needed = self.n * (paired.distance_to_detect(level) * error / distance) ** 2
        return max(math.ceil(needed) - self.n, 1)

    @abc.abstractmethod
    def _error_at(self, threshold: float, side: int) -> float:
        """The mean's standard error, if the true gap were the threshold."""


@dataclass(frozen=True)
class Leads(Gap):
    """By how much one side leads on each question, from -1 to 1."""

    values: NDArray[float64]
    # The number of each question's group, if there are groups; and the size of the largest.
    places: NDArray[intp] | None = None
    largest: int = 1
    # If the results decided when to stop asking, only the anytime-valid methods hold.
    stopped_early: bool = False
    is_partial: bool = False

    @classmethod
    def of(
        cls,
        by_question: Mapping[str, float],
        groups: Groups = NO_GROUPS,
        *,
        stopped_early: bool = False,
        is_partial: bool = False,
    ) -> Leads:
        import numpy as np

        values, places = np.array([*by_question.values()], float), groups.numbered(by_question)
        return cls(values, places, groups.largest, stopped_early, is_partial)

    @property
    def n(self) -> int:
        return len(self.values)

    @cached_property
    def mean(self) -> float | None:
        total = float(self.values.sum())
        # The exact sum is slow, and matters only where rounding could break a tie.
        total = total if abs(total) > _ROUNDING else math.fsum(self.values.tolist())
        return total / self.n if self.n else None

    @cached_property
    def by_group(self) -> list[tuple[float, int]]:
        """Each group's sum, and its number of questions."""
        totals, sizes = self._sums
        return list(zip(totals.tolist(), sizes.tolist(), strict=True))

    @cached_property
    def _sums(self) -> tuple[NDArray[float64], NDArray[intp]]:
        import numpy as np

        if self.places is None:
            return self.values, np.ones(self.n, int)
        sizes = np.bincount(self.places)
        return np.bincount(self.places, self.values)[sizes > 0].astype(float), sizes[sizes > 0]

    def observations(self, less: float = 0.0) -> NDArray[float64]:
        """Independent, and on a question's scale. A group weighs as much as its questions do."""
        totals, sizes = self._sums
        return (totals - less * sizes) / self.largest

    def means(self, lowest: float = -1) -> list[Mean]:
        """By question, and by any groups. The more cautious one counts."""
        by_group = [] if self.places is None else [Mean.of_sums(self.by_group, lowest)]
        return [Mean.of(self.values, lowest), *by_group]

    @cached_property
    def _of_partial_scores(self) -> list[Mean]:
        return self.means() if self.is_partial and self.n else []

    def more_to_settle(self, level: float) -> int:
        seen = len(self.by_group)
        needed = paired.questions_to_settle(self.observations().tolist(), level) or 0
        # A small, steady gap waits until an extreme score has become unlikely.
        while self.is_partial and 0 < needed < _MOST_FORESEEN:
            sums = list(itertools.islice(itertools.cycle(self.by_group), max(needed, seen)))
            if Mean.of_sums(sums, -1).p() < level:
                break
            needed = math.ceil(1.3 * len(sums))
        return needed - seen

    def p(self, seed: int) -> float:
        if self.stopped_early:
            return sequential.p_value(Counter(self.observations().tolist()))
        p = paired.sign_flip_test(self.observations(), derive_seed(seed, "flips"))
        # Random signs alone would part equal means whose scores are spread differently.
        return max([p, *(mean.p() for mean in self._of_partial_scores)])

    def p_beyond(self, threshold: float, side: int = 1) -> float:
        distance = side * ((self.mean or 0) - threshold)
        if not self.n or distance <= 0:
            return 1.0
        if self.stopped_early:
            seen = Counter(self._beyond(threshold, side).tolist())
            return 1 / max(1.0, sequential.evidence_above(seen))
        return NormalDist().cdf(-distance / self._error_at(threshold, side))

    def _beyond(self, threshold: float, side: int) -> NDArray[float64]:
        """Scaled so that -1 is the least that one could be."""
        return side * self.observations(threshold) / (1 + side * threshold)

    def _error_at(self, threshold: float, side: int) -> float:
        beyond = self._beyond(threshold, side)
        spread = math.sqrt(len(beyond) * paired.variance_at_zero(beyond))
        return spread * (1 + side * threshold) * self.largest / self.n if self.n else 0.0

    def interval(self) -> Interval:
        if self.stopped_early:
            low, high = sequential.mean_interval(Counter(self.observations().tolist()))
            scale = self.largest * len(self._sums[0]) / (self.n or 1) or 1
            return max(-1.0, low * scale), min(1.0, high * scale)
        if self._of_partial_scores:
            low, high = _widest(self._of_partial_scores)
        else:
            low, high = paired.difference_interval(self.values)
        if self.places is not None and self.mean is not None:
            margin = ratio_margin(self.by_group) if len(self.by_group) > 1 else 2.0
            low, high = min(low, self.mean - margin), max(high, self.mean + margin)
        return max(-1.0, low), min(1.0, high)


@dataclass(frozen=True)
class Estimated(Gap):
    """A gap that is known by its standard error. Of several estimates, the most cautious counts."""

    means: list[Mean]
    questions: int
    is_paired: bool = True

    @classmethod
    def unpaired(cls, ours: Leads, theirs: Leads) -> Estimated:
        """Between scores, from 0 to 1, on different questions."""
        fewer = min(ours.n, theirs.n)
        both = zip(ours.means(0), theirs.means(0), strict=True) if fewer else ()
        return cls([first.minus(second) for first, second in both], fewer, is_paired=False)

    @property
    def n(self) -> int:
        return self.questions

    @property
    def mean(self) -> float | None:
        return self.means[0].value if self.means else None

    def p(self, seed: int) -> float:
        return max((mean.p() for mean in self.means), default=1.0)

    def p_beyond(self, threshold: float, side: int = 1) -> float:
        if not self.means or side * ((self.mean or 0) - threshold) <= 0:
            return 1.0
        error = self._error_at(threshold, side)
        return max(m._replace(value=m.value - threshold, error=error).p() for m in self.means) / 2

    def _error_at(self, threshold: float, side: int) -> float:
        """Two perfect scores show no spread, and yet a gap has at least this much."""
        least = math.sqrt(abs(threshold) * (1 - abs(threshold)) / (self.n or 1))
        return max([least, *(mean.error for mean in self.means)])

    def interval(self) -> Interval:
        low, high = _widest(self.means) if self.means else (-1.0, 1.0)
        return max(-1.0, low), min(1.0, high)

    def more_to_settle(self, level: float) -> int:
        return self.more_to_pass(0, level) or 0


def _widest(means: list[Mean]) -> Interval:
    lows, highs = zip(*(mean.interval(either_side=True) for mean in means), strict=True)
    return min(lows), max(highs)
