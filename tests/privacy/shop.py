"""Small data sets whose every statistic can be worked out by eye."""

import numpy as np

from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import FIVE_STARS
from reticent.data.vocabulary import Vocabulary


def attribute(name, cells):
    if not any(isinstance(cell, str) for cell in cells):
        return Attribute(name, np.array(cells, float))
    classes = sorted({cell for cell in cells if cell is not None})
    codes = [None if cell is None else classes.index(cell) for cell in cells]
    return Attribute(name, np.array(codes, float), tuple(classes))


def shop(baskets, item_columns=None, **attributes):
    """One basket per user: a mapping from item to rating."""
    items = Vocabulary(sorted({item for basket in baskets for item in basket}))
    triples = [
        (user, items.row(item), stars)
        for user, basket in enumerate(baskets)
        for item, stars in basket.items()
    ]
    users, rows, stars = map(np.array, zip(*triples, strict=True))
    return Dataset(
        users=Vocabulary(str(user + 1) for user in range(len(baskets))),
        items=items,
        ratings=Ratings.from_triples(users, rows, stars, (len(baskets), len(items))),
        scale=FIVE_STARS,
        titles=[f"The {item} book" for item in items],
        attributes={name: attribute(name, cells) for name, cells in attributes.items()},
        item_columns=item_columns or {},
    )


def table_2():
    """The bookshop of Ramakrishnan et al. 2001. Customer 4 alone bought both NW and CM."""
    bought = ["OS NW", "CM", "OS NW", "NW CM", "CM MT", "CM MT"]
    return shop(
        [dict.fromkeys(books.split(), 5) for books in bought],
        gender=list("MFMMMF"),
        age=[21, 23, 32, 31, 26, 24],
        sales=[85, 90, 65, 124, 65, 55],
        profession=["Student", "Engineer", "Programmer", "Professor", "Student", "Student"],
    )


def two_shops(seed, users=200):
    """Books and music, with user 1 alone on both sides."""
    rng = np.random.default_rng(seed)
    baskets = [
        {f"{'bm'[user % 2]}{item}": 4 for item in rng.choice(12, 5, replace=False)}
        for user in range(users)
    ]
    baskets[0] |= {"b0": 5, "m0": 5}
    return shop(
        baskets,
        age=rng.normal(35, 12, users).clip(18, 80).round().tolist(),
        job=rng.choice(["baker", "clerk", "nurse"], users).tolist(),
    )
