from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.metrics.release import Release


@pytest.fixture(scope="module")
def renumbered(data):
    """The same ratings under the ids 1, 2, 3 in a new order, and the key to them."""
    order = np.random.default_rng(10).permutation(len(data.users))
    shuffled = data.take_users(order)
    key = dict(zip(data.users, shuffled.users, strict=True))
    return replace(shuffled, users=data.users, attributes={}, item_columns={}), key


def test_a_key_undoes_new_ids(data, renumbered):
    release, key = renumbered
    result = reticent.audit(release, source=data, key=key, attacks=["straddlers"])
    assert result.notes == (
        "The release holds the same ratings as its source. It hides none of them.",
    )
    assert result.usefulness.ndcg.ratio.value == 1
    assert {key[straddler.user] for straddler in result.straddlers} == {"1", "2", "3"}
    assert {straddler.domains for straddler in result.straddlers} == {("books", "films")}
    assert result.risks.columns["straddler_crowd"][:4] == pytest.approx(
        [3, 3, 3, np.nan], nan_ok=True
    )


def test_new_ids_that_equal_old_ones_are_not_taken_for_safety(data, renumbered):
    with pytest.raises(ReticentError, match=r"different people.*--key"):
        Release.matched(renumbered[0], data)


@pytest.mark.parametrize(("part", "cure"), [("users", "--key"), ("items", "same item ids")])
def test_ids_that_match_nothing_are_refused(data, part, cure):
    foreign = Vocabulary(f"x{name}" for name in getattr(data, part))
    with pytest.raises(ReticentError, match=cure):
        Release.matched(replace(data, **{part: foreign}), data)


def test_items_are_matched_by_id_and_new_ones_are_kept(data):
    names = [*data.items.ids[1:], "new"]
    source = replace(data, items=Vocabulary(["old", *names[:-1]]))
    ratings = data.ratings
    moved = ratings.from_triples(
        ratings.users(), (ratings.items - 1) % len(names), ratings.values, ratings.shape
    )
    release = Release.matched(replace(data, items=Vocabulary(names), ratings=moved), source)
    raters = ratings.per_item()
    assert release.ratings.per_item().tolist() == [0, *raters[1:], raters[0]]
    assert not release.unchanged


def test_kept_ids_and_missing_users_are_noted(data):
    notes = reticent.audit(data.take_users(np.arange(500)), source=data, attacks="trackers").notes
    assert "keeps the source's user ids" in notes[0]
    assert notes[1] == "100 of the source's users are not in the release."
    assert "may be flattered" in notes[2]
