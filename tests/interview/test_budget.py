"""A protected interview keeps a planted secret from an attacker who is retrained on it."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from interview.people import interview
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from trees import planted as p
from trees.planted import world

import reticent
from reticent import ReticentError
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.errors import LimitError


@pytest.fixture(scope="module")
def strangers():
    data = world(1200, seed=1)[0]
    labelled = np.all([attribute.labelled for attribute in data.attributes.values()], axis=0)
    return data.take_users(np.flatnonzero(labelled))


def outsider_auc(model, data, secret):
    """Learn from the transcripts of one half of the users, and guess the other."""
    start = model.start()  # which works its first question out once
    model = SimpleNamespace(start=lambda: start)
    answers = [interview(model, data, user).answers for user in range(len(data.users))]
    features = DictVectorizer(sparse=False).fit_transform(answers)
    attacker = LogisticRegression().fit(features[::2], secret[::2])
    return roc_auc_score(secret[1::2], attacker.decision_function(features[1::2]))


def only_asking(trained, *rows, **settings):
    """With no other items to ask about, an interview that has no budget asks the telling ones."""
    return trained(available=tuple(map(str, (*rows, *p.FOR_FANS[:3]))), questions=4, **settings)


@pytest.mark.parametrize("method", ["mixture", "treemulti"])
def test_a_budget_keeps_the_secret_and_the_useful_question(trained, strangers, method):
    gender, rows = strangers.attributes["gender"].values, (p.TASTE_ITEM, p.GENDER_ITEM)
    plain = trained(method=method, available=tuple(map(str, rows)))
    discreet = only_asking(trained, *rows, method=method, protect=("gender",))
    assert outsider_auc(plain, strangers, gender) > 0.7
    assert outsider_auc(discreet, strangers, gender) < 0.58
    asked = interview(discreet, strangers, 0).answers
    assert str(p.TASTE_ITEM) in asked
    assert str(p.GENDER_ITEM) not in asked


@pytest.mark.slow
def test_the_opening_offers_only_what_fits_the_budget(planted):
    """Women favour the one shelf. The other two part the fans from the rest."""
    shelves = np.array(["other"] * p.ITEMS, object)
    shelves[p.FOR_FANS], shelves[p.FOR_OTHERS], shelves[p.RARE] = "fans", "others", "hers"
    shelves[[p.FOR_FANS[-1], p.FOR_OTHERS[-1]]] = "other"
    ratings, women = planted.ratings, np.flatnonzero(planted.attributes["gender"].values == 0)
    kept = ratings.keep(~np.isin(ratings.items, p.RARE))
    users, items = np.repeat(women, 4), np.tile(p.RARE, len(women))
    triples = (
        np.r_[kept.users(), users],
        np.r_[kept.items, items],
        np.r_[kept.values, 5 + 0 * items],
    )
    data = replace(
        planted,
        ratings=Ratings.from_triples(*triples, ratings.shape),
        item_columns={"category": list(shelves)},
    )
    strict, loose = (
        reticent.train(data, protect=["gender"], max_auc=b, questions=2) for b in (0.68, 1)
    )
    assert set(loose.categories) == {"fans", "others", "hers", "other"}
    assert loose.search(str(p.RARE[0]))
    assert strict.categories
    assert "hers" not in strict.categories
    assert strict.search(str(p.RARE[0])) == []
    for opening in {"categories": ["hers"]}, {"favourites": ["7"]}:
        with pytest.raises(ReticentError, match="too much about gender"):
            strict.start(**opening)
        assert strict.resume(loose.start(**opening).to_json()).questions == strict.start().questions


@pytest.mark.slow
def test_the_models_own_guess_is_within_the_budget(trained, strangers):
    model = trained(protect=("gender",), questions=6)
    users = range(len(strangers.users))
    guesses = [
        interview(model, strangers, u).exposure()["gender"].probabilities["M"] for u in users
    ]
    assert roc_auc_score(strangers.attributes["gender"].values, guesses) < 0.57


@pytest.mark.slow
def test_a_class_and_a_number_at_once(trained, strangers):
    rows = p.TASTE_ITEM, p.GENDER_ITEM, p.AGE_ITEM
    model = only_asking(trained, *rows, protect=("gender", "age"))
    age = strangers.attributes["age"].values
    assert outsider_auc(model, strangers, strangers.attributes["gender"].values) < 0.58
    assert outsider_auc(model, strangers, age > np.median(age)) < 0.58


def test_a_budget_that_every_question_breaks_is_refused(planted):
    fans = Attribute("fan", world()[1].astype(float), ("no", "yes"))
    data = replace(planted, attributes={"fan": fans})
    with pytest.raises(LimitError, match="Even with the least telling questions"):
        reticent.train(data, protect=["fan"], available=list(map(str, p.FOR_FANS)))


@pytest.mark.slow
def test_a_sensitive_item_is_never_asked_and_having_it_is_measured(planted):
    ratings = planted.ratings
    user, item = ratings.users(), ratings.items
    kept = (item != p.TASTE_ITEM) | world()[1][user]
    shape = ratings.n_users, ratings.n_items
    shelves = ["health" if row == p.TASTE_ITEM else "other" for row in range(p.ITEMS)]
    shop = replace(
        planted,
        ratings=Ratings.from_triples(user[kept], item[kept], ratings.values[kept], shape),
        attributes={},
        item_columns={"shelf": shelves},
    )
    assert reticent.train(shop).start().questions == [str(p.TASTE_ITEM)]
    model = reticent.train(shop, sensitive=["shelf=health"], questions=60)
    assert str(p.TASTE_ITEM) not in interview(model, shop, 0).answers
    fan, other = (
        model.start().answer(dict.fromkeys(map(str, rows), "like")).exposure()["sensitive"]
        for rows in (p.FOR_FANS, p.FOR_OTHERS)
    )
    assert fan.probabilities["yes"] > 0.8 > 0.2 > other.probabilities["yes"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"protect": ["income"]}, "gender"),
        ({"protect": ["gender"], "method": "popular"}, "can't protect"),
        ({"protect": ["gender"], "max_auc": 0.4}, "max.auc"),
    ],
)
def test_what_cannot_be_protected_says_why(planted, settings, message):
    with pytest.raises(ReticentError, match=message):
        reticent.train(planted, **settings)
