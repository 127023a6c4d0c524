"""Tables of users or of items, lined up with the ids in the ratings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np

from reticent.arrays import Ints, Mask
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.reading.columns import column_called, find_column, plain_name, stated_names
from reticent.reading.ids import IdColumn, clean, is_id, read_ids
from reticent.reading.table import Table

_GENRES = (
    "Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
ML_100K_GENRES = {genre.lower().removesuffix("'s"): genre for genre in _GENRES.split()}
_MOVIELENS_HEADERS = {
    "u.user": "user age gender occupation zip",
    "users.dat": "user gender age occupation zip",
    "u.item": "item title release_date video_release_date imdb_url unknown "
    + " ".join(ML_100K_GENRES),
    "movies.dat": "item title genres",
}


class NoOverlapError(ReticentError):
    """Its arguments are the role, the table, its column, an id from there and one that it lacks."""

    def __str__(self) -> str:
        return self.against("the ratings")

    def against(self, other: str) -> str:
        role, table, column, given, wanted = self.args
        cure = " If another column has those, give --item-key." * (role == "item")
        if given.startswith("0") != wanted.startswith("0") and (given + wanted).isdecimal():
            cure = " If one side lost its leading zeros, save it again with the ids as text."
        return (
            f"No {role} of {table} is in {other}. Its column {column!r} has ids such as "
            f"{given[:60]!r}, and those of {other} are like {wanted[:60]!r}.{cure}"
        )


@dataclass(frozen=True, eq=False)
class SideTable:
    table: Table
    id_column: int
    ids: list[str]
    """The id on each row of the table, or "" if it has none that can be used."""
    rated: Vocabulary
    """The ids of the ratings."""

    @cached_property
    def rows(self) -> Ints:
        return self.rows_of(self.rated)

    def rows_of(self, ids: Iterable[str]) -> Ints:
        """The last row of the table that has each id, or -1."""
        last = {name: row for row, name in enumerate(self.ids)}
        return np.fromiter((last.get(name, -1) for name in ids), np.int64)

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
        rows = np.zeros(len(self.ids), bool)
        rows[self.rows[marked & (self.rows >= 0)]] = True
        return rows


def with_header(table: Table, role: str) -> Table:
    """`role` is "user" or "item". A table without a header gets MovieLens's, or the usual one."""
    if table.has_header:
        return table
    file = PurePath(table.name).name.lower().removesuffix(".gz")
    usual = "item title" if role == "item" else role
    return table.with_header(_MOVIELENS_HEADERS.get(file, usual).split())


def text_cells(table: Table, column: int) -> list[str]:
    return ["" if cell in ("NULL", "\\N") else clean(cell) for cell in table.cells(column)]


def align(
    table: Table,
    role: str,
    ids: Vocabulary | None,
    rename: Callable[[str], str] = str,
    column: int | None = None,
) -> SideTable:
    """`ids` are those of the ratings, if any. `rename` gives a table's id as they now have it."""
    table = with_header(table, role)
    column = id_column(table, role) if column is None else column
    if role == "user" and _keys_compete(table, column):
        table.space.guessed["keys"] = "the ids or an attribute are in a key that some objects lack"
    if role == "user" and table.optional:
        table.space.guessed["user_keys"] = "every key that any object has"
    given = read_ids(table, column)
    # A shop's export has such rows for further pictures, and for products that have variants.
    blank = given.where(role == "item" and not name for name in given.names)
    table.space.count(table.name, int(blank.sum()), "rows left out for no id")
    table.refuse(given.unusable() & ~blank, column, "is not an id")
    names = [rename(name) if is_id(name) else "" for name in given.names]
    side = SideTable(table, column, IdColumn(names, given.codes).tolist(), ids or Vocabulary(()))
    if ids is not None:
        _count_overlap(side, role, given.names[0])
    return side


def _count_overlap(side: SideTable, role: str, example: str) -> None:
    table = side.table
    ids = side.rated
    matched = sum(name in ids for name in side.ids)
    found = int((side.rows >= 0).sum())
    if not matched:
        raise NoOverlapError(role, table.name, table.columns[side.id_column], example, ids[0])
    unrated = "users left out for no ratings" if role == "user" else "items with no ratings"
    repeats = f"repeats of one {role}, where the last row wins"
    table.space.count(table.name, matched - found, repeats)
    table.space.count(table.name, sum(map(bool, side.ids)) - matched, unrated)
    table.space.count(table.name, len(ids) - found, f"{role}s of the ratings that it lacks")


def _keys_compete(table: Table, ids: int) -> bool:
    """Whether a key that one object added could take the place of a key that the others have."""
    names = list(map(plain_name, table.columns))
    return any(at == ids or names.count(names[at]) > 1 for at in table.optional)


def id_column(table: Table, role: str) -> int:
    """The one named as in the ratings, or by a usual name, or "id", or else the first."""
    stated = stated_names(table.space.options)[role]
    named = column_called(table.columns, stated) if stated and not stated.isdecimal() else None
    if named is not None:
        return named
    usual = find_column(table.name, table.columns, role)
    plain = column_called(table.columns, "id")
    if usual is None or (plain is not None and not plain_name(table.columns[usual]).endswith("id")):
        return plain or 0
    return usual
