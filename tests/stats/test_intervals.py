import numpy as np
import pytest
from scipy import stats

from podium.stats.intervals import effective_size, standard_error, wilson


def test_a_published_row():
    assert f"{1924 / 2000:.2%}" == "96.20%"
    assert f"{1.96 * standard_error(1924 / 2000, 2000) * 100:.2f}" == "0.84"


@pytest.mark.parametrize(("right", "n"), [(0, 1), (0, 40), (7, 40), (40, 40), (1924, 2000)])
def test_wilson_agrees_with_scipy(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert wilson(right / n, n) == pytest.approx(tuple(expected), abs=1e-12)


def test_a_perfect_score_is_not_certain():
    assert standard_error(1.0, 20) > 0.03


@pytest.mark.parametrize("n", [40, 200, 1000])
def test_wilson_covers(n):
    rng = np.random.default_rng(n)
    rates = rng.uniform(0.02, 0.98, 4000)
    intervals = np.array([wilson(right / n, n) for right in rng.binomial(n, rates)])
    assert 0.94 <= np.mean((intervals[:, 0] <= rates) & (rates <= intervals[:, 1])) <= 0.965


def test_identical_repeats_add_nothing():
    assert effective_size([(5, 5)] * 30 + [(0, 5)] * 10) == 40


def test_independent_repeats_count_nearly_in_full():
    rights = np.random.default_rng(0).binomial(5, 0.5, 400)
    assert 1700 < effective_size([(right, 5) for right in rights]) <= 2000


@pytest.mark.parametrize("alike", [0.05, 1.0, 20.0])
def test_intervals_cover_with_repeats(alike):
    rng, covered = np.random.default_rng(1), []
    for _ in range(1500):
        rights = rng.binomial(5, rng.beta(0.7 * alike, 0.3 * alike, 40)).tolist()
        low, high = wilson(sum(rights) / 200, effective_size([(right, 5) for right in rights]))
        covered.append(low <= 0.7 <= high)
    assert 0.935 <= np.mean(covered) <= 0.985
