"""Titles from the names that an order export repeats on each row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reticent.data.vocabulary import Vocabulary
from reticent.reading.columns import RatingColumns, stated_column, title_columns
from reticent.reading.ids import IdColumn, clean, numbered, read_ids
from reticent.reading.items import without_entities
from reticent.reading.table import Table
from reticent.reading.workspace import Workspace

_ROWS_TO_JUDGE = 50_000
_MOST_ITEMS_PER_NAME = 20


def with_title_column(table: Table, columns: RatingColumns) -> RatingColumns:
    if stated := table.space.options.title_column:
        title = stated_column(table.name, table.columns, "--title-column", stated)
    else:
        unused = (
            at for at in title_columns(table.columns, columns.item) if at not in columns.roles()
        )
        title = next((at for at in unused if _names_the_items(table, columns, at)), None)
    if title is None or title == columns.item:
        return columns
    table.space.guessed["titles"] = table.columns[title]
    table.space.note(
        f"{table.name}: the titles are from column {table.columns[title]!r}; see --title-column."
    )
    return replace(columns, title=title)


def read_names(table: Table, column: int) -> IdColumn:
    cells = read_ids(table, column, tidy=False)
    names = ["" if name in ("NULL", "\\N") else clean(name) for name in cells.names]
    return IdColumn([" ".join(without_entities(name).split()) for name in names], cells.codes)


def commonest_names(
    space: Workspace, files: Sequence[tuple[IdColumn, IdColumn, IdColumn]]
) -> dict[str, str]:
    """For each item, the name in most users' rows. Each file gives its users, items and names.

    A name that only one of several users has may be a note or an engraving, and is never taken.
    """
    ids: dict[str, Vocabulary] = {}
    codes = {}
    for role, columns in zip(("who", "item", "name"), zip(*files, strict=True), strict=True):
        ids[role], rows = numbered(columns)
        codes[role] = np.concatenate(rows)
    view = space.new_name()
    space.sql.register(view, pa.table(codes))
    blank = ids["name"].rows([""])[0]
    found = space.sql.sql(f"""
        SELECT item, first(name ORDER BY users DESC, name)
        FROM (SELECT item, name, count(DISTINCT who) AS users FROM {view} GROUP BY item, name)
        JOIN (SELECT item, count(DISTINCT who) AS raters FROM {view} GROUP BY item) USING (item)
        WHERE name <> {blank} AND users >= least(raters, 2)
        GROUP BY item
    """).fetchall()
    space.sql.unregister(view)
    return {ids["item"][item]: ids["name"][name] for item, name in found}


def _names_the_items(table: Table, columns: RatingColumns, column: int) -> bool:
    """Whether an item's users mostly share one value, unlike a review's title or a buyer's name."""
    counted = table.space.sql.sql(f"""
        WITH names AS (
            SELECT item, name, count(DISTINCT who) AS users FROM (
                SELECT c{columns.user} AS who, c{columns.item} AS item, {table.text(column)} AS name
                FROM {table.view} LIMIT {_ROWS_TO_JUDGE}
            ) WHERE name <> '' GROUP BY item, name
        ), items AS (SELECT max(users) AS most, sum(users) AS total FROM names GROUP BY item)
        SELECT sum(most - 1), sum(total - 1), count(*), (SELECT count(DISTINCT name) FROM names)
        FROM items
    """)
    agreeing, compared, items, names = counted.fetchall()[0]
    return bool(names > 1 and 2 * agreeing > compared and items <= _MOST_ITEMS_PER_NAME * names)
