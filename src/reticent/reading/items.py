"""An items file: its titles, its other columns, its variants and what it leaves out."""

import html
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from html.entities import html5
from itertools import compress
from statistics import median

import numpy as np

from reticent.data.dataset import Dataset, Unrated
from reticent.data.variants import PARENT
from reticent.data.vocabulary import Vocabulary
from reticent.reading.columns import (
    NAMES,
    column_called,
    find_column,
    key,
    stated_column,
    title_columns,
)
from reticent.reading.ids import clean, in_id_order
from reticent.reading.item_key import LogItems, is_id_name, key_column
from reticent.reading.side_tables import ML_100K_GENRES, SideTable, align, with_header
from reticent.reading.table import Table

EXCLUDE = "exclude"
"""The name of the column that marks the items to leave out."""
_KEPT = {"", "no", "n", "false", "0", "0.0"}
_PARENT = re.compile(r"(post|product)?parent(product|item)?(id|sku|asin|code|number|no|handle)?")
# These name a group, and never point to a row. In order of preference.
_GROUPS = ("itemgroupid", "masterid", "workid", "handle", "productid", "productcode")
_NO_PARENT = {"", "0", "-1", "none", "null", "nan", "na", "n/a"}
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,32};)")
_LONGEST_TITLE = 100  # a description whose median length is more is no name

Columns = dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class ItemsFile:
    side: SideTable
    columns: Columns
    """A cell for each row of the table. The titles are under "title"."""
    excluded: Set[str]
    is_log: bool
    """Whether its rows are people's: an item has several, with different users or orders."""


def read_items(table: Table, log: LogItems | None, rename: Callable[[str], str] = str) -> ItemsFile:
    """`rename` gives an id of the table as the log has it."""
    table = with_header(table, "item").loaded()
    side = align(table, "item", log.ids if log else None, rename, key_column(table, log))
    columns = dict(_columns(side))
    if table.space.options.verbatim:  # a ledger knows its stored answers by these very cells
        columns = _with_handles_filled(table, columns)
    else:
        columns = _with_parents(side, _decoded(table, columns))
    marks = columns.pop(EXCLUDE, [])
    excluded = {
        item for item, mark in zip(side.ids, marks, strict=False) if mark.lower() not in _KEPT
    }
    return ItemsFile(side, columns, excluded, _is_log(side))


def with_items(data: Dataset, files: Sequence[ItemsFile], excluded: Set[str]) -> Dataset:
    """With the titles and columns of the rated items, and with the listed items that are not."""
    if not files:
        return data
    listed = {item for file in files for item in file.side.ids}
    unrated = in_id_order(listed - {"", *data.items, *excluded})
    ids = Vocabulary([*data.items, *unrated])
    rated = len(data.items)
    columns = {"title": list(ids)}
    for file in files:
        rows = file.side.rows_of(ids).tolist()
        for name, cells in file.columns.items():
            before = zip(rows, columns.get(name) or [""] * len(ids), strict=True)
            columns[name] = [(row >= 0 and cells[row]) or earlier for row, earlier in before]
    titles = columns.pop("title")
    if not files[0].side.table.space.options.verbatim:
        columns = {name: cells for name, cells in columns.items() if any(cells)}
    return replace(
        data,
        titles=titles[:rated],
        item_columns={name: cells[:rated] for name, cells in columns.items()},
        unrated=Unrated(unrated, titles[rated:], {name: columns[name][rated:] for name in columns}),
        listed=np.array([item in listed for item in data.items], bool),
    )


def without_entities(text: str) -> str:
    """Only whole HTML entities are decoded, so that `?a=1&copy=2` stays an address."""

    def decoded(found: re.Match[str]) -> str:
        if found[1].startswith("#") or found[1] in html5:
            return html.unescape(f"&{found[1]}")
        return f"&{found[1]}"

    return _ENTITY.sub(decoded, text) if "&" in text else text


def _is_log(side: SideTable) -> bool:
    table = side.table
    people = {name for role in ("user", "session") for tier in NAMES[role] for name in tier}
    people.add(key(table.space.options.user_column or "user"))
    for at, name in side.columns():
        if key(name) in people:
            rows = zip(side.ids, table.cells(at), strict=True)
            pairs = {(item, person) for item, person in rows if item and person}
            if len(pairs) > len({item for item, _ in pairs}):
                return True
    return False


def _columns(side: SideTable) -> Iterator[tuple[str, list[str]]]:
    """With "genres" added where MovieLens 100K or RecBole write them in their own way."""
    table = side.table
    flags = {}
    title = _title_column(side)
    usual_title = find_column(table.name, table.columns, "title")
    for at, name in side.columns():
        cells = _cells(table, at)
        if at == title:
            yield "title", cells
        if at != title or at != usual_title:  # --sensitive and filters may name the column
            yield f"title_{at + 1}" if name == "title" else name, cells
        if name in ("class", "genre", "genres") and table.columns[at].endswith(":token_seq"):
            yield "genres", ["|".join(cell.split()) for cell in cells]
        if name in ML_100K_GENRES:
            flags[ML_100K_GENRES[name]] = [cell == "1" for cell in cells]
    if len(flags) == len(ML_100K_GENRES):
        rows = zip(*flags.values(), strict=True)
        yield "genres", ["|".join(compress(flags, row)) for row in rows]


