"""Infers each row's right answer and each model's ability together, by EM.

A model is right with probability sigmoid(ability - difficulty). Wrong answers herd: they are
draws from a Polya urn, so an answer that several models share is not proof. A row's *states* are
its distinct answers, each as the right one, and "nobody is right".
"""

import math
from typing import NamedTuple

import numpy as np

from podium.contests.rank.answers import EMPTY, Answers
from podium.stats.resampling import Array

# Agreement alone cannot well tell hard rows from herding, and a freely fitted spread of difficulty
# ranks worse. So it is fixed, unless no spread at all explains the rows better than a slight one.
# All scales are in logits.
DIFFICULTY_SPREAD, SLIGHT_SPREAD = 2.5, 0.75
# The prior on abilities. It keeps one model from becoming the answer key by chance.
ABILITY_SPREAD = 0.4
# The prior weight of "nobody is right", where each answer that was given has 1. Near 1, it
# swallows most rows when the models are weak.
NOBODY_WEIGHT = 0.1

_GRID = np.linspace(-2.5, 2.5, 9)
_CONCENTRATIONS = (0.1, 100.0)


class _Effort(NamedTuple):
    most_steps: int
    tolerance: float


_THOROUGH = _Effort(300, 1e-5)
# For a first look, and for a resample, which starts from the whole data's fit.
_QUICK = _Effort(25, 2e-4)


class Fit(NamedTuple):
    abilities: Array
    # The standard deviation of the rows' difficulties.
    spread: float
    # The urn's: the lower it is, the more wrong answers herd.
    concentration: float
    # Each model's expected share of right answers.
    accuracy: Array
    # The probability of each state, within its row.
    posterior: Array
    # Up to a constant.
    log_likelihood: float


class Latent:
    def __init__(self, answers: Answers) -> None:
        codes = answers.codes
        self._models = codes.shape[1]
        # For each state: its row, and which models it makes right.
        self._state_rows, self.right = _states(answers)
        self._sizes = self.right.sum(axis=1).astype(np.int64)
        # An empty cell is wrong, but it is no draw from the urn.
        self._draws = (codes != EMPTY).sum(axis=1)[self._state_rows] - self._sizes
        self._wrong_answers = answers.distinct[self._state_rows] - (self._sizes > 0)
        # Taking the right answer's herd out of the urn divides its likelihood by (size - 1)!.
        herds = [-math.lgamma(size) for size in range(1, self._models + 1)]
        self._base = np.array([math.log(NOBODY_WEIGHT), *herds])[self._sizes]
        self._starts = np.flatnonzero(np.diff(self._state_rows, prepend=-1))

    def fit(self) -> Fit:
        def fit_with(spread: float, effort: _Effort) -> Fit:
            once = np.ones(len(self._starts))
            return self._climb(once, np.ones(self._models), spread, 2.0, effort)

        usual = fit_with(DIFFICULTY_SPREAD, _THOROUGH)
        alike, varied = fit_with(0.0, _QUICK), fit_with(SLIGHT_SPREAD, _QUICK)
        if round(alike.log_likelihood - varied.log_likelihood, 6) <= 0:
            return usual
        # Without difficulty, weak models can be explained away as seldom right and only herding.
        return max(usual, fit_with(0.0, _THOROUGH), key=lambda fit: fit.accuracy.sum().round(6))

    def refit(self, weights: Array, whole: Fit) -> Fit:
        """For a resample, where `weights` says how often each row counts."""
        return self._climb(weights, whole.abilities, whole.spread, whole.concentration, _QUICK)

    def _climb(
        self, weights: Array, abilities: Array, spread: float, concentration: float, effort: _Effort
    ) -> Fit:
        difficulties = spread * _GRID
        state_weights = weights[self._state_rows]
        accuracy = np.zeros(self._models)
        for _ in range(effort.most_steps):
            by_size, grid_given_size = self._over_difficulty(abilities, difficulties)
            posterior, evidence = self._posterior(abilities, concentration, by_size)
            mass = posterior * state_weights
            rights = mass @ self.right
            before, accuracy = accuracy, rights / weights.sum()
            if np.abs(accuracy - before).max() < effort.tolerance:
                break
            rows_at = np.bincount(self._sizes, mass, self._models + 1) @ grid_given_size
            abilities = _next_abilities(abilities, difficulties, rights, rows_at)
            concentration = self._next_concentration(concentration, mass)
        return Fit(abilities, spread, concentration, accuracy, posterior, float(weights @ evidence))

    def by_row(self, values: Array) -> Array:
        """Sum the states' values within each row."""
        return np.add.reduceat(values, self._starts)

    def _over_difficulty(self, abilities: Array, difficulties: Array) -> tuple[Array, Array]:
        """Difficulty meets a state only through the number of models that it makes right.

        So it is integrated out once for each such number, and not once for each state.
        """
        all_wrong = -np.logaddexp(0, abilities[:, None] - difficulties).sum(axis=0)
        joint = all_wrong - _GRID**2 / 2 - np.arange(self._models + 1)[:, None] * difficulties
        by_size = np.logaddexp.reduce(joint, axis=1)
        return by_size, np.exp(joint - by_size[:, None])

    def _posterior(
        self, abilities: Array, concentration: float, by_size: Array
    ) -> tuple[Array, Array]:
        """Each state's probability, and each row's log-likelihood."""
        urn = _running_total(np.log(concentration + np.arange(self._models)))
        log = self.right @ abilities + by_size[self._sizes] + self._base
        log += self._wrong_answers * math.log(concentration) - urn[self._draws]
        peaks = np.maximum.reduceat(log, self._starts)
        odds = np.exp(log - peaks[self._state_rows])
        totals = self.by_row(odds)
        return odds / totals[self._state_rows], peaks + np.log(totals)

    def _next_concentration(self, concentration: float, mass: Array) -> float:
        """A step towards the urn that would give as many distinct wrong answers as are seen."""
        novel = _running_total(concentration / (concentration + np.arange(self._models)))
        # One more on each side keeps it defined when nobody errs.
        seen, expected = mass @ self._wrong_answers + 1, mass @ novel[self._draws] + 1
        return min(
            max(concentration * float(seen / expected), _CONCENTRATIONS[0]), _CONCENTRATIONS[1]
        )


def _states(answers: Answers) -> tuple[np.ndarray, Array]:
    """In the order of the rows. A labelled row has one state."""
    codes, labelled = answers.codes, answers.is_labelled
    order = np.argsort(codes, axis=1)
    is_new = np.diff(np.take_along_axis(codes, order, axis=1), axis=1, prepend=EMPTY) != 0
    rows, places = np.nonzero(is_new & ~labelled[:, None])
    right = codes[rows] == codes[rows, order[rows, places]][:, None]
    # The last state of a row is its label, or else "nobody is right".
    rows = np.concatenate([rows, np.arange(len(codes))])
    by_row = np.argsort(rows, kind="stable")
    return rows[by_row], np.vstack([right, answers.matches_label])[by_row].astype(np.float64)


def _next_abilities(abilities: Array, difficulties: Array, rights: Array, rows_at: Array) -> Array:
    """A bounded Newton step."""
    chance = 1 / (1 + np.exp(difficulties - abilities[:, None]))
    precision = ABILITY_SPREAD**-2
    slope = rights - chance @ rows_at - precision * (abilities - abilities.mean())
    curvature = (chance * (1 - chance)) @ rows_at + precision
    return np.asarray(abilities + np.clip(slope / curvature, -1, 1))


def _running_total(terms: Array) -> Array:
    return np.concatenate([[0.0], np.cumsum(terms)])
