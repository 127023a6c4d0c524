"""Which column of an items file holds the ids that the log uses."""

import re
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Floats
from reticent.data.dataset import are_guests
from reticent.data.ratings import Ratings
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.reading.columns import NAMES, key, stated_column
from reticent.reading.ids import clean, unformatted
from reticent.reading.side_tables import id_column
from reticent.reading.table import Table

_ID_NAME = re.compile(r"(id|sku|code|number|no|handle|slug|key|ean|upc|gtin|isbn\d*|asin|ref)$")
# Any column of small numbers overlaps ids that are small numbers. So to replace the likelier
# column, another must cover twice as much of the log, and a tenth of the log more.
_FACTOR = 2
_EXTRA_SHARE = 0.1
# The most by which one person can move that comparison. They add a weight of 1 as a user, and as
# guests they can move another 1 from one column to the other.
_ONE_PERSON = (_FACTOR + _EXTRA_SHARE) + (_FACTOR + 1)


@dataclass(frozen=True, eq=False)
class LogItems:
    """The items of a log, and how much of the log each makes up."""

    ids: Vocabulary
    weigh: Callable[[], Floats]
    """Gives their `item_weights`. That takes a pass over the ratings, which is seldom needed."""
    prefixed: bool = False
    """Whether the ids start with a domain, which an items file may leave out."""

    @cached_property
    def weights(self) -> Floats:
        """One person may be many guests, so all guests together weigh as much as one user."""
        users, guests = self.weigh().T
        return np.asarray(users + guests / max(guests.sum(), 1))

    def among(self, cells: Set[str]) -> list[bool]:
        if self.prefixed:
            return [item in cells or item.partition(":")[2] in cells for item in self.ids]
        return [item in cells for item in self.ids]


def item_weights(ratings: Ratings, users: Iterable[str]) -> Floats:
    """Items × (users, guests). Each of those has a weight of 1, which their items share equally."""
    guests = are_guests(users)
    shares = np.column_stack([~guests, guests]) / np.maximum(ratings.per_user(), 1)[:, None]
    return np.asarray(ratings.matrix().T @ shares)


def key_column(table: Table, log: LogItems | None) -> int:
    """The column that a flag or its name suggests, unless another covers far more of the log."""
    if stated := table.space.options.item_key:
        column = stated_column(table.name, table.columns, "--item-key", stated)
        if column is None:
            raise ReticentError("--item-key takes the name of a column, or its position from 1.")
        return column
    best = id_column(table, "item")
    if log is None or all(found := log.among(_ids_in(table.cells(best)))):
        return best
    covered = log.weights[found].sum()
    total = log.weights.sum()
    for column in sorted(range(len(table.columns)), key=lambda at: not is_id_name(table, at)):
        needed = _FACTOR * covered + _EXTRA_SHARE * total
        if needed > total:
            break
        cells = list(filter(None, table.cells(column)))
        ids = _ids_in(cells)
        if column and not is_id_name(table, column) and not _could_be_key(cells, ids):
            continue
        overlap = log.weights[log.among(ids)].sum()
        if overlap > needed:
            if overlap - needed <= _ONE_PERSON:
                table.space.guessed["item_key"] = table.columns[column]
            best = column
            covered = overlap
    if best != id_column(table, "item"):
        table.space.note(
            f"{table.name}: joined on {table.columns[best]!r}, which has the ids of the ratings; "
            "see --item-key."
        )
    return best


def is_id_name(table: Table, column: int) -> bool:
    name = key(table.columns[column])
    return bool(_ID_NAME.search(name)) or any(name in tier for tier in NAMES["item"])


def _could_be_key(cells: list[str], distinct: Set[str]) -> bool:
    """A column of numbers that repeat is a count, a price or a year."""
    return len(distinct) == len(cells) or not all(map(str.isdecimal, distinct))


def _ids_in(cells: list[str]) -> set[str]:
    return {unformatted(clean(cell)) for cell in set(cells)} - {""}
