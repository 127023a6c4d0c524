"""Trees and lists must use favourites, categories and dislikes of items that they never ask."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from trees import planted as p
from trees.planted import DISLIKE, fit, train_set_of, world

from reticent.ranking.evidence import Evidence

METHODS = ["treemulti", "popular"]
FAVOURITE = int(p.FOR_FANS[0])
# The first category is what fans like, and the second holds the items that rank worst.
CATEGORIES = np.column_stack(
    [np.isin(np.arange(p.ITEMS), items) for items in (p.FOR_FANS, p.FOR_OTHERS)]
)


@pytest.fixture(scope="module")
def model(planted):
    """Fans are the men and ten years older. Only the popular item may be asked."""
    fan = world()[1].astype(float)
    gender, age = planted.attributes["gender"], planted.attributes["age"]
    attributes = {"gender": replace(gender, values=fan), "age": replace(age, values=35 + 10 * fan)}
    train_set = train_set_of(replace(planted, attributes=attributes))
    schema = replace(train_set.schema, categories=sp.csr_array(CATEGORIES.astype(np.float32)))
    askable = np.arange(p.ITEMS) == p.POPULAR_ITEM
    return cache(
        lambda method, **more: fit(replace(train_set, schema=schema), method, askable, **more)
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_favourite_raises_what_its_likers_like(model, method):
    scores = model(method).believe(Evidence(favourites=(FAVOURITE,))).scores()
    assert scores[p.FOR_FANS[1:]].min() > scores[p.FOR_OTHERS].max()
    assert scores.max() <= 1


@pytest.mark.parametrize("method", METHODS)
def test_a_dislike_lowers_what_is_rated_alike_and_raises_nothing(model, method):
    before, after = (
        model(method).believe(Evidence(e)).scores() for e in ({}, {FAVOURITE: DISLIKE})
    )
    lowered = np.flatnonzero(after != before)
    assert len(lowered)
    assert set(lowered) <= {p.TASTE_ITEM, *p.FOR_FANS}
    assert (after[lowered] < 0.8 * before[lowered]).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_picked_category_holds_most_of_the_top_ten(model, method):
    def share(evidence):
        best = np.argsort(-model(method).believe(evidence).scores())[:10]
        return np.isin(best, p.FOR_OTHERS).sum()

    assert share(Evidence()) < 7 <= share(Evidence(categories=(1,)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("opening", [{"favourites": (FAVOURITE,)}, {"categories": (0,)}])
def test_exposure_shows_what_the_opening_tells(model, method, opening):
    belief = model(method).believe(Evidence(**opening))
    assert belief.exposure("gender")[1] > 0.8
    assert belief.exposure("age")[0] == pytest.approx(45, abs=2)


def test_a_favourite_that_a_tree_would_ask_counts_as_a_like(fitted):
    tree = fitted("treemulti")
    named, liked = Evidence(favourites=(p.TASTE_ITEM,)), Evidence({p.TASTE_ITEM: p.LIKE})
    assert tree.screen(named, None) == tree.screen(liked, None) != [p.TASTE_ITEM]


def test_nothing_is_kept_that_too_few_users_are_behind(model):
    # About 200 users like one of these items, and about 55 like two.
    arrays = model("popular", min_group=300).arrays()
    rows = np.flatnonzero(np.isin(arrays["sources"], p.FOR_FANS))
    assert len(rows) == len(p.FOR_FANS)
    assert not any(arrays[name][rows].any() for name in ("rises", "similarities", "shifts"))
