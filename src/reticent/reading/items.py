"""An items file: its titles, its other columns, its variants and what it leaves out."""

import html
import re
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from html.entities import html5
from itertools import compress
from statistics import median

import numpy as np

from reticent.data.dataset import Dataset, Unrated
from reticent.data.vocabulary import Vocabulary
from reticent.reading.columns import (
    EXCLUDE,
    NAMES,
    column_called,
    find_column,
    key,
    stated_column,
    title_columns,
)
from reticent.reading.ids import in_id_order
from reticent.reading.item_key import LogItems, key_column
from reticent.reading.parents import (
    Columns,
    with_handles_filled,
    with_parents,
    without_borrowed_ids,
)
from reticent.reading.side_tables import ML_100K_GENRES, SideTable, align, text_cells, with_header
from reticent.reading.table import Table

_KEPT = {"", "no", "n", "false", "0", "0.0"}
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,32};)")
_LONGEST_TITLE = 100  # a description whose median length is more is no name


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
        columns = with_handles_filled(table, columns)
    else:
        side = without_borrowed_ids(side)
        columns = with_parents(side, _with_repeats_filled(side, _decoded(table, columns)))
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
        cells = text_cells(table, at)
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


def _with_repeats_filled(side: SideTable, columns: Columns) -> Columns:
    """An id's later row, such as that for another storefront, may hold only what differs."""
    latest: dict[str, int] = {}
    for row, item in enumerate(side.ids):
        if item and item in latest:
            for cells in columns.values():
                cells[row] = cells[row] or cells[latest[item]]
        latest[item] = row
    return columns


def _requoted(cell: str) -> str:
    r"""Book-Crossing's books were escaped twice, which left `"O" Is` as `\O\" Is"`."""
    return re.sub(r'\\"?', '"', cell.removesuffix('"')) if "\\" in cell else cell
