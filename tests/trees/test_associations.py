"""Trees and lists must tell what favourites and categories give away."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from trees import planted as p
from trees.planted import fit, train_set_of, world

from reticent.ranking.evidence import Evidence

METHODS = ["treemulti", "popular"]
FAVOURITE = int(p.FOR_FANS[0])
# The first category is what fans like.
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
    # About 200 users like one of these items.
    arrays = model("popular", min_group=300).arrays()
    rows = np.flatnonzero(np.isin(arrays["sources"], p.FOR_FANS))
    assert len(rows) == len(p.FOR_FANS)
    assert not arrays["shifts"][rows].any()
