import numpy as np
import pytest
from scipy.stats import kendalltau

from podium.stats.rankings import average_precision, kendall_tau, rank_biased_overlap, rank_ranges


def test_tau_matches_scipy_when_true_scores_tie():
    scores = np.random.default_rng(0).integers(5, size=12)
    expected = kendalltau(-np.arange(12), scores).statistic
    assert kendall_tau(range(12), dict(enumerate(scores))) == pytest.approx(expected)
    assert kendall_tau("abc", dict.fromkeys("abc", 1)) is None


def test_rbo_is_extrapolated_and_weighs_the_top_most():
    assert rank_biased_overlap("abcd", "abcd") == pytest.approx(1)
    # Only the first depth disagrees, and it weighs 1 - p.
    assert rank_biased_overlap("bacd", "abcd") == pytest.approx(0.95)
    assert rank_biased_overlap("abdc", "abcd") == pytest.approx(1 - 0.05 * 0.95**2 / 3)


def test_average_precision_counts_the_true_first_k():
    assert average_precision("adbc", "abcd", 3) == pytest.approx((1 + 2 / 3) / 3)
    assert average_precision("cdab", "abcd", 2) == 0
    assert average_precision("cdab", "abcd", 9) == 1


def test_a_range_spans_ties_and_ignores_a_rare_resample():
    scores = np.array([3.0, 2, 2, 1])
    resampled = np.array([scores] * 199 + [scores[::-1]])
    assert rank_ranges(scores, resampled) == [(1, 1), (2, 3), (2, 3), (4, 4)]
