"""How well one ranking matches another, and how far a rank moves between resamples."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from podium.stats.intervals import LEVEL
from podium.stats.resampling import Array

T = TypeVar("T", bound=Hashable)
RBO_PERSISTENCE = 0.95


def kendall_tau(ranking: Sequence[T], true_scores: Mapping[T, float]) -> float | None:
    """Tau-b, since true scores can tie. None if they all do."""
    scores = np.array([true_scores[item] for item in ranking])
    above, below = np.triu_indices(len(scores), 1)
    signs = np.sign(scores[above] - scores[below])
    decided = np.count_nonzero(signs)
    return float(signs.sum() / np.sqrt(decided * len(signs))) if decided else None


def rank_biased_overlap(
    ranking: Sequence[T], truth: Sequence[T], p: float = RBO_PERSISTENCE
) -> float:
    """Webber, Moffat and Zobel's extrapolated RBO, for lists of one length."""
    depths = range(1, len(ranking) + 1)
    overlaps = [len(set(ranking[:depth]) & set(truth[:depth])) / depth for depth in depths]
    seen = sum(overlap * p**depth for depth, overlap in enumerate(overlaps))
    return min(1.0, (1 - p) * seen + overlaps[-1] * p ** len(ranking))


def average_precision(ranking: Sequence[T], truth: Sequence[T], k: int) -> float:
    """Of the first k, where the true first k are the relevant ones."""
    relevant = set(truth[:k])
    places = [place for place, item in enumerate(ranking[:k], 1) if item in relevant]
    return sum(hits / place for hits, place in enumerate(places, 1)) / len(relevant)


def rank_ranges(scores: Array, resampled: Array) -> list[tuple[int, int]]:
    """Each column's 95% range of ranks. A tie spans its places; the observed rank is inside."""
    draws = np.vstack([scores, resampled])
    best = 1 + (draws[:, None, :] > draws[:, :, None]).sum(axis=2)
    worst = (draws[:, None, :] >= draws[:, :, None]).sum(axis=2)
    low = np.minimum(best[0], np.quantile(best[1:], LEVEL / 2, axis=0, method="lower"))
    high = np.maximum(worst[0], np.quantile(worst[1:], 1 - LEVEL / 2, axis=0, method="higher"))
    return [(int(first), int(last)) for first, last in zip(low, high, strict=True)]
