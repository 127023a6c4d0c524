from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from trees.planted import FOR_FANS, FOR_OTHERS, RARE, TASTE_ITEM, only_likes, train_set_of

from reticent.data.train_set import SECONDS_PER_DAY
from reticent.interview.factors import fit_factors
from reticent.interview.item_means import fit_item_means


def test_rare_items_share_a_mean_of_their_own(planted):
    rare = np.isin(planted.ratings.items, RARE)
    values = np.where(rare, planted.ratings.items % 2 + 1, planted.ratings.values)
    data = replace(planted, ratings=replace(planted.ratings, values=values.astype(np.float32)))
    items = fit_item_means(train_set_of(data), min_group=10)
    assert list(np.flatnonzero(items.pooled)) == list(RARE)
    assert_allclose(items.means[RARE], (12 * 1.5 + 5 * values.mean()) / 17, atol=0.1)
    assert np.ptp(items.means[RARE]) == 0
    assert not items.like_rates[RARE].any()


def test_a_pool_of_too_few_ratings_takes_the_overall_mean(planted):
    items = fit_item_means(train_set_of(planted), min_group=13)
    assert_allclose(items.means[RARE], planted.ratings.values.mean(), rtol=1e-6)


def test_an_item_is_not_credited_with_its_raters_generosity(planted):
    ratings, lucky = planted.ratings, FOR_FANS[0]
    generous = np.isin(ratings.users(), ratings.users()[ratings.items == lucky])
    data = replace(planted, ratings=replace(ratings, values=np.float32(3) + generous))
    means = fit_item_means(train_set_of(data), 10).means
    assert means[lucky] - means[FOR_OTHERS].mean() < 0.35


def test_old_ratings_count_for_less(planted):
    days = np.where(planted.ratings.values > 3, 0.0, -1.0)
    data = replace(planted, ratings=replace(planted.ratings, times=days * SECONDS_PER_DAY))
    items = fit_item_means(train_set_of(data, half_life=1), 10)
    assert items.means[TASTE_ITEM] == pytest.approx((5 + 1 / 2) / 1.5, abs=0.1)


@pytest.mark.parametrize("implicit", [False, True])
def test_factors_tell_the_two_tastes_apart(planted, implicit):
    train_set = train_set_of(only_likes(planted) if implicit else planted)
    frequent, factors = fit_factors(train_set, fit_item_means(train_set, 10), size=3, seed=0)
    assert not np.isin(RARE, frequent).any()
    fans, others = (factors[:-1][np.isin(frequent, kind)] for kind in (FOR_FANS, FOR_OTHERS))
    between = fans.mean(axis=0) - others.mean(axis=0)
    assert (fans @ between).min() > (others @ between).max()
