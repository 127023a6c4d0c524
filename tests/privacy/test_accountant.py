"""The noise is never seeded. Each tolerance here is over five standard errors wide."""

import numpy as np
import pytest
from scipy.stats import norm

from reticent.privacy.synthesis.accountant import MAX_KEYS, UNIT, Accountant

SHARES = {"first": 1, "second": 3, "third": 12}


def gaussian_delta(mu, epsilon):
    """The exact δ of a Gaussian mechanism (Balle and Wang 2018), which owes nothing to OpenDP."""
    return norm.cdf(mu / 2 - epsilon / mu) - np.exp(epsilon) * norm.cdf(-mu / 2 - epsilon / mu)


@pytest.mark.parametrize(("epsilon", "delta"), [(0.1, 1e-6), (1, 1e-12), (8, 1e-6), (50, 0.01)])
@pytest.mark.parametrize("thresholded", [0, 2])
def test_all_steps_together_stay_within_the_budget_and_use_most_of_it(epsilon, delta, thresholded):
    accountant = Accountant(epsilon, delta, SHARES, thresholded)
    mu = np.sqrt(sum(accountant.deviation(step) ** -2 for step in SHARES))
    assert accountant.rho == pytest.approx(mu**2 / 2)
    assert gaussian_delta(mu, epsilon) <= delta * (1 - thresholded / 4)
    assert gaussian_delta(1.3 * mu, epsilon) > delta


def test_the_noise_is_as_large_as_stated_and_never_the_same():
    draws = [Accountant(1, 1e-6, SHARES, 0).noisy("second", np.zeros(3000, int)) for _ in range(2)]
    stated = Accountant(1, 1e-6, SHARES, 0).deviation("second")
    assert np.std(draws) == pytest.approx(stated, rel=0.06)
    assert abs(np.corrcoef(draws)[0, 1]) < 0.1


def test_a_step_runs_once_and_a_threshold_needs_its_own_delta():
    accountant = Accountant(1, 1e-6, SHARES, 0)
    accountant.noisy("first", np.zeros(1, int))
    with pytest.raises(KeyError):
        accountant.noisy("first", np.zeros(1, int))
    with pytest.raises(RuntimeError, match="No δ"):
        accountant.above_threshold("second", np.ones(1, int))


def test_the_threshold_is_where_one_user_passes_with_a_quarter_of_delta():
    accountant = Accountant(4, 1e-6, SHARES, 1)
    deviation = accountant.deviation("third")
    needed = 1 + deviation * norm.isf(1e-6 / 4 / MAX_KEYS)
    counts = np.repeat([0, 1, needed, needed + 7 * deviation], 1000)
    noisy = accountant.above_threshold("third", (counts * UNIT).astype(np.int64)).reshape(4, -1)
    assert np.mean(noisy > 0, axis=1) == pytest.approx([0, 0, 0.5, 1], abs=0.09)
    assert not noisy[:2].any()
    assert noisy[noisy > 0].min() >= needed
