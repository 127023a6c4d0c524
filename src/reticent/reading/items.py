"""Titles and the other columns of the items, whether or not they have ratings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from reticent.data.dataset import Dataset, Unrated
from reticent.data.vocabulary import Vocabulary
from reticent.reading.columns import column_called, find_column
from reticent.reading.ids import clean, in_id_order
from reticent.reading.side_tables import ML_100K_GENRES, SideTable
from reticent.reading.workspace import Workspace


def with_items(space: Workspace, data: Dataset, sides: Sequence[SideTable]) -> Dataset:
    if not sides:
        return data
    unrated = in_id_order({name for side in sides for name in side.ids} - {"", *data.items})
    ids = Vocabulary([*data.items, *unrated])
    rated = len(data.items)
    columns = {"title": list(ids)}
    for side in sides:
        rows = side.rows_of(ids).tolist()
        for name, cells in _columns(side):
            before = zip(rows, columns.get(name) or [""] * len(ids), strict=True)
            columns[name] = [(row >= 0 and cells[row]) or earlier for row, earlier in before]
    titles = columns.pop("title")
    kept = {name: cells for name, cells in columns.items() if any(cells) or space.options.verbatim}
    return replace(
        data,
        titles=titles[:rated],
        item_columns={name: cells[:rated] for name, cells in kept.items()},
        unrated=Unrated(unrated, titles[rated:], {name: kept[name][rated:] for name in kept}),
        listed=np.any([side.rows >= 0 for side in sides], axis=0),
    )


def _requoted(cell: str) -> str:
    r"""Book-Crossing's books were escaped twice, which left `"O" Is` as `\O\" Is"`."""
    return re.sub(r'\\"?', '"', cell.removesuffix('"')) if "\\" in cell else cell


def _columns(side: SideTable) -> Iterator[tuple[str, list[str]]]:
    """With "genres" added where MovieLens 100K or RecBole write them in their own way."""
    table = side.table
    flags = {}
    title = find_column(table.name, table.columns, "title")
    handle = column_called(table.columns, "handle")
    handles = [] if handle is None else table.cells(handle)
    for at, name in side.columns():
        cells = ["" if cell in ("NULL", "\\N") else clean(cell) for cell in table.cells(at)]
        if column_called(table.columns, "Book-Title") is not None:
            cells = list(map(_requoted, cells))
        if handles:  # Shopify describes a product on the row of its first variant alone
            firsts = dict(zip(reversed(handles), reversed(cells), strict=True)) | {"": ""}
            cells = [cell or firsts[handle] for cell, handle in zip(cells, handles, strict=True)]
        yield "title" if at == title else name, cells
        if name in ("class", "genre", "genres") and table.columns[at].endswith(":token_seq"):
            yield "genres", ["|".join(cell.split()) for cell in cells]
        if name in ML_100K_GENRES:
            flags[ML_100K_GENRES[name]] = [cell == "1" for cell in cells]
    if len(flags) == len(ML_100K_GENRES):
        yield (
            "genres",
            ["|".join(compress(flags, row)) for row in zip(*flags.values(), strict=True)],
        )
