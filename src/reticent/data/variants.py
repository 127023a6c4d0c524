"""Editions, sizes and colours of one work, which an interview treats as one item."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from reticent.arrays import Ints
from reticent.data.categories import column_named
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.vocabulary import casefolded

PARENT = "parent"
"""The item column in which the reader gives a parent and its variants one value."""
# Shorter names, such as "The Office (US)" and "The Office (UK)", are too often different works.
MIN_NAME_WORDS = 3
_NUMBER = re.compile(r"\d+|\b(?:[ivx]+|one|two|three|four|five|six|seven|eight|nine|ten)\b")
_MAKER = re.compile(
    r"(author|writer|artist|director|creator|composer|brand|vendor|manufacturer|maker|developer"
    r"|store|seller)s?[\W_]?(name|id)?s?$"
)
_RELEASED = re.compile(r"(release|start)?[\W_]?year|release[\W_]?date")
_MOST_COMPARED = 50  # past so many works of one title, makers must be spelt alike

Name = frozenset[str]
"""The words of an author or a brand."""


def find_works(data: Dataset, column: str | None, raters: Ints) -> Ints | None:
    """Per item, the row that stands for its work: the most rated variant. None if all differ.

    Variants have the same value in the column. By default they have the same parent, or else the
    same title but for its brackets, and no author or brand that says otherwise.
    """
    most_rated = np.argsort(-raters, kind="stable").tolist()
    keys = _stated_keys(data, column) if column else _default_keys(data, most_rated)
    firsts: dict[Hashable, int] = {}
    works = np.arange(len(keys))
    for row in most_rated:
        if keys[row]:
            works[row] = firsts.setdefault(keys[row], row)
    return None if (works == np.arange(len(works))).all() else works


def _stated_keys(data: Dataset, column: str) -> Sequence[Hashable]:
    cells = column_named(data, column, "--variant-column")
    if column == "item":  # ids that differ in case are different items
        return cells
    # An item with an empty cell may be the parent that others name.
    named = set(cells)
    return [
        casefolded(cell or (item if item in named else ""))
        for cell, item in zip(cells, data.items, strict=True)
    ]


def _default_keys(data: Dataset, order: list[int]) -> Sequence[Hashable]:
    # An id in place of a title is no title.
    titled = zip(data.items, data.titles, strict=True)
    titles = _without_editions(
        ["" if title == item else casefolded(title) for item, title in titled]
    )
    parents = data.item_columns.get(PARENT) or [""] * len(titles)
    makers = [cells for name, cells in data.item_columns.items() if _MAKER.search(name)]
    # With no author to go by, the year tells a film from its remake.
    makers = makers or [
        ["".join(re.findall(r"\d{4}", cell)[:1]) for cell in cells]
        for name, cells in data.item_columns.items()
        if _RELEASED.fullmatch(name)
    ]
    shared = {title for title, count in Counter(titles).items() if title and count > 1}
    keys: list[Hashable] = [None] * len(titles)
    seen: defaultdict[str, list[list[Name]]] = defaultdict(list)
    for row in order:
        if parents[row]:
            keys[row] = parents[row]
        elif titles[row] in shared:
            own = [_name(cells[row]) for cells in makers]
            keys[row] = (titles[row], _work_of(own, seen[titles[row]]))
    return keys


def _work_of(makers: list[Name], works: list[list[Name]]) -> Hashable:
    """Which of one title's works has these makers. It joins them if it is new, and fills gaps."""
    for number, known in enumerate(works):
        if all(map(_may_be_one, makers, known)):
            works[number] = [old or new for old, new in zip(known, makers, strict=True)]
            return number
    if len(works) == _MOST_COMPARED:
        return tuple(makers)
    works.append(makers)
    return len(works) - 1


def _may_be_one(first: Name, second: Name) -> bool:
    """J. K. Quill may be Jo Quill or "Quill, J.", and an empty name may be anyone."""
    shorter, longer = sorted((first, second), key=len)
    spare = list(longer - shorter)
    for word in sorted(shorter - longer, key=len, reverse=True):
        matches = [other for other in spare if word == other[0] or other == word[0]]
        if not matches or not word.isalpha() or not shorter & longer:
            return False
        spare.remove(min(matches))
    return True


def _name(cell: str) -> Name:
    letters = unicodedata.normalize("NFKD", cell.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return frozenset(re.findall(r"[^\W_]+", plain)) - {"unknown", "none", "null", "nan"}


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
    users = ratings.users()
    items = works[ratings.items]
    best_first = np.argsort(-ratings.values, kind="stable")
    cells = (users.astype(np.int64) * n_items + items)[best_first]
    kept = best_first[np.unique(cells, return_index=True)[1]]
    times = None if ratings.times is None else ratings.times[kept]
    shape = ratings.n_users, n_items
    return Ratings.from_triples(users[kept], items[kept], ratings.values[kept], shape, times)
