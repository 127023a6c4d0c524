from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.data.attribute import Attribute
from reticent.data.draws import user_keys
from reticent.data.generated import demo_data
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import LimitError
from reticent.metrics.release import Release
from reticent.metrics.usefulness import held_out, usefulness_kept
from reticent.release import anonymising
from reticent.release.generalisation import Generalisation
from reticent.straddlers.bridges import find_straddlers
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.probing import probe

FULL_DATA = demo_data(users=400, seed=10)
GENDER = FULL_DATA.attributes["gender"]
DATA = replace(FULL_DATA, attributes={"gender": GENDER})
BARE = replace(DATA, attributes={})


def cells(data, key=None):
    users = [key[user] for user in data.users] if key else data.users
    rows = zip(data.ratings.users(), data.ratings.items, data.ratings.values, strict=True)
    return {(users[user], data.items[item]): value for user, item, value in rows}


@pytest.fixture(scope="module")
def hidden():
    return reticent.protect(FULL_DATA, max_unique=0.25, seed=1)


def test_the_counts_are_those_of_the_release_and_nothing_is_invented(hidden):
    before, after = cells(FULL_DATA), cells(hidden.data, hidden.key)
    assert after.keys() < before.keys()
    assert (hidden.ratings.before, hidden.ratings.after) == (len(before), len(after))
    assert 0 < hidden.altered == sum(value != before[cell] for cell, value in after.items())
    assert not hidden.data.attributes
    assert hidden.data.ratings.times is None


def test_usefulness_learns_nothing_from_the_ratings_that_it_holds_out():
    known = DATA.ratings.keep(~held_out(user_keys(DATA.users), DATA.ratings, seed=0))
    assert len(known) == pytest.approx(0.8 * len(DATA.ratings), rel=0.02)
    assert usefulness_kept(Release.in_place(DATA, known), seed=0).rmse.ratio.value == 1


def test_ids_are_new_and_in_no_order(hidden):
    assert not set(hidden.key) & set(FULL_DATA.users)
    rows = [int(hidden.key[user]) for user in hidden.data.users]
    assert abs(np.corrcoef(rows, np.arange(len(rows)))[0, 1]) < 0.2


def test_a_seed_repeats_on_any_threads_and_no_seed_does_not(hidden, monkeypatch):
    monkeypatch.setenv("RETICENT_THREADS", "1")
    assert cells(reticent.protect(DATA, max_unique=0.25, seed=1).data) == cells(hidden.data)
    assert not reticent.protect(BARE).key.keys() & reticent.protect(BARE).key.keys()


def test_with_nothing_to_hide_only_the_small_bridge_goes():
    result = reticent.protect(BARE, keep_ids=True)
    gone = cells(BARE).keys() - cells(result.data).keys()
    assert {user for user, _ in gone} == {"1", "2", "3"}
    assert {BARE.item_columns["domain"][BARE.items.row(item)] for _, item in gone} == {"books"}
    assert (result.straddlers.before, result.straddlers.after) == (3, 0)
    assert not find_straddlers(Crossings(result.data)).bridges
    assert cells(reticent.protect(BARE, keep_ids=True, min_crowd=3).data) == cells(BARE)


@pytest.mark.parametrize("remove_only", [False, True])
def test_max_unique_holds_in_an_independent_audit(remove_only):
    result = reticent.protect(BARE, max_unique=0.25, remove_only=remove_only, seed=1)
    audit = reticent.audit(
        result.data,
        source=BARE,
        key=result.key,
        attacks="reidentification",
        max_unique=0.25,
        seed=7,
    )
    assert result.unique.before.value > 0.9
    assert audit.passed
    assert (result.altered == 0) == remove_only


@pytest.mark.parametrize("keep_ids", [False, True])
def test_histories_are_split_under_new_ids_and_capped_under_kept_ones(keep_ids, monkeypatch):
    monkeypatch.setattr(anonymising, "HIERARCHY", [Generalisation(rare=0, longest=4)])
    result = reticent.protect(BARE, max_unique=0.6, min_crowd=2, keep_ids=keep_ids, seed=1)
    released = cells(result.data, result.key)
    assert result.data.ratings.per_user().max() == 4
    assert released.items() <= cells(BARE).items()
    assert len(released) == pytest.approx(4 * 400 if keep_ids else len(BARE.ratings), abs=24)


def test_users_who_share_no_item_cannot_meet_max_unique():
    users = np.arange(300) // 3
    alone = Ratings.from_triples(users, np.arange(300), np.full(300, 4), BARE.ratings.shape)
    with pytest.raises(LimitError, match=r"--max-unique 0\.5 can't be met"):
        reticent.protect(replace(BARE, ratings=alone), max_unique=0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hide": ["gender"]}, "reticent synthesize"),
        ({"max_auc": 0.6}, "reticent synthesize"),
        ({"max_unique": 5}, "a share from 0 to 1"),
        ({"times": "week"}, "'drop', 'year', 'month', 'day'"),
        ({"seed": "secret"}, "whole number"),
        ({"domain_column": "aisle"}, "no column 'aisle'"),
    ],
)
def test_bad_arguments_name_the_cure(arguments, message):
    rare = Attribute("rare", (np.arange(400) < 5).astype(float), ("no", "yes"))
    with pytest.raises(reticent.ReticentError, match=message):
        reticent.protect(replace(DATA, attributes={**DATA.attributes, "rare": rare}), **arguments)


def test_merged_shops_has_no_bridge_left(real_data):
    result = reticent.protect(reticent.read(real_data / "merged-shops" / "ratings.csv"))
    crossings = Crossings(result.data)
    assert result.straddlers.before == 4
    assert len(crossings.domains.names) == 2
    assert not find_straddlers(crossings).straddlers
    assert not probe(crossings).leads


def odd_data(kind):
    rng = np.random.default_rng(0)
    users, items = np.nonzero(rng.random((40, 12)) < 0.5)
    values, scale = rng.uniform(-10, 10, len(users)).round(2), Scale(-10, 10, 0)
    if kind == "no shared item":
        items = np.arange(len(users))
    if kind == "one item":
        users, items, values = np.arange(40), np.zeros(40, int), values[:40]
    ratings = Ratings.from_triples(users, items, values, (40, items.max() + 1))
    names = Vocabulary(map(str, range(ratings.n_items)))
    side = Attribute("side", np.arange(40) % 2.0, ("left", "right"))
    return replace(
        BARE.take_users(np.arange(40)),
        items=names,
        titles=names.ids,
        item_columns={},
        ratings=ratings,
        scale=scale,
        attributes={"side": side},
    )


@pytest.mark.parametrize("kind", ["continuous", "no shared item", "one item"])
def test_odd_data_gives_a_release_of_values_that_occur_in_it(kind):
    data = odd_data(kind)
    released = reticent.protect(data, seed=1).data.ratings
    assert len(released) > len(data.ratings) / 2
    assert set(released.values) <= set(data.ratings.values)
