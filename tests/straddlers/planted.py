"""Ratings with a known structure."""

import numpy as np
from hypothesis import strategies as st

from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import FIVE_STARS
from reticent.data.vocabulary import Vocabulary


def from_grid(stars, domains=None):
    """Users × items, with 0 for no rating. Ids are row numbers."""
    stars = np.asarray(stars)
    users, items = np.nonzero(stars)
    names = Vocabulary(map(str, range(stars.shape[1])))
    return Dataset(
        users=Vocabulary(map(str, range(len(stars)))),
        items=names,
        ratings=Ratings.from_triples(users, items, stars[users, items], stars.shape),
        scale=FIVE_STARS,
        titles=names.ids,
        attributes={"age": Attribute("age", 18.0 + np.arange(len(stars)) * 7 % 60)},
        item_columns={} if domains is None else {"domain": list(domains)},
    )


def shops(sizes, rng, per_user=15):
    """Separate shops of (users, items), with long tails: the grid, and each item's shop."""
    stars = np.zeros(np.sum(sizes, axis=0), int)
    shop_of_user, shop_of_item = (np.repeat(np.arange(len(sizes)), n) for n in np.transpose(sizes))
    for user, shop in enumerate(shop_of_user):
        items = np.flatnonzero(shop_of_item == shop)
        popularity = 1 / (np.arange(len(items)) + 5)
        picks = rng.choice(items, per_user, replace=False, p=popularity / popularity.sum())
        stars[user, picks] = rng.integers(1, 6, per_user)
    return stars, shop_of_item


def two_shops(carriers, seed=10):
    """Shops a (users 0-59, items 0-39) and b (users 60-99, items 40-69). The first `carriers`
    users, who like all of items 0-7, also like item 40."""
    stars, shop = shops([(60, 40), (40, 30)], np.random.default_rng(seed))
    stars[:carriers, [*range(8), 40]] = 5
    stars[59, :8] = 5
    return stars, np.array(["a", "b"])[shop]


def write_csv(data, folder):
    ratings = data.ratings
    rows = zip(ratings.users(), ratings.items, ratings.values, strict=True)
    lines = [f"{data.users[user]},{data.items[item]},{stars:g}" for user, item, stars in rows]
    (folder / "ratings.csv").write_text("\n".join(["user,item,rating", *lines]))
    ages = zip(data.users, data.attributes["age"].values, strict=True)
    (folder / "users.csv").write_text("user,age\n" + "".join(f"{u},{a:g}\n" for u, a in ages))
    items = zip(data.items, data.titles, data.item_columns["domain"], strict=True)
    (folder / "items.csv").write_text("\n".join(["item,title,domain", *map(",".join, items)]))
    return [
        folder / "ratings.csv",
        "--users",
        folder / "users.csv",
        "--items",
        folder / "items.csv",
    ]


@st.composite
def grids(draw):
    """Random stars, from very sparse to dense, with sizes on both sides of a 64-bit word."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    users, items = draw(st.sampled_from([2, 9, 64, 65, 150])), draw(st.sampled_from([3, 20, 140]))
    chances = draw(st.sampled_from([0.03, 0.1, 0.5])) * rng.exponential(size=items)
    stars = rng.integers(1, 6, (users, items)) * (rng.random((users, items)) < chances)
    stars[0, 0] = 3
    return stars
