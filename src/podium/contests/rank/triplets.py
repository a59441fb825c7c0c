"""The methods of Dhurandhar et al., in which each model judges pairs of the others."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from podium.stats.resampling import Array

# Whether the third model, as judge, prefers the first to the second.
Prefers = Callable[[int, int, int], float]
_MOST_ROUNDS = 1000


def judging_by(similarity: Array) -> Prefers:
    """A judge prefers the model that is more like itself, and the first if they tie."""
    return lambda i, j, k: float(similarity[i, k] >= similarity[j, k])


def verdicts_from(similarity: Array) -> Array:
    """Every verdict of `judging_by` at once, as [i, j, k]."""
    return (similarity[:, None, :] >= similarity[None, :, :]).astype(np.float64)


def greedy(order: Sequence[int], prefers: Prefers) -> list[int]:
    """The models of `order`, best first."""
    ranking: list[int] = []
    rest = list(order)
    while rest:
        pair = rest[:2]
        for newcomer in rest[2:]:
            pair = _survivors(pair[0], pair[1], newcomer, prefers)
        if ranking and len(pair) == 2 and not prefers(pair[0], pair[1], ranking[0]):
            pair.reverse()
        ranking += pair
        rest = [model for model in rest if model not in pair]
    if not prefers(*ranking[:3]):
        ranking[:2] = ranking[1], ranking[0]
    return ranking


def _survivors(first: int, second: int, newcomer: int, prefers: Prefers) -> list[int]:
    if prefers(first, second, newcomer):
        return [first, second if prefers(second, newcomer, first) else newcomer]
    return [first, second] if prefers(first, newcomer, second) else [second, newcomer]


def full(verdicts: Array) -> tuple[Array, Array]:
    """Each model's reputation, and its summed margin over the others, which settles ties."""
    size = len(verdicts)
    each = np.arange(size)
    verdicts = verdicts.copy()
    verdicts[each, :, each] = verdicts[:, each, each] = 0.5
    lead = verdicts - verdicts.transpose(1, 0, 2)
    # Counts in place of shares keep the comparisons exact.
    counts = np.full(size, float(size))
    history: dict[bytes, Array] = {}
    while counts.tobytes() not in history and len(history) < _MOST_ROUNDS:
        history[counts.tobytes()] = counts
        counts = (lead @ counts >= 0).sum(axis=1).astype(np.float64)
    # A stable state is a cycle of one. Averaging a longer one favours none of its states.
    seen = list(history)
    start = seen.index(counts.tobytes()) if counts.tobytes() in history else len(seen) // 2
    cycle = list(history.values())[start:]
    summed = np.sum(cycle, axis=0)
    return summed / (len(cycle) * size), (lead @ summed).sum(axis=1)


def all_verdicts(size: int, prefers: Prefers) -> Array:
    """What `full` needs. No model is asked about itself."""
    verdicts = np.full((size, size, size), 0.5)
    for triplet in itertools.permutations(range(size), 3):
        verdicts[triplet] = prefers(*triplet)
    return verdicts
