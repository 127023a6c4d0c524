from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.auditing.attacks import attributes
from reticent.auditing.attacks.attributes import AttributeAttack, attribute_leak
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.metrics.release import Release


def from_dense(dense):
    return Ratings.from_triples(*np.nonzero(dense), dense[dense > 0], dense.shape)


def dense_of(data):
    return data.ratings.matrix(data.ratings.values).toarray()


def test_a_planted_attribute_is_found_with_its_items(data, audited):
    inference = audited.attributes["gender"]
    assert inference.auc > 0.8
    assert inference.outcome.found
    assert inference.outcome.control.value < 0.58
    assert inference.by_ratings[1].value < inference.by_ratings[20].value
    genres = data.item_columns["genre"]
    assert {
        genres[data.items.row(item.item)]
        for item in inference.telling_items
        if item.points_to == "F"
    } == {"romance"}


def test_shuffled_labels_give_nothing(data):
    gender = data.attributes["gender"]
    shuffled = replace(gender, values=np.random.default_rng(10).permutation(gender.values))
    inference = reticent.audit(
        replace(data, attributes={"gender": shuffled}), attacks="attributes"
    ).attributes["gender"]
    assert not inference.outcome.found
    assert inference.telling_items == ()


def test_adding_the_other_groups_items_fools_only_the_clean_attacker(data):
    gender, dense = data.attributes["gender"], dense_of(data)
    male = gender.values == 1
    leaning = np.argsort((dense[male] > 0).mean(axis=0) - (dense[~male] > 0).mean(axis=0))
    for group, typical_of_others in (male, leaning[:6]), (~male, leaning[-6:]):
        cells = np.ix_(group, typical_of_others)
        dense[cells] = np.where(dense[cells] > 0, dense[cells], 4)
    leak = AttributeAttack(Release.in_place(data, from_dense(dense)), gender).predict()
    assert leak.auc.value > 0.95
    assert leak.by_attacker["linear, trained on clean data (items alone)"].value < 0.8


def test_a_signature_that_no_line_separates_is_caught(data):
    secret = Attribute("secret", np.arange(600.0) % 2, ("a", "b"))
    dense = dense_of(data)
    coin = np.random.default_rng(10).integers(2, size=600)
    dense[:, 0], dense[:, 1] = 1 + 4 * coin, 1 + 4 * (coin ^ np.arange(600) % 2)
    release = Release.in_place(data, from_dense(dense))
    leak = AttributeAttack(release, secret).predict()
    assert leak.by_attacker["linear (ratings)"].value < 0.6
    assert leak.auc.value > 0.9


@pytest.mark.slow
def test_the_order_of_records_changes_nothing(data):
    order = np.random.default_rng(10).permutation(600)
    releases = Release.in_place(data), Release(data, data.ratings.take_users(order), order)
    first, second = (attribute_leak(r, data.attributes["age"]) for r in releases)
    assert first == second


@pytest.mark.parametrize("values", [np.zeros(600), np.full(600, np.nan)])
def test_an_attribute_without_two_classes_has_no_figure(data, values):
    plan = Attribute("plan", values, ("free", "paid"))
    assert attribute_leak(Release.in_place(data), plan) is None


def test_large_data_is_sampled(data, monkeypatch):
    monkeypatch.setattr(attributes, "MOST_USERS", 200)
    attack = AttributeAttack(Release.in_place(data), data.attributes["gender"])
    leak = attack.predict()
    assert (len(attack.users), attack.candidates) == (200, 600)
    assert np.isfinite(attack.confidence(leak)).sum() == 200
