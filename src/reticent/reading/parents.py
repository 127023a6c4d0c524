"""Which rows of an items file are variants of another, and what they take from it.

A shop says so in one of four ways: a variant names its parent, a parent lists its variants,
variants follow their parent's row, or they all share the name of a group.
"""

import re
from collections import ChainMap
from dataclasses import replace

from reticent.data.categories import column_key, listed_in
from reticent.data.variants import PARENT
from reticent.reading.columns import EXCLUDE, column_called, stated_column
from reticent.reading.item_key import is_id_name
from reticent.reading.side_tables import SideTable, text_cells
from reticent.reading.table import Table

_PARENT = re.compile(r"(post|product)?parent(product|item)?(id|sku|asin|code|number|no|handle)?")
_CHILDREN = re.compile(r"(configurable)?(variants|variations|children|(child|variant)(sku|id)s)")
_KIND = re.compile(r"(item|row|field|record)?type|item")
_VARIANT_KINDS = {"variant", "variation", "sku"}
_HANDLES = ("handle", "urlhandle", "handleid")
# These name a group, and never point to a row. In order of preference.
_GROUPS = ("itemgroupid", "masterid", "workid", *_HANDLES, "productid", "productcode")
_NO_PARENT = {"", "0", "-1", "none", "null", "nan", "na", "n/a"}

Columns = dict[str, list[str]]
Parents = dict[int, int]
"""For the row of a variant, that of its parent or of the first of its group."""


def without_borrowed_ids(side: SideTable) -> SideTable:
    """Variants and pictures may be numbered on their own, so that one has a product's id."""
    kinds = _kinds(side.table)
    if not kinds:
        return side
    rows = list(zip(side.ids, kinds, strict=True))
    products = {item for item, kind in rows if kind == "product"}
    return replace(
        side, ids=["" if it in products and kind != "product" else it for it, kind in rows]
    )


def with_parents(side: SideTable, columns: Columns) -> Columns:
    """Variants take their parent's title, and its cells or their group's where they have none.

    The column `PARENT` then has one value for a parent and all of its variants.
    """
    titles = columns.get("title", [])
    children, grouped = _variants(side, titles)
    parents = [children.get(row, grouped.get(row, row)) for row in range(len(side.ids))]
    filled = _filled({name: columns[name] for name in columns if name != PARENT}, parents)
    if not (children or grouped):
        return filled
    if titles:
        own = enumerate(filled["title"])
        filled["title"] = [titles[children.get(row, row)] or title for row, title in own]
        # A row with a title of its own is whole, and a sibling's sale or exclusion is not its.
        heads = [children.get(row, row) if titles[row] else at for row, at in enumerate(parents)]
        apart = [name for name in columns if name == EXCLUDE or "price" in name]
        filled |= _filled({name: columns[name] for name in apart}, heads)
    groups = {
        parent: side.ids[parent] or side.ids[row]
        for row, parent in enumerate(parents)
        if parent != row and (side.ids[parent] or side.ids[row])
    }
    return filled | {PARENT: [groups.get(parent, "") for parent in parents]}


def with_handles_filled(table: Table, columns: Columns) -> Columns:
    handle = column_called(table.columns, "handle")
    if handle is None:
        return columns
    firsts = _firsts(table.cells(handle))
    return _filled(columns, [firsts.get(row, row) for row in range(len(table.cells(handle)))])


def _variants(side: SideTable, titles: list[str]) -> tuple[Parents, Parents]:
    """Those whose parent has a row, and those that are only in a group."""
    table = side.table
    names = list(map(column_key, table.columns))
    if stated := table.space.options.parent_column:
        column = stated_column(table.name, table.columns, "--parent-column", stated)
    else:
        column = next((at for at in _others(side) if _PARENT.fullmatch(names[at])), None)
        if column is None and (children := _listed(side) or _following(table)):
            return children, {}
        if column is None:
            # As the key, a handle still joins the rows on which one product is spread.
            groups = (names.index(name) for name in _GROUPS if name in names)
            column = next(
                (at for at in groups if at != side.id_column or names[at] in _HANDLES), None
            )
    if column is None:
        return {}, {}
    cells = (cell.removeprefix("id:").removesuffix(".0") for cell in text_cells(table, column))
    named = ["" if cell.lower() in _NO_PARENT else cell for cell in cells]
    if names[column] in _GROUPS:
        return {}, _firsts(_continued(named, titles))
    rows = _rows_named(side, column, named)
    return {row: rows[name] for row, name in enumerate(named) if name in rows}, _firsts(named)


def _others(side: SideTable) -> list[int]:
    return [at for at, _ in side.columns()]


def _listed(side: SideTable) -> Parents:
    """From a cell of the parent such as `a,b` or `sku=a,size=S|sku=b,size=M`."""
    table = side.table
    rows = {item: row for row, item in enumerate(side.ids) if item}
    return {
        rows[item]: parent
        for at in _others(side)
        if _CHILDREN.fullmatch(column_key(table.columns[at]))
        for parent, cell in enumerate(text_cells(table, at))
        if not cell.isdecimal()  # a count
        for entry in listed_in(cell)
        if (item := entry.removeprefix("sku=")) in rows
    }


def _following(table: Table) -> Parents:
    parents = {}
    product = None
    for row, kind in enumerate(_kinds(table)):
        if kind == "product":
            product = row
        elif kind in _VARIANT_KINDS and product is not None:
            parents[row] = product
    return parents


def _kinds(table: Table) -> list[str]:
    """The cells of a column that calls some rows products and others variants, if there is one."""
    for at, name in enumerate(table.columns):
        if _KIND.fullmatch(column_key(name)):
            kinds = [cell.strip().lower() for cell in table.cells(at)]
            if "product" in kinds and not _VARIANT_KINDS.isdisjoint(kinds):
                return kinds
    return []


def _continued(groups: list[str], titles: list[str]) -> list[str]:
    """A row with neither a group nor a title is in the group of the row above."""
    groups = groups.copy()
    for row in range(1, len(titles)):
        if not (groups[row] or titles[row]):
            groups[row] = groups[row - 1]
    return groups


def _rows_named(side: SideTable, parent_column: int, named: list[str]) -> dict[str, int]:
    """The rows that the parents' names point to. One file may use both ids and SKUs for that."""
    table = side.table
    names = set(named) - {""}
    columns = [at for at in range(len(table.columns)) if at == 0 or is_id_name(table, at)]
    found = []
    for at in dict.fromkeys([side.id_column, *columns]):
        cells = [cell.removesuffix(".0") for cell in text_cells(table, at)]
        rows = {cell: row for row, cell in enumerate(cells) if cell in names}
        unique = len(rows) == sum(cell in names for cell in cells)
        # A number that lands on another parent's variant matched by chance.
        parents = {name: row for name, row in rows.items() if named[row] in ("", name)}
        if at != parent_column and unique and 2 * len(parents) > len(rows):
            found.append(parents)
    return dict(ChainMap(*sorted(found, key=len, reverse=True)))


def _firsts(groups: list[str]) -> Parents:
    firsts: dict[str, int] = {}
    return {row: firsts.setdefault(group, row) for row, group in enumerate(groups) if group}


def _filled(columns: Columns, parents: list[int]) -> Columns:
    return {
        name: [cell or cells[parent] for cell, parent in zip(cells, parents, strict=True)]
        for name, cells in columns.items()
    }
