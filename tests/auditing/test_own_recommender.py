import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import LinearSVC

import reticent
from reticent.reading.lists import read_top_lists


@pytest.fixture(scope="module")
def gender(data):
    return dict(zip(data.users, data.attributes["gender"].values, strict=True))


@pytest.fixture(scope="module")
def noise(data):
    return dict(zip(data.users, np.random.default_rng(10).normal(size=(600, 4)), strict=True))


def test_vectors_give_away_what_was_planted_in_them_and_nothing_else(data, gender, noise):
    vectors = {user: noise[user] + [3 * gender[user], 0, 0, 0] for user in data.users.ids[:500]}
    result = reticent.audit(data, user_vectors=vectors, attacks="straddlers", max_auc=0.7)
    assert result.vectors["gender"].attack.low > 0.9
    assert result.vectors["gender"].trials <= 500
    assert not result.vectors["age"].found
    assert [limit.broken for limit in result.limits] == [True, False]


def test_a_function_is_audited_by_its_lists(data, gender):
    def by_gender(user):
        return data.items.ids[int(gender[user]) :: 40]

    def same_for_all(user):
        return data.items.ids[:10]

    told, untold = (
        reticent.audit(data, recommendations=each, attacks="recommendations", attributes="gender")
        for each in (by_gender, same_for_all)
    )
    assert (told.verdict, told.recommendations["gender"].attack.value) == ("leak", 1)
    assert untold.verdict == "clear"


@pytest.mark.parametrize(
    "text",
    [
        "user,item\n1,a\n1,b\n2,c\n",
        "rank,item_id,user_id,score\n1,a,1,0.5\n2,b,1,-0.1\n1,c,2,0\n",
        "user,recommended,score\n1,a,0.5\n1,b,0.1\n2,c,0.3\n",
        "user,item1,item2\n1,a,b\n2,c,\n",
        "user,items\n1,a|b\n2,c\n",
        "user,items\n1,\"['a', 'b']\"\n2,['c']\n",
        "1,a\n1,b\n2,c\n",
    ],
)
def test_lists_are_read_as_teams_save_them(tmp_path, text):
    (tmp_path / "lists.csv").write_text(text)
    assert read_top_lists(tmp_path / "lists.csv") == {"1": ["a", "b"], "2": ["c"]}


def test_an_added_estimator_finds_what_the_others_miss(data, gender, noise):
    def hidden(user):
        *others, last = noise[user]
        return [*others, abs(last) * np.sign(np.prod(others)) * (2 * gender[user] - 1)]

    options = {"attacks": "vectors", "attributes": "gender"}
    options["user_vectors"] = {user: hidden(user) for user in data.users}
    products = make_pipeline(
        PolynomialFeatures(4, interaction_only=True), LogisticRegression(C=100)
    )
    assert reticent.audit(data, **options).vectors["gender"].attack.value < 0.65
    assert reticent.audit(data, attackers=products, **options).vectors["gender"].attack.value > 0.8


@pytest.mark.slow
def test_any_kind_of_classifier_attacks_histories(data):
    added = [LinearSVC(), GaussianNB(), ExtraTreesClassifier(10)]
    result = reticent.audit(data, attacks="attributes", attributes="gender", attackers=added)
    aucs = result.attributes["gender"].by_attacker
    assert aucs["LinearSVC 1 (added)"].value > 0.75
    assert min(aucs["GaussianNB 2 (added)"].low, aucs["ExtraTreesClassifier 3 (added)"].low) > 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": lambda user: ["1"]}, "recommendations="),
        ({"recommendations": lambda user: {}[user]}, "raised KeyError"),
        ({"recommendations": lambda user: None}, "list of ids"),
        ({"recommendations": lambda user: []}, "is empty"),
        ({"recommendations": lambda user: [("1", 0.9)]}, "items of the recommendations"),
        ({"recommendations": {"stranger": ["1"]}}, "users of the recommendations"),
        ({"user_vectors": np.ones((600, 2))}, "whose vectors"),
        ({"attackers": LinearRegression()}, "classifier"),
        ({"attackers": LinearSVC}, "classifier"),
        ({"attackers": LinearSVC(C=-1), "attacks": "attributes"}, "LinearSVC failed"),
    ],
)
def test_bad_inputs_are_refused_with_a_cure(data, arguments, message):
    with pytest.raises(reticent.ReticentError, match=message):
        reticent.audit(data, **arguments)
