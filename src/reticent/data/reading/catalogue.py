"""Titles and the other columns of the items."""

from collections.abc import Sequence
from dataclasses import replace

from reticent.data.dataset import Dataset
from reticent.data.reading.columns import find_column
from reticent.data.reading.ids import clean
from reticent.data.reading.side_tables import SideTable
from reticent.data.reading.workspace import Workspace


def with_items(space: Workspace, data: Dataset, sides: Sequence[SideTable]) -> Dataset:
    columns: dict[str, list[str]] = {}
    for side in sides:
        title = find_column(side.table.name, side.table.columns, "title")
        for at, name in side.columns():
            cells, name = [*side.table.cells(at), ""], "title" if at == title else name
            before = columns.get(name) or [""] * len(data.items)
            rows = zip(side.rows.tolist(), before, strict=True)
            columns[name] = [_filled(cells[row]) or earlier for row, earlier in rows]
    titles = zip(columns.pop("title", data.titles), data.items, strict=True)
    return replace(
        data,
        titles=[title or item for title, item in titles],
        item_columns={
            name: cells for name, cells in columns.items() if any(cells) or space.options.verbatim
        },
    )


def _filled(cell: str) -> str:
    return "" if cell in ("NULL", "\\N") else clean(cell)