def _cells(table: Table, column: int) -> list[str]:
    return ["" if cell in ("NULL", "\\N") else clean(cell) for cell in table.cells(column)]


def _title_column(side: SideTable) -> int | None:
    table = side.table
    options = table.space.options
    if options.title_column:
        return stated_column(table.name, table.columns, "--title-column", options.title_column)
    if options.verbatim:
        return find_column(table.name, table.columns, "title")
    for at in title_columns(table.columns, side.id_column):
        lengths = [len(cell) for cell in table.cells(at) if cell]
        is_prose = "desc" in key(table.columns[at]) and median(lengths or [0]) > _LONGEST_TITLE
        if lengths and not is_prose:
            return at
    table.space.note(f"{table.name}: no column is known to hold titles; see --title-column.")
    return None


def _decoded(table: Table, columns: Columns) -> Columns:
    if column_called(table.columns, "Book-Title") is not None:
        columns = {name: list(map(_requoted, cells)) for name, cells in columns.items()}
    return {name: list(map(without_entities, cells)) for name, cells in columns.items()}


def _requoted(cell: str) -> str:
    r"""Book-Crossing's books were escaped twice, which left `"O" Is` as `\O\" Is"`."""
    return re.sub(r'\\"?', '"', cell.removesuffix('"')) if "\\" in cell else cell


def _with_parents(side: SideTable, columns: Columns) -> Columns:
    """Variants take their parent's title, and its cells where they have none.

    A parent's cell names another row, or else a group whose first row describes it. The column
    `PARENT` then has one value for a parent and all of its variants.
    """
    table = side.table
    column = _parent_column(side)
    others = {name: cells for name, cells in columns.items() if name != PARENT}
    if column is None:
        return others
    cells = (cell.removeprefix("id:").removesuffix(".0") for cell in _cells(table, column))
    named = ["" if cell.lower() in _NO_PARENT else cell for cell in cells]
    rows = _rows_named(side, column, named)
    firsts = _first_rows(named)
    parents = [rows.get(name, firsts[name]) if name else row for row, name in enumerate(named)]
    filled = _filled(others, parents)
    if titles := filled.get("title"):
        filled["title"] = [
            (name in rows and titles[parent]) or title
            for name, parent, title in zip(named, parents, titles, strict=True)
        ]
    groups = {
        parent: side.ids[parent] or side.ids[row]
        for row, parent in enumerate(parents)
        if parent != row and (side.ids[parent] or side.ids[row])
    }
    return filled | {PARENT: [groups.get(parent, "") for parent in parents]}


def _parent_column(side: SideTable) -> int | None:
    table = side.table
    if stated := table.space.options.parent_column:
        return stated_column(table.name, table.columns, "--parent-column", stated)
    names = list(map(key, table.columns))
    parents = [at for at, name in enumerate(names) if _PARENT.fullmatch(name)]
    groups = [names.index(name) for name in _GROUPS if name in names]
    # As the key, a handle still joins the rows on which Shopify spreads one product.
    usable = (at for at in parents + groups if at != side.id_column or names[at] == "handle")
    return next(usable, None)


def _rows_named(side: SideTable, parent_column: int, named: list[str]) -> dict[str, int]:
    """The rows that the parents' names point to. One file may use both ids and SKUs for that."""
    table = side.table
    if key(table.columns[parent_column]) in _GROUPS:
        return {}
    names = set(named) - {""}
    columns = [at for at in range(len(table.columns)) if at == 0 or is_id_name(table, at)]
    found = []
    for at in dict.fromkeys([side.id_column, *columns]):
        cells = [cell.removesuffix(".0") for cell in _cells(table, at)]
        rows = {cell: row for row, cell in enumerate(cells) if cell in names}
        unique = len(rows) == sum(cell in names for cell in cells)
        # A number that lands on another parent's variant matched by chance.
        parents = {name: row for name, row in rows.items() if named[row] in ("", name)}
        if at != parent_column and unique and 2 * len(parents) > len(rows):
            found.append(parents)
    return dict(ChainMap(*sorted(found, key=len, reverse=True)))


def _with_handles_filled(table: Table, columns: Columns) -> Columns:
    handle = column_called(table.columns, "handle")
    if handle is None:
        return columns
    handles = table.cells(handle)
    firsts = _first_rows(handles)
    return _filled(columns, [firsts[name] if name else row for row, name in enumerate(handles)])


def _first_rows(cells: list[str]) -> dict[str, int]:
    return {cell: row for row, cell in reversed(list(enumerate(cells)))}


def _filled(columns: Columns, parents: list[int]) -> Columns:
    return {
        name: [cell or cells[parent] for cell, parent in zip(cells, parents, strict=True)]
        for name, cells in columns.items()
    }
