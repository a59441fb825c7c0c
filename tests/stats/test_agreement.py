import pytest

from podium.stats.agreement import Confusion


def test_kappa_and_error_rates():
    seen = Confusion(true_positive=20, false_positive=5, false_negative=10, true_negative=15)
    # Observed agreement is 0.7, and chance gives 0.5 * 0.6 + 0.5 * 0.4.
    assert seen.kappa == pytest.approx((0.7 - 0.5) / (1 - 0.5))
    assert (seen.false_accepts.rate, seen.false_rejects.rate) == (5 / 20, 10 / 30)


def test_figures_that_do_not_exist_are_none():
    seen = Confusion.of([(True, True)] * 5)
    assert (seen.kappa, seen.false_accepts.rate, seen.false_accepts.ci) == (None, None, (0, 1))
