"""Layouts that do not have one rating on each row, made into tables that do."""

from dataclasses import replace

from reticent.errors import ReticentError, listing
from reticent.reading.columns import (
    column_called,
    find_column,
    key,
    stated_column,
    stated_names,
)
from reticent.reading.formats.json_lines import json_pointer
from reticent.reading.formats.lines import ID_IN_LIST
from reticent.reading.log.sample import SAMPLE_ROWS, Sample
from reticent.reading.table import Table
from reticent.reading.workspace import literal

_NO_ITEMS = {"", "age", "gender", "sex", "zip", "zipcode", "id", "index", "timestamp"}
_NO_ITEMS |= {"total", "grandtotal", "sum", "average", "mean", "count"}


def reshaped(table: Table) -> Table:
    if table.space.options.layout == "wide":
        return _from_wide(table)
    return _from_lists(table) if table.space.options.layout == "lists" else _with_nested_keys(table)


def _from_wide(table: Table) -> Table:
    """From a row for each user and a column for each item, or the reverse."""
    sample = Sample.of(table)
    space = table.space
    names = table.labels
    ids, (row, column) = _id_column(sample)
    cells = _rating_columns(sample, ids)
    if not cells:
        raise ReticentError(f"{table.name} has no columns of numbers, which --layout wide needs.")
    who = f"{row}s " + ("numbered by row from 1" if ids is None else f"in column {names[ids]!r}")
    space.note(f"{table.name}: read with a column for each {column}, and the {who}.")
    if unused := [name for at, name in enumerate(names) if at != ids and at not in cells]:
        space.note(f"{table.name}: columns not used: {listing(unused, len(unused))}.")
    space.guessed["wide"] = f"{who}, and {column}s in {len(cells):,} columns of numbers"

    relation = (
        f"(FROM (SELECT {'line' if ids is None else f'c{ids}'}, "
        f"unnest([{', '.join(literal(names[at]) for at in cells)}]), "
        f"unnest([{', '.join(map(table.text, cells))}]) AS cell, line "
        f"FROM (SELECT *, row_number() OVER () AS line FROM {table.view})) "
        "WHERE lower(trim(cell)) NOT IN ('', 'nan'))"
    )
    long = Table.of(space, table.name, relation, [row, column, "rating", ""])
    if space.options.implicit:  # then no value is read later, and 0 is what nobody bought
        mark = space.options.not_rated
        marks = ["0", "nan", str(mark) if isinstance(mark, float) else "0"]
        if all(map(sample.numeric, cells)):  # otherwise words are ticks
            marks.append("inf")
        gaps = ", ".join(f"'{gap}'::DOUBLE" for gap in marks)
        relation = f"(FROM {long.view} WHERE {long.number(2, long.yes_no(2))} NOT IN ({gaps}))"
        long = Table.of(space, table.name, relation, long.columns)

    def position(offset: int) -> str:
        name, line = long.first("c1, c3", f"OFFSET {offset}") or ("", 1)
        return f"{table.position(line - 1)}, {column} {name!r}"

    return replace(long, position=position)


def _id_column(sample: Sample) -> tuple[int | None, tuple[str, str]]:
    """The column that names the rows, and the roles of the rows and of the columns."""
    table = sample.table
    usual = ("user", "item")
    turned = ("item", "user")
    for roles in (usual, turned):
        if stated := stated_names(table.space.options)[roles[0]]:
            return stated_column(table.name, table.columns, f"--{roles[0]}-column", stated), roles
    for at in (find_column(table.name, table.columns, "user"), column_called(table.columns, "id")):
        if at is not None:
            return at, usual
    texts = (at for at in range(len(table.columns)) if not sample.numeric(at))
    names = [at for at in texts if sample.all_differ(at) and not sample.holds_times(at)]
    index = key(table.labels[0]) in ("", "index")
    if index and sample.numbers[0, :2].tolist() == [0, 1]:  # pandas made it up: the last resort
        names.append(0)
        rated = len(table.columns) > 2 and sample.holds_ratings(2)
        if rated and not sample.holds_ratings(1) and sample.numbers_the_rows(1):
            names.insert(0, 1)
    elif index or sample.numbers_the_rows(0):
        names = [0]
    at = next(iter(names), None)
    of_items = at is not None and find_column(table.name, [table.columns[at]], "item") is not None
    return at, turned if of_items else usual


def _rating_columns(sample: Sample, ids: int | None) -> list[int]:
    ticks = sample.table.space.options.implicit  # as with an x for each item that was bought
    cells = [
        at
        for at, name in enumerate(sample.table.labels)
        if at != ids and key(name) not in _NO_ITEMS
        if sample.numeric(at) or (ticks and sample.distinct(at) == 1 and "" in sample.columns[at])
    ]
    if cells and sample.counts_the_rest(cells[0]):
        del cells[0]
    small = [at for at in cells if sample.holds_ratings(at, 0.1)]
    # Among ratings, a column of large numbers is an income or a year of birth.
    return small if len(small) > 0.7 * len(cells) and not ticks else cells


def _from_lists(table: Table) -> Table:
    """From a column of users and one that lists their items, each maybe as item:rating."""
    found = [find_column(table.name, table.columns, role) for role in ("user", "item")]
    user, items = found if None not in found else (0, 1)
    if user is None or items is None or (None in found and len(table.columns) != 2):
        raise ReticentError(f"{table.name} needs 2 columns for --layout lists: users and items.")
    entries = f"unnest(regexp_extract_all({table.text(items)}, {literal(ID_IN_LIST)}))"
    names = ["user", "item"]
    cells = "entry"
    if table.first("1", f"WHERE regexp_matches({table.text(items)}, ':[-\\d]')"):
        unrated = f"SELECT 1 FROM (SELECT {entries} AS entry FROM {table.view})"
        if table.space.sql.sql(f"{unrated} WHERE NOT contains(entry, ':') LIMIT 1").fetchall():
            table.space.guessed["lists"] = "item:rating"
        names = [*names, "rating"]
        cells = "split_part(entry, ':', 1), split_part(entry, ':', 2)"
    relation = (
        f"(SELECT who, {cells} FROM (SELECT c{user} AS who, {entries} AS entry FROM {table.view}))"
    )
    return Table.of(table.space, table.name, relation, names)


def _with_nested_keys(table: Table) -> Table:
    """Analytics logs keep the item in an object, which adds columns such as `properties.sku`."""
    named = (
        column_called(table.columns, name) if name else find_column(table.name, table.columns, role)
        for role, name in list(stated_names(table.space.options).items())[:2]
    )
    if not table.has_header or None not in named:
        return table
    sample = Sample.of(table)
    cells = {}
    for at in filter(sample.holds_nested, range(len(table.columns))):
        value = f"TRY_CAST(c{at} AS JSON)"
        first = f"SELECT unnest(json_keys({value})) FROM (FROM {table.view} LIMIT {SAMPLE_ROWS})"
        for (name,) in sorted(set(table.space.sql.execute(first).fetchall())):
            cells[f"{table.columns[at]}.{name}"] = f"{value} ->> {json_pointer(name)}"
    if not cells:
        return table
    relation = f"(SELECT *, {', '.join(cells.values())} FROM {table.view})"
    flat = Table.of(table.space, table.name, relation, [*table.columns, *cells])
    nested = range(len(table.columns), len(flat.columns))
    return replace(flat, position=table.position, optional=table.optional.union(nested))
