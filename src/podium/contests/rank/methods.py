"""Every method behind one interface: scores for the data, and for resamples of its rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from podium.contests.rank import similarity, triplets
from podium.contests.rank.answers import Answers, Codes
from podium.contests.rank.latent import Fit, Latent
from podium.contests.rank.similarity import DIGITS, Measure, Similarity
from podium.errors import missing_extra
from podium.seeds import derive_seed
from podium.stats.reputation import reputations
from podium.stats.resampling import Array

RankMethod = Literal["latent", "full", "greedy", "majority"]
METHODS: tuple[RankMethod, ...] = ("latent", "full", "greedy", "majority")
TRIPLET_METHODS = ("full", "greedy")
# The best of the four on the text benchmark in docs/measurements.md.
TEXT_METHOD: RankMethod = "majority"


class Scores(NamedTuple):
    """Higher is better."""

    values: Array
    # Decides between equal values.
    tie_break: Array | None = None

    def levels(self) -> Array:
        """Numbers in the models' order of merit, equal only where the method cannot choose."""
        keys = [self.values.round(DIGITS), *([] if self.tie_break is None else [self.tie_break])]
        places = np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1]
        return places.ravel().astype(np.float64)

    def order(self, models: Sequence[str]) -> list[int]:
        """Best first. Names decide exact ties, so that the order of the columns never does."""
        levels = self.levels()
        return sorted(range(len(models)), key=lambda model: (-levels[model], models[model]))


class Ranker:
    """`evaluator` is the user's own. Without one, the triplet methods judge by `measure`."""

    def __init__(
        self,
        answers: Answers,
        method: RankMethod,
        measure: Measure = "equality",
        *,
        evaluator: triplets.Evaluator | None = None,
        noise: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.answers = answers
        self.method = method
        self.measure = measure
        self._evaluator = evaluator
        self._noise = noise
        self._seed = seed
        self._once = np.ones(len(answers.rows))

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity(self.answers, self.measure)

    @cached_property
    def latent(self) -> Latent:
        return Latent(self.answers)

    @cached_property
    def fit(self) -> Fit:
        return self.latent.fit()

    @cached_property
    def scores(self) -> Scores:
        if self.method == "latent":
            return Scores(self.fit.accuracy)
        return self._score(self._once, range(len(self.answers.models)), self._generator("noise"))

    @property
    def ranking(self) -> list[str]:
        models = self.answers.models
        return [models[model] for model in self.scores.order(models)]

    def resampled_levels(self, count: int, groups: Codes | None = None) -> Array:
        """A row for each bootstrap resample. `greedy` also meets the models in a new order.

        `groups` numbers each row's group from 0, and a group is drawn whole.
        """
        groups = np.arange(len(self._once)) if groups is None else groups
        rng, units = self._generator("bootstrap"), int(groups.max()) + 1
        levels = np.zeros((count, len(self.answers.models)))
        for resample in levels:
            drawn = np.bincount(rng.integers(units, size=units), minlength=units)
            weights = drawn[groups].astype(np.float64)
            if self.method == "latent":
                scores = Scores(self.latent.refit(weights, self.fit).accuracy)
            else:
                scores = self._score(weights, rng.permutation(self._by_name).tolist(), rng)
            resample[:] = scores.levels()
        return levels

    def _score(self, weights: Array, order: Sequence[int], rng: np.random.Generator) -> Scores:
        if self.method == "majority":
            return Scores(weights @ self.credit / weights.sum())
        size = len(order)
        flips = self._flips(rng)
        if self.method == "full":
            if self._evaluator:
                verdicts = triplets.all_verdicts(size, self._prefers(weights))
            else:
                verdicts = triplets.verdicts_from(self.similarity.as_judged(weights))
            return Scores(*reputations(np.abs(verdicts - flips)))
        prefers = self._prefers(weights)
        ranking = triplets.greedy(order, lambda i, j, k: abs(prefers(i, j, k) - flips[i, j, k]))
        return Scores(1 - np.argsort(ranking) / size)

    def _prefers(self, weights: Array) -> triplets.Prefers:
        if self._evaluator is None:
            return triplets.judging_by(self.similarity.as_judged(weights))
        try:
            import pandas
        except ImportError:
            raise missing_extra("Your own evaluator", "pandas") from None
        drawn = np.repeat(np.arange(len(weights)), weights.astype(np.int64)).tolist()
        models = self.answers.models
        frame = pandas.DataFrame([self.answers.rows[row] for row in drawn], columns=models)
        return triplets.asking(self._evaluator, models, frame)

    def _flips(self, rng: np.random.Generator) -> Array:
        """1 for each verdict that noise turns round. They follow the names, not the columns."""
        shape = (len(self.answers.models),) * 3
        if not self._noise:
            return np.broadcast_to(0.0, shape)
        place = np.argsort(self._by_name)
        return (rng.random(shape) < self._noise)[np.ix_(place, place, place)].astype(np.float64)

    @cached_property
    def _by_name(self) -> list[int]:
        return sorted(range(len(self.answers.models)), key=self.answers.models.__getitem__)

    @cached_property
    def credit(self) -> Array:
        """How well each answer agrees with its row's most common one, or its label."""
        if self.measure == "equality":
            return similarity.with_common_answer(self.answers)
        return similarity.with_common_bigrams(self.answers)

    def _generator(self, key: str) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self._seed, f"rank/{key}"))
