"""Editions, sizes and colours of one work, which an interview treats as one item."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from reticent.arrays import Ints
from reticent.data.categories import column_named
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings

# Shorter names, such as "The Office (US)" and "The Office (UK)", are too often different works.
MIN_NAME_WORDS = 3
_NUMBER = re.compile(r"\d+|\b(?:[ivx]+|one|two|three|four|five|six|seven|eight|nine|ten)\b")


def find_works(data: Dataset, column: str | None, raters: Ints) -> Ints | None:
    """Per item, the row that stands for its work: the most rated variant. None if all differ.

    Variants have the same value in the column, or by default the same title but for its brackets.
    """
    cells = column_named(data, column, "--variant-column") if column else data.titles
    # An id in place of a title is no title, and ids that differ in case are different items.
    names = [
        "" if column in (None, "item") and cell == item else " ".join(cell.casefold().split())
        for cell, item in zip(cells, data.items, strict=True)
    ]
    keys = names if column else _without_editions(names)
    firsts: dict[str, int] = {}
    works = np.arange(len(cells))
    for row in np.argsort(-raters, kind="stable").tolist():
        if keys[row]:
            works[row] = firsts.setdefault(keys[row], row)
    return None if (works == np.arange(len(works))).all() else works


def _without_editions(titles: list[str]) -> list[str]:
    """Drop brackets such as "(Paperback)", unless years or volumes in them tell works apart."""
    parts = [title.partition(" (") for title in titles]
    numbers: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for name, _, brackets in parts:
        if found := _NUMBER.findall(brackets):
            numbers[name].add(tuple(found))
    return [
        name if len(name.split()) >= MIN_NAME_WORDS and len(numbers.get(name, ())) < 2 else title
        for title, (name, _, _) in zip(titles, parts, strict=True)
    ]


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
