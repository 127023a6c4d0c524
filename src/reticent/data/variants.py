"""Editions, sizes and colours of one work, which an interview treats as one item."""

from dataclasses import replace

import numpy as np

from reticent.arrays import Ints
from reticent.data.categories import column_named
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings


def find_works(data: Dataset, column: str | None, raters: Ints) -> Ints | None:
    """Per item, the row that stands for its work: the most rated variant. None if all differ.

    Variants have the same value in the column, or by default the same title.
    """
    cells = column_named(data, column, "--variant-column") if column else data.titles
    firsts: dict[str, int] = {}
    works = np.arange(len(cells))
    for row in np.argsort(-raters, kind="stable").tolist():
        # An id in place of a title is no title, and ids that differ in case are different items.
        is_id = column in (None, "item") and cells[row] == data.items[row]
        if not is_id and (key := " ".join(cells[row].casefold().split())):
            works[row] = firsts.setdefault(key, row)
    return None if (works == np.arange(len(works))).all() else works


def by_work(ratings: Ratings, works: Ints | None, n_items: int) -> Ratings:
    """Over a catalogue of `n_items`. Of a user's ratings of one work, the highest counts."""
    if works is None:
        return replace(ratings, n_items=n_items)
    users, items = ratings.users(), works[ratings.items]
    best_first = np.argsort(-ratings.values, kind="stable")
    cells = (users.astype(np.int64) * n_items + items)[best_first]
    kept = best_first[np.unique(cells, return_index=True)[1]]
    times = None if ratings.times is None else ratings.times[kept]
    shape = ratings.n_users, n_items
    return Ratings.from_triples(users[kept], items[kept], ratings.values[kept], shape, times)
