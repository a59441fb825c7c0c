"""Bradley–Terry ratings on the Elo scale, from games between pairs of players."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from podium.seeds import derive_seed
from podium.stats.intervals import LEVEL, Interval
from podium.stats.resampling import Array

MEAN_RATING = 1500
ELO_PER_LOGIT = 400 / math.log(10)
# Every two players share one imagined draw, which keeps ratings finite after a clean sweep.
IMAGINED_POINTS = 0.5
_RESAMPLES = 2000
_MOST_STEPS = 200


class Encounter(NamedTuple):
    """Games that are resampled together. A win is a point, and a draw half a point each."""

    a: str
    b: str
    a_points: float
    b_points: float


class Rating(NamedTuple):
    rating: float
    ci: Interval


def rate(encounters: Iterable[Encounter], seed: int) -> dict[str, Rating]:
    """Everyone who played, with a 95% interval from Rubin's Bayesian bootstrap.

    The plain bootstrap would give a 10–0 an interval of no width. Here each encounter gets a
    random weight, and so does each side of the imagined draw.
    """
    counts = Counter(encounters)
    names = sorted({name for one in counts for name in (one.a, one.b)})
    if not names:
        return {}
    rng = np.random.default_rng(derive_seed(seed, "ratings"))
    imagined = IMAGINED_POINTS * (1 - np.eye(len(names)))
    # The first table is the one observed.
    points = np.concatenate([[imagined], rng.gamma(imagined, size=(_RESAMPLES, *imagined.shape))])
    for one, count in sorted(counts.items()):
        weights = np.concatenate([[count], rng.gamma(count, size=_RESAMPLES)])
        a, b = names.index(one.a), names.index(one.b)
        points[:, a, b] += weights * one.a_points
        points[:, b, a] += weights * one.b_points
    ratings = elo(bradley_terry(points))
    lows, highs = np.quantile(ratings[1:], [LEVEL / 2, 1 - LEVEL / 2], axis=0)
    return {
        name: Rating(float(rating), (float(low), float(high)))
        for name, rating, low, high in zip(names, ratings[0], lows, highs, strict=True)
    }


def elo(strengths: Array) -> Array:
    return MEAN_RATING + ELO_PER_LOGIT * strengths


def win_chances(strengths: Array) -> Array:
    """Of i against j."""
    chances: Array = 1 / (1 + np.exp(strengths[..., None, :] - strengths[..., :, None]))
    return chances


def bradley_terry(points: Array) -> Array:
    """The likeliest log-strengths, with a mean of 0, for each table of what i took from j."""
    games = points + points.swapaxes(-1, -2)
    strengths, identity = np.zeros(points.shape[:-1]), np.eye(points.shape[-1])
    for _ in range(_MOST_STEPS):
        chances = win_chances(strengths)
        slope = (points - games * chances).sum(axis=-1)
        spread = games * chances * (1 - chances)
        # Only differences matter. The added 1 pins the mean, which makes this solvable.
        curvature = identity * spread.sum(axis=-1, keepdims=True) - spread + 1
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        # Newton's full step can overshoot when one side has almost no points.
        longest = np.abs(step).max(axis=-1, keepdims=True)
        strengths += step / np.maximum(1, longest)
        if longest.max() < 1e-6:
            break
    return strengths
