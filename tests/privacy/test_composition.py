"""The totals are held to the exact formula for Gaussian noise, which owes nothing to OpenDP."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from reticent.privacy.composition import (
    Cost,
    PrivacyLoss,
    added_up,
    affordable,
    release_share,
    total_loss,
)
from reticent.privacy.guarantee import Guarantee
from reticent.privacy.spending import release_cost

YEAR = PrivacyLoss(Decimal(8), Decimal("0.00001"))
QUERY = Cost(PrivacyLoss(Decimal("0.1")))


def gaussian_delta(rho, epsilon):
    """The exact δ of a Gaussian mechanism (Balle and Wang 2018)."""
    mu = np.sqrt(2 * float(rho))
    shift = float(epsilon) / mu
    return norm.cdf(mu / 2 - shift) - np.exp(float(epsilon) + norm.logcdf(-mu / 2 - shift))


@pytest.mark.parametrize(("epsilon", "delta"), [(0.1, 1e-6), (1, 1e-12), (8, 1e-6), (50, 0.01)])
def test_a_release_stays_within_its_claim_and_uses_most_of_it(epsilon, delta):
    cost = release_cost(epsilon, delta)
    assert gaussian_delta(cost.rho, epsilon) + float(cost.threshold_delta) <= delta
    assert gaussian_delta(1.7 * float(cost.rho), epsilon) > delta


@settings(max_examples=20)
@given(st.lists(st.sampled_from([0.1, 1, 2, 4]), min_size=1, max_size=15), st.integers(0, 20))
def test_a_total_is_true_and_never_above_the_sum(epsilons, queries):
    releases = [release_cost(epsilon, 1e-7) for epsilon in epsilons]
    costs = [*releases, *[QUERY] * queries]
    total = total_loss(costs, YEAR)
    epsilon = total.epsilon - queries * QUERY.loss.epsilon
    thresholds = float(sum(cost.threshold_delta for cost in releases))
    assert gaussian_delta(sum(cost.rho for cost in releases), epsilon) + thresholds <= total.delta
    assert total.epsilon <= added_up(costs).epsilon


@pytest.mark.parametrize(("epsilon", "runs"), [(8, 1), (2, 14), (1, 50), (0.5, 186)])
def test_a_budget_of_8_pays_for_many_runs_and_delta_lasts_as_long(epsilon, runs):
    cost = release_cost(epsilon, 1e-6)
    assert affordable([cost] * runs, YEAR)
    assert total_loss([cost] * runs, YEAR).delta < YEAR.delta
    assert total_loss([cost] * (runs + 1), YEAR).epsilon > YEAR.epsilon


@pytest.mark.parametrize("epsilon", [1e-6, 2, 1e6])
def test_a_release_may_use_a_whole_budget(epsilon):
    cost = release_cost(epsilon, 1e-6)
    assert affordable([cost], cost.loss)


def test_statistics_add_up_and_use_no_delta():
    assert total_loss([QUERY] * 80, YEAR) == PrivacyLoss(YEAR.epsilon)


@pytest.mark.parametrize("releases", [1, 52])
def test_a_plan_shares_out_what_is_left(releases):
    costs = [release_cost(4, 1e-6), *[QUERY] * 10]
    share = release_share(costs, YEAR, releases)
    for factor, fits in ((1, True), (1.02, False)):
        cost = release_cost(float(share.epsilon) * factor, float(share.delta))
        assert affordable([*costs, *[cost] * releases], YEAR) == fits


@pytest.mark.parametrize("epsilon", [1, 2, 4, 8])
def test_the_manual_s_ceiling_on_the_auc_is_the_guarantee_s(epsilon):
    guarantee = Guarantee(epsilon, 1e-6, float(release_cost(epsilon, 1e-6).rho), False, ())
    manual = (Path(__file__).parents[2] / "docs" / "privacy.md").read_text()
    assert f"| {epsilon} | {guarantee.max_auc:.2f} |" in manual
