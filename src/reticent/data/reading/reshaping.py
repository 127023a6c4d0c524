"""Layouts that do not have one rating on each row, made into tables that do."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from reticent.arrays import Sparse
from reticent.data.reading.columns import column_called, find_column, key, stated_column
from reticent.data.reading.guesses import Sample
from reticent.data.reading.options import ReadOptions
from reticent.data.reading.table import Table
from reticent.data.reading.workspace import literal
from reticent.errors import ReticentError, listing

_ABOUT_THE_USER = {"", "age", "gender", "sex", "zip", "zipcode", "id", "index", "timestamp"}
_ID_IN_LIST = r"[^\s,;:|\"'\[\]]+"
_BLOCK_START = re.compile(r"\s*(\w+):\s*")


def from_wide(table: Table) -> Table:
    """From a row for each user and a column for each item."""
    sample, space = Sample.of(table), table.space
    user, names = _user_column(table, sample), table.labels
    items = [
        at
        for at, name in enumerate(names)
        if at != user and key(name) not in _ABOUT_THE_USER and sample.numeric(at)
    ]
    if items and sample.counts_the_rest(items[0]):
        space.note(f"{table.name}: column {names[items.pop(0)]!r} counts each row's ratings.")
    if not items:
        raise ReticentError(f"{table.name} has no columns of numbers, which --layout wide needs.")
    who = "numbered by row from 1" if user is None else f"in column {names[user]!r}"
    space.note(f"{table.name}: read with a column for each item, and the users {who}.")
    if unused := [name for at, name in enumerate(names) if at != user and at not in items]:
        space.note(f"{table.name}: columns not used: {listing(unused, len(unused))}.")
    if not space.options.user_column:
        space.guessed["layout"] = f"users {who}"

    cells = ", ".join(table.text(at) for at in items)
    filled = "trim(cell) <> ''"
    if space.options.implicit:  # then no value is read later, and 0 is what nobody bought
        number = (
            "coalesce(TRY_CAST(replace(cell, ',', '.') AS DOUBLE), (lower(cell) = 'true')::INT)"
        )
        filled = f"{number} NOT IN (0, '{space.options.not_rated or 0}'::DOUBLE)"
    source = (
        f"(FROM (SELECT {'line' if user is None else f'c{user}'} AS who, "
        f"unnest([{', '.join(literal(names[at]) for at in items)}]) AS item, "
        f"unnest([{cells}]) AS cell, line "
        f"FROM (SELECT *, row_number() OVER () AS line FROM {table.view})) WHERE {filled})"
    )
    long = Table.of(space, table.name, source, ["user", "item", "rating", ""])

    def position(row: int) -> str:
        item, line = long.first("c1, c3", f"OFFSET {row}") or ("", 1)
        return f"{table.position(line - 1)}, item {item!r}"

    return replace(long, position=position)


def _user_column(table: Table, sample: Sample) -> int | None:
    if stated := table.space.options.user_column:
        return stated_column(table.name, table.columns, "user", stated)
    for named in (
        find_column(table.name, table.columns, "user"),
        column_called(table.columns, "id"),
    ):
        if named is not None:
            return named
    texts = (at for at in range(len(table.columns)) if not sample.numeric(at))
    first = 0 if key(table.labels[0]) in ("", "index") or sample.numbers_the_rows(0) else None
    names = (at for at in texts if sample.all_differ(at) and not sample.holds_times(at))
    return first if first is not None else next(names, None)


def from_lists(table: Table) -> Table:
    """From a column of users and a column with a list of items, as an array or as text."""
    if len(table.columns) != 2:
        raise ReticentError(f"{table.name} needs 2 columns for --layout lists: users and items.")
    items = f"unnest(regexp_extract_all({table.text(1)}, {literal(_ID_IN_LIST)}))"
    source = f"(SELECT c0, {items} FROM {table.view})"
    return Table.of(table.space, table.name, source, ["user", "item"])


def in_two_columns(pieces: Iterable[str]) -> Iterator[str]:
    """From lines that each hold a user and then any number of items."""
    header = "user\titems\n"
    for piece in pieces:
        rows = [cells for line in piece.splitlines() if (cells := re.findall(_ID_IN_LIST, line))]
        if header and rows and find_column("", rows[0][:1], "user") is not None:
            del rows[0]
        yield header + "".join(f"{user}\t{' '.join(items)}\n" for user, *items in rows)
        header = ""


def from_blocks(pieces: Iterable[str]) -> Iterator[str]:
    """From a line such as "17:" for each item, above lines of user, rating and maybe time."""
    item = None
    for piece in pieces:
        lines = piece.split("\n")
        for at, line in enumerate(lines):
            if start := _BLOCK_START.fullmatch(line):
                width = lines[at + 1].count(",") + 2 if item is None else 0
                item, lines[at] = start[1], ",".join(["item", "user", "rating", "time"][:width])
            elif line.strip():
                lines[at] = f"{item or ''},{line}"
        yield "\n".join(lines)


def from_sparse(matrix: Sparse, options: ReadOptions) -> pa.Table:
    """Users and items are the numbers of rows and columns. A stored 0 is a rating, but no like."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ReticentError("A sparse matrix needs real numbers, with a row for each user.")
    cells = matrix.tocsr().tocoo()
    table = pa.table({"user": cells.row, "item": cells.col, "rating": cells.data.astype(float)})
    return table.filter(cells.data != 0) if options.implicit else table
