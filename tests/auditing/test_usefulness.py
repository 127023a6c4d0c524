from dataclasses import replace

import numpy as np

from reticent.data.scale import IMPLICIT
from reticent.metrics.release import Release
from reticent.metrics.usefulness import usefulness_kept


def test_a_shuffled_copy_keeps_everything(data):
    order = np.random.default_rng(10).permutation(600)
    kept = usefulness_kept(Release(data, data.ratings.take_users(order), order))
    assert (kept.ndcg.ratio.value, kept.rmse.ratio.value) == (1, 1)
    assert kept.ndcg.source.low > kept.ndcg.baseline.high
    assert kept.rmse.source.high < kept.rmse.baseline.low


def test_scrambled_values_cost_accuracy_but_not_ranking(data):
    values = np.random.default_rng(10).permutation(data.ratings.values)
    kept = usefulness_kept(Release.in_place(data, replace(data.ratings, values=values)))
    assert kept.ndcg.ratio.value == 1
    assert kept.rmse.ratio.low > 1.1


def test_dropping_ratings_costs_ranking(data):
    few = data.ratings.keep(np.random.default_rng(10).random(len(data.ratings)) < 0.2)
    assert usefulness_kept(Release.in_place(data, few)).ndcg.ratio.high < 0.9


def test_users_left_out_of_a_release_count_against_it(data):
    half = np.arange(300)
    assert usefulness_kept(Release(data, data.ratings.take_users(half), half)).ndcg.ratio.high < 0.9


def test_clicks_have_no_rmse(data):
    clicks = replace(data.ratings, values=np.ones(len(data.ratings), np.float32))
    kept = usefulness_kept(Release.in_place(replace(data, ratings=clicks, scale=IMPLICIT)))
    assert kept.rmse is None
    assert kept.ndcg.ratio.value == 1


def test_one_rating_each_leaves_nothing_to_score(data):
    firsts = np.isin(np.arange(len(data.ratings)), data.ratings.indptr)
    kept = usefulness_kept(Release.in_place(replace(data, ratings=data.ratings.keep(firsts))))
    assert (kept.ndcg, kept.rmse, kept.users) == (None, None, 0)
