from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

from reticent.data.attribute import Attribute
from reticent.data.generated import demo_data
from reticent.data.scale import IMPLICIT
from reticent.metrics.importance import Importance
from reticent.release.parity import Parity
from reticent.release.values import match_values

DATA = demo_data(users=1500, seed=10)
GENDER, AGE = DATA.attributes["gender"], DATA.attributes["age"]
OLDER = np.median(AGE.values) < AGE.values


def parity_of(*attributes, ratings=DATA.ratings, scale=DATA.scale, match_means=False):
    return Parity(ratings, scale, attributes, np.random.default_rng(0), match_means=match_means)


def thinned(*attributes, strength=1.0):
    return DATA.ratings.keep(parity_of(*attributes).kept(strength))


def leak(ratings, labels, among=slice(None)):
    rows, labels = normalize(ratings.matrix())[among], labels[among]
    guesses = cross_val_predict(LogisticRegression(C=3), rows, labels, method="decision_function")
    return 0.5 + abs(roc_auc_score(labels, guesses) - 0.5)


def test_the_leak_falls_and_the_edits_grow_with_the_strength():
    parity = parity_of(GENDER)
    releases = [DATA.ratings.keep(parity.kept(strength)) for strength in (0, 0.5, 1)]
    none, half, full = (leak(release, GENDER.values) for release in releases)
    assert none > 0.8 > half > full + 0.08
    assert full < 0.58
    assert 0.99 * len(DATA.ratings) < len(releases[0]) > len(releases[1]) > len(releases[2])


def test_a_number_and_a_class_are_hidden_together():
    assert leak(thinned(GENDER), OLDER) > 0.75
    release = thinned(GENDER, AGE)
    assert leak(release, OLDER) < 0.6
    assert leak(release, GENDER.values) < 0.6


def test_each_of_many_classes_is_hidden():
    cohort = Attribute("cohort", 2 * GENDER.values + OLDER, tuple("abcd"))
    release = thinned(cohort)
    for label in range(4):
        assert leak(DATA.ratings, cohort.values == label) > 0.75
        assert leak(release, cohort.values == label) < 0.63


def test_users_without_a_label_are_protected_too():
    unlabelled = np.arange(1500) % 2 == 0
    release = thinned(replace(GENDER, values=np.where(unlabelled, np.nan, GENDER.values)))
    assert leak(release, GENDER.values, ~unlabelled) < 0.6
    assert leak(release, GENDER.values, unlabelled) < leak(DATA.ratings, GENDER.values) - 0.1


def test_a_label_that_the_ratings_do_not_tell_costs_little():
    coin = replace(GENDER, values=np.random.default_rng(0).permutation(GENDER.values))
    assert len(thinned(coin)) > 0.92 * len(DATA.ratings) > len(thinned(GENDER))


def test_the_length_of_a_history_stops_telling():
    lots = np.random.default_rng(0).random(len(DATA.ratings))
    coin = replace(GENDER, values=(np.arange(1500) % 2).astype(float))
    ratings = DATA.ratings.keep((coin.values[DATA.ratings.users()] == 1) | (lots < 0.6))
    ratings = replace(ratings, values=np.ones_like(ratings.values))
    release = ratings.keep(parity_of(coin, ratings=ratings, scale=IMPLICIT).kept(1))
    assert roc_auc_score(coin.values, ratings.per_user()) > 0.7
    assert roc_auc_score(coin.values, release.per_user()) == pytest.approx(0.5, abs=0.05)


def opinion_gap(ratings):
    """How much more women like romances than men do, in stars."""
    romance = (np.array(DATA.item_columns["genre"]) == "romance")[ratings.items]
    female = GENDER.values[ratings.users()] == 0
    return ratings.values[romance & female].mean() - ratings.values[romance & ~female].mean()


def test_opinions_are_evened_out_on_the_scale_or_by_removal_alone():
    parity = parity_of(GENDER)
    kept = parity.kept(1)
    before = DATA.ratings.keep(kept)
    after = match_values(
        DATA.ratings, kept, DATA.scale, parity.contrasts, 1, np.random.default_rng(0)
    )
    removed = DATA.ratings.keep(parity_of(GENDER, match_means=True).kept(1))
    assert opinion_gap(before) > 0.25
    assert abs(opinion_gap(after)) < 0.12
    assert abs(opinion_gap(removed)) < 0.15
    assert set(after.values) <= set(DATA.scale.levels)


def test_ratings_in_a_genre_that_the_user_likes_matter_more():
    ratings = DATA.ratings
    importance = Importance(ratings, DATA.scale, np.random.default_rng(0)).given(
        ratings, np.ones(len(ratings), bool)
    )
    assert importance[ratings.values == 5].mean() > importance[ratings.values <= 2].mean() + 0.2
