"""Each method must find what was planted for it."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from trees import planted as p
from trees.planted import DISLIKE, LIKE, LISTS, TREES, UNKNOWN, fit, interview, train_set_of, world

from reticent.data.shards import LocalShards
from reticent.data.train_set import SECONDS_PER_DAY
from reticent.errors import ReticentError
from reticent.interview.lists.config import ListConfig
from reticent.interview.lists.training import fit_list
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.training import fit_tree
from reticent.ranking.evidence import Evidence


@pytest.mark.parametrize(
    ("method", "item"),
    [
        ("treemulti", p.TASTE_ITEM),
        ("fmf", p.TASTE_ITEM),
        ("treemean", p.TASTE_ITEM),
        ("treesingle", p.GENDER_ITEM),
        ("mean", p.BEST_ITEM),
        ("variance", p.TASTE_ITEM),
        ("weight", p.GENDER_ITEM),
        ("popular", p.POPULAR_ITEM),
    ],
)
def test_the_first_question_is_the_planted_one_unless_it_may_not_be_asked(
    planted, fitted, method, item
):
    assert fitted(method).screen(Evidence(), None) == [item]
    barred = fit(train_set_of(planted), method, askable=np.arange(p.ITEMS) != item)
    assert item not in barred.arrays()["items"]


@pytest.mark.parametrize("method", ["treemulti", "fmf", "treemean", "variance", "popular"])
def test_one_telling_answer_turns_ratings_and_recommendations(fitted, method):
    model = fitted(method)
    for answer, theirs, rest in (
        (LIKE, p.FOR_FANS, p.FOR_OTHERS),
        (DISLIKE, p.FOR_OTHERS, p.FOR_FANS),
    ):
        belief = model.believe(Evidence({p.TASTE_ITEM: answer}))
        assert belief.ratings(theirs).min() > belief.ratings(rest).max() + 1
        # Three in ten rate such an item, and nearly nine in ten of them like it.
        assert belief.scores()[theirs].mean() == pytest.approx(0.26, abs=0.03)
        assert belief.scores()[rest].max() < 0.06


@pytest.mark.parametrize("method", TREES + LISTS)
def test_rare_items_are_alike_and_never_recommended(fitted, method):
    belief = fitted(method).believe(Evidence({p.TASTE_ITEM: LIKE}))
    assert np.ptp(belief.ratings(p.RARE)) == 0
    assert np.flatnonzero(np.isneginf(belief.scores())).tolist() == p.RARE.tolist()


@pytest.mark.parametrize(
    ("method", "loss"),
    [
        ("treemulti", "logistic"),
        ("treemulti", "squared"),
        ("treesingle", "squared"),
        ("weight", "logistic"),
    ],
)
@pytest.mark.parametrize("name", ["gender", "age", "region"])
@pytest.mark.slow
def test_exposure_is_informed_and_calibrated_on_new_users(planted, method, loss, name):
    model, new = fit(train_set_of(planted, [name]), method, loss=loss), world(900, seed=1)[0]
    attribute = new.attributes[name]
    users = np.flatnonzero(attribute.labelled)
    told = np.array([model.believe(interview(model, new, user)).exposure(name) for user in users])
    truth = attribute.values[users]
    if attribute.numeric:
        assert np.std(truth - told[:, 0]) < 0.9 * np.std(truth)
        assert np.std((truth - told[:, 0]) / told[:, 1]) == pytest.approx(1, abs=0.12)
    else:
        sure = told[:, 0] > 0.6
        assert sure.mean() > 0.2
        for group in (sure, ~sure):
            assert (truth[group] == 0).mean() == pytest.approx(told[group, 0].mean(), abs=0.12)


@pytest.mark.slow
def test_attributes_steer_treemulti_and_not_fmf(planted):
    telling = {"gender": p.GENDER_ITEM, "age": p.AGE_ITEM, "region": p.REGION_ITEM}
    askable = np.isin(np.arange(p.ITEMS), list(telling.values()))

    def asked(method, names):
        return fit(train_set_of(planted, names), method, askable=askable).arrays()["items"].tolist()

    assert asked("fmf", ["gender"]) == asked("fmf", []) == asked("treemulti", [])
    assert {name: asked("treemulti", [name])[0][0] for name in telling} == telling


@pytest.mark.parametrize("method", TREES)
@pytest.mark.slow
def test_a_price_keeps_a_tree_from_the_item_that_tells_the_secret(planted, method):
    gender = replace(planted.attributes["gender"], values=world()[1].astype(float))
    train_set = train_set_of(replace(planted, attributes={"gender": gender}))
    free, priced = (fit(train_set, method, protect=("gender",), penalty=price) for price in (0, 3))
    assert free.screen(Evidence(), None) == [p.TASTE_ITEM]
    assert p.TASTE_ITEM not in priced.arrays()["items"]
    assert free.believe(Evidence({p.TASTE_ITEM: LIKE})).exposure("gender")[1] > 0.9


@pytest.mark.parametrize("method", ["treesingle", "weight"])
def test_methods_that_aim_at_an_attribute_need_one(planted, method):
    with pytest.raises(ReticentError, match="--users"):
        fit(train_set_of(planted, []), method)


@pytest.mark.parametrize("method", ["treemulti", "fmf", "treemean", "popular"])
def test_implicit_data_is_learned_from_likes_alone(planted, method):
    model = fit(train_set_of(p.only_likes(planted)), method)
    assert p.TASTE_ITEM in model.arrays()["items"][:3]
    fan, other = (model.believe(Evidence({p.TASTE_ITEM: answer})) for answer in (LIKE, UNKNOWN))
    assert fan.scores()[p.FOR_FANS].min() > fan.scores()[p.FOR_OTHERS].max()
    assert other.scores()[p.FOR_OTHERS].min() > other.scores()[p.FOR_FANS].max()
    assert DISLIKE not in model.believe(Evidence()).answer_probabilities(
        model.screen(Evidence(), None)[0]
    )


@pytest.mark.parametrize("method", ["fmf", "treemean", "variance"])
def test_recent_ratings_outweigh_old_ones(planted, method):
    ratings = planted.ratings
    old = (ratings.users() % 3 > 0) & (ratings.items != p.TASTE_ITEM)
    values = np.where(old, 6 - ratings.values, ratings.values)
    data = replace(
        planted, ratings=replace(ratings, values=values, times=-9.0 * old * SECONDS_PER_DAY)
    )

    def preference(half_life):
        belief = fit(train_set_of(data, half_life=half_life), method).believe(
            Evidence({p.TASTE_ITEM: LIKE})
        )
        return belief.ratings(p.FOR_FANS).mean() - belief.ratings(p.FOR_OTHERS).mean()

    assert preference(None) < 0 < 0.3 < preference(1)


@pytest.mark.parametrize("method", TREES + LISTS)
@pytest.mark.slow
def test_neither_threads_nor_empty_shards_change_a_model(planted, fitted, method, monkeypatch):
    expected = fitted(method).arrays()
    monkeypatch.setenv("RETICENT_THREADS", "3")
    train_set = train_set_of(planted)
    pieces = train_set.shards.pieces
    padded = replace(train_set, shards=LocalShards([pieces[0].take(np.arange(0)), *pieces]))
    for name, array in fit(padded, method).arrays().items():
        assert np.array_equal(array, expected[name]), name


@pytest.mark.parametrize("method", TREES + LISTS)
@pytest.mark.parametrize("implicit", [False, True])
def test_with_nothing_to_ask_a_model_still_predicts(planted, method, implicit):
    data = (p.only_likes(planted) if implicit else planted).take_users(np.arange(20))
    model = fit(train_set_of(data), method, min_group=21)
    assert model.screen(Evidence(), None) == []
    assert_allclose(
        model.believe(Evidence()).ratings(np.array([0, -1])), data.ratings.values.mean(), 1e-5
    )


def test_a_config_bounds_what_is_fitted(planted):
    train_set = train_set_of(planted)
    tree = fit_tree(train_set, p.settings_for("fmf"), TreeConfig(max_splits=2, table_rank=3))
    assert np.count_nonzero(~tree.structure.is_leaf) == 2
    assert tree.like_profiles.shape[1] == 3
    assert (
        fit_list(train_set, p.settings_for("popular"), ListConfig(n_factors=4)).profiles.shape[1]
        == 4
    )
