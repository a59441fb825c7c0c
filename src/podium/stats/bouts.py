"""Bradley–Terry ratings from verdicts on two replies at a time, several to a prompt."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from podium.seeds import derive_seed
from podium.stats.gaps import Estimated, Gap
from podium.stats.intervals import LEVEL, Z
from podium.stats.pairs import Field, Meeting
from podium.stats.partial import Mean
from podium.stats.ratings import Rating, bradley_terry, elo, win_chances
from podium.stats.resampling import Array
from podium.stats.tally import Groups, Tally

_RESAMPLES, _RESAMPLES_IN_A_CROWD, _CROWD = 1000, 200, 30
_AT_A_TIME = 50
_MOST_STEPS = 100
# Length gets next to no prior, so that it takes the credit where the data cannot tell.
_STRENGTH_PRIOR, _LENGTH_PRIOR = 0.25, 0.001
# The deviance that two idle terms take away in one fit of twenty.
_BY_CHANCE = 5.99


class Bout(NamedTuple):
    question: str
    a: str
    b: str
    # a's: 1 for a win and 0.5 for a tie. None if there is no verdict.
    points: float | None
    # Of the two replies, in characters, if both are known and were judged.
    lengths: tuple[int, int] | None = None


class _RatedGap(Estimated):
    """However many votes each prompt has, no gap is surer than a clean sweep of the prompts."""

    def p(self, seed: int) -> float:
        return max(super().p(seed), 2 * 0.5**self.n)

    def p_beyond(self, threshold: float, side: int = 1) -> float:
        return max(super().p_beyond(threshold, side), ((1 + side * threshold) / 2) ** self.n)


class Ratings:
    """Each player has one imagined draw, which keeps a rating finite after a clean sweep."""

    def __init__(
        self, names: Sequence[str], bouts: Sequence[Bout], groups: Groups, seed: int
    ) -> None:
        self._names, self._places = list(names), {name: at for at, name in enumerate(names)}
        self._bouts, self._groups, self._seed = bouts, groups, seed
        self._judged = [bout for bout in bouts if bout.points is not None]
        self._a, self._b = (
            np.array([self._places[getattr(bout, side)] for bout in self._judged], int)
            for side in "ab"
        )
        self._points = np.array([bout.points for bout in self._judged], float)
        prompts = [groups.of(bout.question) for bout in self._judged]
        self._prompts = np.unique(prompts, return_inverse=True)[1].astype(int)
        size = len(names)
        self._imagined = (1 - np.eye(size)) / max(1, size - 1)
        self._table = np.zeros((size, size))
        np.add.at(self._table, (self._a, self._b), self._points)
        np.add.at(self._table, (self._b, self._a), 1 - self._points)
        self._strengths = bradley_terry(self._table + self._imagined / 2)

    def by_name(self) -> dict[str, Rating]:
        """Of those who have a verdict, with 95% intervals from resampling whole prompts."""
        ends = np.quantile(elo(self._resampled), [LEVEL / 2, 1 - LEVEL / 2], axis=0).T.tolist()
        return {
            name: Rating(float(elo(self._strengths)[at]), (ends[at][0], ends[at][1]))
            for name, at in self._places.items()
            if self._prompts_of[at]
        }

    def meet(self, a: str, b: str) -> Meeting:
        """The gap between their win rates, had each met all the others alike."""
        i, j = self._places[a], self._places[b]
        if self._islands[i] != self._islands[j]:
            nothing = Estimated([], 0)
            return Meeting(nothing, nothing, nothing)
        prompts = min(self._prompts_of[i], self._prompts_of[j])
        # As for a paired gap, one more prompt is imagined for each side to win.
        spread = float((self._resampled_rates[:, i] - self._resampled_rates[:, j]).std())
        error = math.hypot(spread, math.sqrt(2) / (prompts + 2))

        def gap(strengths: Array) -> Gap:
            rates = _win_rates(strengths)
            return _RatedGap([Mean(float(rates[i] - rates[j]), error, 0, prompts)], prompts)

        seen, open_bouts = gap(self._strengths), self._unjudged[[i, j]]
        if not open_bouts.any():
            return Meeting(seen, seen, seen)
        least, most = (gap(self._supposing(*pair)) for pair in ((j, i), (i, j)))
        return Meeting(seen, least, most, int(open_bouts.sum() - self._unjudged[i, j]))

    def at_equal_length(self) -> "LengthHeldEqual | None":
        lengths = np.array([bout.lengths or (0, 0) for bout in self._judged], float).reshape(-1, 2)
        excess = lengths[:, 0] - lengths[:, 1]
        if not excess.any():
            return None
        # Some judges go by which reply is the longer, and some by how much.
        beside = np.column_stack([np.sign(excess), excess / np.maximum(1, lengths.sum(axis=1))])
        (fitted, covariances, deviance), without = (
            self._fit_with(beside),
            self._fit_with(beside * 0),
        )
        return LengthHeldEqual(
            self._places, fitted, covariances, without[2] - deviance > _BY_CHANCE
        )

    def chance(self, a: str, b: str) -> float:
        return _chance(self._strengths[self._places[a]] - self._strengths[self._places[b]])

    def _fit_with(self, beside: Array) -> tuple[Array, list[Array], float]:
        """Logistic regression; its covariance by the model and by prompts; and its deviance."""
        from scipy import sparse

        size, count = len(self._names), len(self._points)
        rows, sides = np.tile(np.arange(count), 2), np.repeat([1.0, -1.0], count)
        players = sparse.csr_array(
            (sides, (rows, np.concatenate([self._a, self._b]))), (count, size)
        )
        design = sparse.hstack([players, sparse.csr_array(beside)], "csr")
        prior = np.array([_STRENGTH_PRIOR] * size + [_LENGTH_PRIOR] * beside.shape[1])
        fitted = np.zeros(len(prior))
        for _ in range(_MOST_STEPS):
            chances = 1 / (1 + np.exp(-(design @ fitted)))
            weighted = design.multiply((chances * (1 - chances))[:, None])
            inverse = np.linalg.inv((design.T @ weighted).toarray() + np.diag(prior))
            step = inverse @ (design.T @ (self._points - chances) - prior * fitted)
            fitted += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-6:
                break
        by_prompt = sparse.csr_array((self._points - chances, (self._prompts, np.arange(count))))
        pulls = by_prompt @ design
        leads = design @ fitted
        deviance = 2 * float((np.logaddexp(0, leads) - self._points * leads).sum())
        return fitted, [inverse, inverse @ (pulls.T @ pulls).toarray() @ inverse], deviance

    @cached_property
    def _resampled(self) -> Array:
        """Rubin's Bayesian bootstrap, in which the imagined draws get random weights too."""
        from scipy import sparse

        size, rng = len(self._names), np.random.default_rng(derive_seed(self._seed, "ratings"))
        cells = np.concatenate([self._a * size + self._b, self._b * size + self._a])
        shape = size * size, int(self._prompts.max(initial=0)) + 1
        points = np.concatenate([self._points, 1 - self._points])
        by_prompt = sparse.csr_array((points, (cells, np.tile(self._prompts, 2))), shape)
        found = []
        for _ in range((_RESAMPLES_IN_A_CROWD if size > _CROWD else _RESAMPLES) // _AT_A_TIME):
            tables = (by_prompt @ rng.exponential(size=(shape[1], _AT_A_TIME))).T
            won, lost = rng.gamma(0.25, size=(2, _AT_A_TIME, size))
            imagined = self._imagined * (won[:, :, None] + lost[:, None, :] + 1e-3)
            found.append(bradley_terry(tables.reshape(-1, size, size) + imagined))
        return np.concatenate(found)

    @cached_property
    def _resampled_rates(self) -> Array:
        return _win_rates(self._resampled)

    @cached_property
    def _prompts_of(self) -> list[int]:
        own = ((self._a == at) | (self._b == at) for at in range(len(self._names)))
        return [len(np.unique(self._prompts[bouts])) for bouts in own]

    @cached_property
    def _islands(self) -> list[int]:
        """Two players can be compared only through a chain of verdicts."""
        from scipy.sparse.csgraph import connected_components

        return list(connected_components(self._table, directed=False)[1])

    @cached_property
    def _unjudged(self) -> Array:
        counts = np.zeros_like(self._table)
        for bout in (bout for bout in self._bouts if bout.points is None):
            counts[self._places[bout.a], self._places[bout.b]] += 1
        return counts + counts.T

    def _supposing(self, lucky: int, unlucky: int) -> Array:
        table = self._table + self._imagined / 2
        table[lucky] += self._unjudged[lucky]
        table[:, unlucky] += self._unjudged[unlucky]
        table[lucky, unlucky] -= self._unjudged[lucky, unlucky]
        return bradley_terry(table)


class LengthHeldEqual(NamedTuple):
    places: Mapping[str, int]
    fitted: Array
    covariances: list[Array]
    # Length explains verdicts that the strengths alone do not.
    has_effect: bool

    def rating(self, name: str) -> float:
        return float(elo(self.fitted[self.places[name]]))

    def chance(self, a: str, b: str) -> float:
        return _chance(self.fitted[self.places[a]] - self.fitted[self.places[b]])

    def is_surely_ahead(self, a: str, b: str, margin: float = 0.0) -> bool:
        i, j = self.places[a], self.places[b]
        variance = max(own[i, i] + own[j, j] - 2 * own[i, j] for own in self.covariances)
        least = self.fitted[i] - self.fitted[j] - Z * math.sqrt(variance)
        return _chance(least) > 0.5 - margin


class RatedField(Field):
    """Where some met stronger rivals than others did, win rates cannot be set side by side."""

    def __init__(self, tallies: Mapping[str, Tally], groups: Groups, ratings: Ratings) -> None:
        super().__init__(tallies, groups)
        self._ratings = ratings

    def meet(self, a: str, b: str, *, always_paired: bool = False) -> Meeting:
        return self._ratings.meet(a, b)


def tallies_of(
    names: Sequence[str], bouts: Sequence[Bout], baseline: str | None, void: Collection[str] = ()
) -> dict[str, Tally]:
    """Where everyone meets only a baseline, that stands at a draw with itself.

    One side's failure leaves both without a verdict, so only the `void` prompts are left out.
    """
    tallies = {name: Tally() for name in names}
    for question, a, b, points, _ in bouts:
        for name, own in ((a, points), (b, None if points is None else 1 - points)):
            if name != baseline:
                tallies[name].add(question, own)
            if own is None and question not in void:
                tallies[name].open_questions.add(question)
    if baseline:
        for question in dict.fromkeys(b.question for b in bouts if b.question not in void):
            tallies[baseline].add(question, 0.5)
    return tallies


def _chance(lead: float) -> float:
    return (1 + math.tanh(lead / 2)) / 2


def _win_rates(strengths: Array) -> Array:
    rates: Array = (win_chances(strengths).sum(axis=-1) - 0.5) / (strengths.shape[-1] - 1)
    return rates
