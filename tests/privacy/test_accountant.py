"""The noise is never seeded. Each tolerance here is over five standard errors wide."""

import numpy as np
import pytest
from scipy.stats import norm

from reticent.privacy.spending import release_cost
from reticent.privacy.synthesis.accountant import UNIT, Accountant

SHARES = {"first": 1, "second": 3, "third": 12}


def paid(epsilon):
    return Accountant(release_cost(epsilon, 1e-6), SHARES)


@pytest.mark.parametrize("epsilon", [1e-6, 0.1, 8, 1e6])
def test_the_steps_share_what_was_paid_by_their_weights(epsilon):
    rhos = np.array([paid(epsilon).deviation(step) ** -2 / 2 for step in SHARES])
    rho = float(release_cost(epsilon, 1e-6).rho)
    assert rhos.sum() <= rho
    assert rhos / rho == pytest.approx([1 / 16, 3 / 16, 12 / 16])


def test_the_noise_is_as_large_as_stated_and_never_the_same():
    draws = [paid(1).noisy("second", np.zeros(3000, int)) for _ in range(2)]
    stated = paid(1).deviation("second")
    assert np.std(draws) == pytest.approx(stated, rel=0.06)
    assert abs(np.corrcoef(draws)[0, 1]) < 0.1


def test_a_step_runs_once_and_a_threshold_needs_its_own_delta():
    accountant = paid(1)
    accountant.noisy("first", np.zeros(1, int))
    with pytest.raises(KeyError):
        accountant.noisy("first", np.zeros(1, int))
    accountant = paid(1)
    for step in ("first", "second"):
        accountant.above_threshold(step, np.ones(1, int), 1)
    with pytest.raises(RuntimeError, match="No δ"):
        accountant.above_threshold("third", np.ones(1, int), 1)


@pytest.mark.parametrize("keys", [3, 1024])
def test_the_threshold_is_where_one_user_s_keys_pass_with_half_of_its_delta(keys):
    accountant = paid(4)
    deviation = accountant.deviation("third")
    needed = 1 + deviation * norm.isf(float(release_cost(4, 1e-6).threshold_delta) / 2 / keys)
    counts = np.repeat([0, 1, needed, needed + 7 * deviation], 1000)
    noisy = accountant.above_threshold("third", (counts * UNIT).astype(np.int64), keys)
    noisy = noisy.reshape(4, -1)
    assert np.mean(noisy > 0, axis=1) == pytest.approx([0, 0, 0.5, 1], abs=0.09)
    assert not noisy[:2].any()
    assert noisy[noisy > 0].min() >= needed
