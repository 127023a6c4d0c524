"""The small inputs of other commands: lists of items, pairs of ids and users' vectors."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import pyarrow as pa

from reticent.arrays import Floats
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.reading.columns import KEY_COLUMNS, column_called, find_column
from reticent.reading.formats.tables import open_table
from reticent.reading.ids import id_text, read_ids
from reticent.reading.locations import locate
from reticent.reading.options import Input
from reticent.reading.side_tables import align, id_column
from reticent.reading.table import Table
from reticent.reading.workspace import workspace
from reticent.threads import blocks

_COLUMNS_AT_ONCE = 256


def read_item_list(given: Input | Iterable[object]) -> list[str]:
    """Distinct ids, from one id a line, a table with an item column, or any iterable."""
    is_table = hasattr(given, "__arrow_c_stream__") and hasattr(given, "columns")
    if not is_table and not isinstance(given, str | os.PathLike):
        values = given.to_pylist() if hasattr(given, "to_pylist") else given
        return list(dict.fromkeys(map(id_text, cast(Iterable[object], values))))
    with _opened(cast(Input, given), "items", spaces=False) as table:
        return list(dict.fromkeys(_ids(table, id_column(table, "item"))))


def read_id_pairs(given: Input | Mapping[Any, Any]) -> dict[str, str]:
    """The first column's ids to the second's, unless the header is that of `protect`'s key."""
    if isinstance(given, Mapping):
        return {id_text(first): id_text(second) for first, second in given.items()}
    with _opened(given, "pairs") as table:
        return id_pairs(table)


def id_pairs(table: Table) -> dict[str, str]:
    named = [at for name in KEY_COLUMNS if (at := column_called(table.columns, name)) is not None]
    if len(named) != 2 and len(table.columns) != 2:
        raise ReticentError(f"{table.name} needs 2 columns of ids, not {len(table.columns)}.")
    pairs: dict[str, str] = {}
    columns = (_ids(table, at) for at in (named if len(named) == 2 else [0, 1]))
    for row, (first, second) in enumerate(zip(*columns, strict=True)):
        if pairs.setdefault(first, second) != second:
            raise ReticentError(
                f"{table.name}, {table.position(row)}: {first!r} is paired with both "
                f"{pairs[first]!r} and {second!r}. Keep one."
            )
    return pairs


def read_vectors(given: Input | Mapping[Any, Any], ids: Vocabulary, role: str = "user") -> Floats:
    """A float32 row for each user or item, NaN for those without a vector.

    `given` maps ids to vectors, or has an id column and numeric columns or one of lists.
    """
    with _opened(
        _as_frame(given, role) if isinstance(given, Mapping) else given, "vectors"
    ) as table:
        table = table.loaded()
        side = align(table, role, ids)
        columns = [at for at, _ in side.columns() if table.columns[at]]
        if not columns:
            raise ReticentError(f"{table.name} has ids, but no columns of numbers beside them.")
        sample = table.first(table.text(columns[0]), f"WHERE c{columns[0]} IS NOT NULL") or ("",)
        if len(columns) == 1 and sample[0].lstrip().startswith(("[", "{")):
            vectors = _lists(table, columns[0])
        else:
            vectors = _side_by_side(table, columns)
        broken = ~np.isfinite(vectors).all(axis=1) & ~np.isnan(vectors).all(axis=1)
        if broken.any():
            raise ReticentError(
                f"{table.name}, {table.position(int(broken.argmax()))}: a vector needs "
                f"{vectors.shape[1]} finite numbers, like the others. Mend or remove the row."
            )
        aligned: Floats = vectors[side.rows]
        aligned[side.rows < 0] = np.nan
        return aligned


