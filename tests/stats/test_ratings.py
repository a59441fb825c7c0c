import math

import choix
import numpy as np
import pytest

from podium.stats.ratings import Encounter, bradley_terry, rate
from tests.support.matches import STRENGTHS, simulated_encounters


@pytest.mark.parametrize("games", [2, 10, 200])
def test_ratings_agree_with_choix(games):
    encounters = [*simulated_encounters(games, seed=1), Encounter("a", "d", 0.5, 0.5)]
    names = list(STRENGTHS)
    points = 0.5 - np.eye(len(names)) / 2
    for a, b, ours, theirs in encounters:
        points[names.index(a), names.index(b)] += ours
        points[names.index(b), names.index(a)] += theirs
    expected = 1500 + choix.ilsr_pairwise_dense(points, tol=1e-12) * 400 / math.log(10)
    ratings = rate(encounters, seed=0)
    assert [ratings[name].rating for name in names] == pytest.approx(expected, abs=1e-3)


def test_known_strengths_are_recovered():
    ratings = rate(simulated_encounters(4000, seed=0), seed=0)
    assert {name: one.rating for name, one in ratings.items()} == pytest.approx(STRENGTHS, abs=10)


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    covered = [
        low <= STRENGTHS[name] <= high
        for seed in range(60)
        for name, (_, (low, high)) in rate(simulated_encounters(20, seed), seed).items()
    ]
    assert 0.89 < np.mean(covered) < 0.99


def test_a_clean_sweep_is_finite_and_uncertain():
    rating, (low, high) = rate([Encounter("a", "b", 2, 0)] * 5, seed=0)["a"]
    assert rating == pytest.approx(1500 + 200 * math.log10(21))
    assert 1500 < low < rating - 100 and rating + 100 < high < 3000


def test_lopsided_tables_are_solved():
    points = np.array([[0, 1e5, 1e5], [1e-9, 0, 1e5], [1e-9, 1e-3, 0]])
    strengths = bradley_terry(points)
    chances = 1 / (1 + np.exp(strengths[None, :] - strengths[:, None]))
    assert ((points + points.T) * chances).sum(axis=1) == pytest.approx(points.sum(axis=1), 1e-5)


def test_the_order_of_games_changes_nothing():
    encounters = list(simulated_encounters(10, seed=0))
    assert rate(encounters, seed=3) == rate(encounters[::-1], seed=3) != rate(encounters, seed=4)
    assert rate([], seed=0) == {}
