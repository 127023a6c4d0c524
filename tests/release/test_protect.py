from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.data.attribute import Attribute
from reticent.data.draws import user_keys
from reticent.data.generated import demo_data
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT, Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import LimitError
from reticent.metrics.release import Release
from reticent.metrics.usefulness import held_out, usefulness_kept
from reticent.straddlers.bridges import find_straddlers
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.probing import probe

DATA = demo_data(users=400, seed=10)
BARE = replace(DATA, attributes={})


def cells(data, key=None):
    users = [key[user] for user in data.users] if key else data.users
    rows = zip(data.ratings.users(), data.ratings.items, data.ratings.values, strict=True)
    return {(users[user], data.items[item]): value for user, item, value in rows}


def audited_share(result, source, seed):
    audit = reticent.audit(
        result.data, source=source, key=result.key, attacks="reidentification", seed=seed
    )
    return audit.unique.unique.attack


@pytest.fixture(scope="module")
def default():
    return reticent.protect(replace(DATA, attributes={"gender": DATA.attributes["gender"]}), seed=1)


def test_by_default_an_audit_finds_at_most_one_user_in_ten(default):
    assert default.unique.before.value > 0.9
    assert 0.04 < default.unique.after.value < default.unique.after.high <= 0.1
    assert audited_share(default, BARE, seed=7).value <= 0.1


def test_the_default_copy_holds_likes_alone_and_still_beats_popularity(default):
    source = cells(DATA)
    assert all(source[cell] > 3 for cell in cells(default.data, default.key))
    assert default.data.scale.implicit
    assert default.usefulness.ndcg.release.low > default.usefulness.ndcg.baseline.value
    assert default.usefulness.rmse is None


def test_the_copy_says_what_it_keeps_and_still_gives_away(default):
    after = cells(default.data, default.key)
    assert (default.ratings.before, default.ratings.after) == (len(DATA.ratings), len(after))
    assert default.items.after == len({item for _, item in after})
    assert default.users.after == len({user for user, _ in after})
    assert not default.data.attributes
    assert default.data.ratings.times is None
    assert any(sentence.startswith("gender can be inferred") for sentence in default.remaining)


def test_a_loose_limit_keeps_likes_apart_from_dislikes():
    result = reticent.protect(BARE, max_unique=0.7, seed=1)
    before = cells(BARE)
    after = cells(result.data, result.key)
    assert all((value > 3) == (before[cell] > 3) for cell, value in after.items())
    assert len(set(after.values())) == 2
    assert result.altered == sum(value != before[cell] for cell, value in after.items())


def test_remove_only_changes_no_value():
    result = reticent.protect(BARE, remove_only=True, seed=1)
    assert result.unique.after.high <= 0.1
    assert cells(result.data, result.key).items() < cells(BARE).items()


def test_a_log_without_ratings_meets_the_limit_too():
    clicks = replace(BARE.ratings, values=np.ones(len(BARE.ratings), np.float32))
    result = reticent.protect(replace(BARE, ratings=clicks, scale=IMPLICIT), seed=1)
    assert result.unique.after.high <= 0.1 < result.unique.before.value
    assert result.altered == 0


def test_usefulness_learns_nothing_from_the_ratings_that_it_holds_out():
    known = DATA.ratings.keep(~held_out(user_keys(DATA.users), DATA.ratings, seed=0))
    assert len(known) == pytest.approx(0.8 * len(DATA.ratings), rel=0.02)
    assert usefulness_kept(Release.in_place(DATA, known), seed=0).rmse.ratio.value == 1


def test_ids_are_new_and_in_no_order(default):
    assert not set(default.key) & set(DATA.users)
    rows = [int(default.key[user]) for user in default.data.users]
    assert abs(np.corrcoef(rows, np.arange(len(rows)))[0, 1]) < 0.2


@pytest.mark.slow
def test_a_seed_repeats_on_any_threads_and_no_seed_does_not(default, monkeypatch):
    monkeypatch.setenv("RETICENT_THREADS", "3")
    assert cells(reticent.protect(BARE, seed=1).data) == cells(default.data)
    first, second = (reticent.protect(BARE, max_unique=1) for _ in range(2))
    assert not first.key.keys() & second.key.keys()


def test_with_no_limit_only_the_small_bridge_goes():
    result = reticent.protect(BARE, max_unique=1, keep_ids=True)
    gone = cells(BARE).keys() - cells(result.data).keys()
    assert {user for user, _ in gone} == {"1", "2", "3"}
    assert {BARE.item_columns["domain"][BARE.items.row(item)] for _, item in gone} == {"books"}
    assert (result.straddlers.before, result.straddlers.after) == (3, 0)
    assert not find_straddlers(Crossings(result.data)).bridges
    whole = reticent.protect(BARE, max_unique=1, keep_ids=True, min_crowd=3)
    assert cells(whole.data) == cells(BARE)


def test_users_who_share_no_item_cannot_meet_the_limit():
    users = np.arange(300) // 3
    alone = Ratings.from_triples(users, np.arange(300), np.full(300, 4), BARE.ratings.shape)
    with pytest.raises(LimitError, match=r"--max-unique 0\.1 can't be met.*reticent synthesize"):
        reticent.protect(replace(BARE, ratings=alone))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hide": ["gender"]}, "reticent synthesize"),
        ({"max_auc": 0.6}, "reticent synthesize"),
        ({"max_unique": 5}, "a share from 0 to 1"),
        ({"max_unique": 0}, "above 0, or 1 for no limit"),
        ({"max_unique": None}, "above 0, or 1 for no limit"),
        ({"times": "week"}, "'drop', 'year', 'month', 'day'"),
        ({"seed": "secret"}, "whole number"),
        ({"domain_column": "aisle"}, "no column 'aisle'"),
    ],
)
def test_bad_arguments_name_the_cure(arguments, message):
    with pytest.raises(reticent.ReticentError, match=message):
        reticent.protect(DATA, **arguments)


@pytest.mark.slow
def test_merged_shops_meets_the_default_and_has_no_bridge_left(real_data):
    result = reticent.protect(reticent.read(real_data / "merged-shops" / "ratings.csv"))
    crossings = Crossings(result.data)
    assert result.unique.after.high <= 0.1
    assert result.straddlers.before == 4
    assert not find_straddlers(crossings).straddlers
    assert not probe(crossings).leads


def odd_data(kind):
    rng = np.random.default_rng(0)
    users, items = np.nonzero(rng.random((40, 12)) < 0.5)
    values = rng.uniform(-10, 10, len(users)).round(2)
    if kind == "no likes":
        values = -abs(values)
    if kind == "one item":
        users, items, values = np.arange(40), np.zeros(40, int), values[:40]
    ratings = Ratings.from_triples(users, items, values, (40, items.max() + 1))
    names = Vocabulary(map(str, range(ratings.n_items)))
    return replace(
        BARE.take_users(np.arange(40)),
        items=names,
        titles=names.ids,
        item_columns={},
        ratings=ratings,
        scale=Scale(-10, 10, 0),
        attributes={"side": Attribute("side", np.arange(40) % 2.0, ("left", "right"))},
    )


@pytest.mark.parametrize("kind", ["continuous", "no likes", "one item"])
@pytest.mark.slow
def test_odd_data_meets_a_limit_with_no_rating_added(kind):
    data = odd_data(kind)
    result = reticent.protect(data, max_unique=0.4, seed=1)
    assert result.unique.after.high <= 0.4
    assert set() < cells(result.data, result.key).keys() <= cells(data).keys()