def read_top_lists(given: Input | Mapping[Any, Any]) -> dict[str, list[str]]:
    """Each user's distinct items.

    A table has a row per user and item, or else a row per user, with the items in the other
    columns or as a list in one: `[a, b]` or `a|b`.
    """
    if isinstance(given, Mapping):
        for items in given.values():
            if isinstance(items, str) or not isinstance(items, Iterable):
                raise ReticentError(f"Recommendations can't be {items!r:.60}. Give a list of ids.")
        return {id_text(user): read_item_list(list(items)) for user, items in given.items()}
    with _opened(given, "recommendations") as opened:
        table = opened.loaded()
        user = id_column(table, "user")
        users = _ids(table, user)
        others = [at for at, name in enumerate(table.columns) if name and at != user]
        if not others:
            raise ReticentError(f"{table.name} has users, but no column of items beside them.")
        if (named := find_column(table.name, table.columns, "item")) is not None:
            others = [named]
        elif len(set(users)) < len(users):
            others = others[:1]
        lists: dict[str, list[str]] = {name: [] for name in users}
        for column in others:
            for name, cell in zip(users, read_ids(table, column).tolist(), strict=True):
                listed = cell.startswith(("[", "{")) or "|" in cell
                lists[name] += re.findall(r"""[^][{}|,"'\s]+""", cell) if listed else [cell]
    return {name: list(dict.fromkeys(filter(None, items))) for name, items in lists.items()}


@contextmanager
def _opened(given: Input, role: str, spaces: bool = True) -> Iterator[Table]:
    with workspace() as space:
        yield open_table(space, locate(space, given, role)[role], spaces)


def _ids(table: Table, column: int) -> list[str]:
    ids = read_ids(table, column)
    if (unusable := ids.unusable()).any():
        place = table.position(int(unusable.argmax()))
        raise ReticentError(f"{table.name}, {place} lacks an id. Mend or remove it.")
    return ids.tolist()


def _as_frame(vectors: Mapping[Any, Any], role: str) -> Input:
    try:
        rows = [np.asarray(vector, np.float32).ravel() for vector in vectors.values()]
    except (TypeError, ValueError) as error:
        raise ReticentError(f"Each {role}'s vector must be numbers: {error}.") from error
    ids = pa.array([id_text(user) for user in vectors], pa.string())
    return cast(Input, pa.table({role: ids, "vector": pa.array(rows, pa.list_(pa.float32()))}))


def _side_by_side(table: Table, columns: list[int]) -> Floats:
    """Cells are read as one long column, since DuckDB plans an expression for each very slowly."""
    parts = []
    for block in blocks(len(columns), _COLUMNS_AT_ONCE):
        own = columns[block]
        as_text = "::VARCHAR" if len({table.types[at] for at in own}) > 1 else ""
        cells = ", ".join(f"c{at}{as_text}" for at in own)
        long = Table.of(table.space, table.name, f"(SELECT unnest([{cells}]) FROM {table.view})")
        batches = long.batches(f"coalesce(TRY_CAST({long.number(0)} AS FLOAT), 'inf'::FLOAT)")
        parts.append(np.concatenate([batch.column(0) for batch in batches]).reshape(-1, len(own)))
    vectors = np.hstack(parts)
    for at, values in zip(columns, vectors.T, strict=True):
        table.refuse(np.isinf(values), at, "is not a number", "Keep only ids and numbers")
    return vectors


def _lists(table: Table, column: int) -> Floats:
    """A list of another length, or with a cell that is no number, becomes infinities."""
    cell = f"c{column}"
    text = (
        f"regexp_extract_all({cell}, '[^][{{}},\\s]+')"
        if table.types[column] == "VARCHAR"
        else cell
    )
    vector = f"TRY_CAST({text} AS FLOAT[])"
    (size,) = table.first(f"greatest(mode(nullif(len({vector}), 0)), 1)") or (1,)
    filled = (
        f"CASE WHEN list_count({vector}) = {size} AND len({vector}) = {size} THEN {vector} ELSE "
        f"list_resize([]::FLOAT[], {size}, if({cell} IS NULL, 'nan', 'inf')::FLOAT) END"
    )
    parts = [batch.column(0).flatten().to_numpy() for batch in table.batches(filled)]
    return np.concatenate(parts).reshape(-1, size)
