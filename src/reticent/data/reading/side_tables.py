"""Tables of users or of items, lined up with the ids in the ratings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from reticent.arrays import Ints, Mask
from reticent.data.reading.columns import column_called, find_column, plain_name, stated_names
from reticent.data.reading.delimited import empty
from reticent.data.reading.ids import read_ids
from reticent.data.reading.table import Table
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError

_ML_100K_GENRES = (
    "unknown action adventure animation children comedy crime documentary drama fantasy "
    "film-noir horror musical mystery romance sci-fi thriller war western"
)
_MOVIELENS_HEADERS = {
    "u.user": "user age gender occupation zip",
    "users.dat": "user gender age occupation zip",
    "u.item": f"item title release_date video_release_date imdb_url {_ML_100K_GENRES}",
    "movies.dat": "item title genres",
}


@dataclass(frozen=True, eq=False)
class SideTable:
    table: Table
    id_column: int
    rows: Ints
    """The row of the table for each id of the ratings, or -1."""
    n_rows: int

    def columns(self) -> Iterator[tuple[int, str]]:
        """Positions and distinct lower-case names. Columns without a name are called by number."""
        taken = set()
        for at, column in enumerate(self.table.columns):
            name = plain_name(column) if column and column != str(at + 1) else f"column{at + 1}"
            name = f"{name}_{at + 1}" if name in taken else name
            taken.add(name)
            if at != self.id_column:
                yield at, name

    def used(self, marked: Mask) -> Mask:
        """Marks on the ids of the ratings, as marks on the rows of the table."""
        rows = np.zeros(self.n_rows, bool)
        rows[self.rows[marked & (self.rows >= 0)]] = True
        return rows


def line_up(
    table: Table, role: str, ids: Vocabulary, rename: Callable[[str], str] = str
) -> SideTable:
    """`role` is "user" or "item". `rename` gives a table's id as the ratings now have it."""
    table = table.loaded()
    if not table.has_header:
        header = _MOVIELENS_HEADERS.get(PurePath(table.name).name.lower().removesuffix(".gz"), "")
        table = table.with_header(header.split() or [role, "title"][: 1 + (role == "item")])
    column = id_column(table, role)
    given = read_ids(table, column)
    if not len(given.codes):
        raise empty(table.name)
    table.refuse(given.unusable(), column, "is not an id")
    positions = ids.rows(map(rename, given.names))[given.codes]
    matched = np.flatnonzero(positions >= 0)
    if not len(matched):
        raise ReticentError(
            f"No {role} of {table.name} is in the ratings. Its column {table.columns[column]!r} "
            f"has ids such as {given.names[0][:60]!r}, and the ratings have {ids[0][:60]!r}."
        )
    rows = np.full(len(ids), -1)
    np.maximum.at(rows, positions[matched], matched)
    found, space = int((rows >= 0).sum()), table.space
    space.count(table.name, len(matched) - found, f"repeats of a {role}, where the last row wins")
    space.count(table.name, len(positions) - len(matched), f"{role}s left out for no ratings")
    space.count(table.name, len(ids) - found, f"{role}s of the ratings that it lacks")
    return SideTable(table, column, rows, len(positions))


def id_column(table: Table, role: str) -> int:
    """The one named as in the ratings, or by a usual name, or "id", or else the first."""
    stated = stated_names(table.space.options)[role]
    named = column_called(table.columns, stated) if stated and not stated.isdecimal() else None
    if named is not None:
        return named
    usual, plain = find_column(table.name, table.columns, role), column_called(table.columns, "id")
    if usual is None or (plain is not None and not plain_name(table.columns[usual]).endswith("id")):
        return plain or 0
    return usual
