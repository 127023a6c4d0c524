"""The usable rows of one ratings table, in the order of the file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from reticent.arrays import Floats, Ints, Mask
from reticent.data.reading import limits
from reticent.data.reading.columns import RatingColumns, key, rating_columns
from reticent.data.reading.ids import IdColumn, gather_ids, id_expression
from reticent.data.reading.table import EmptyTableError, Table
from reticent.data.reading.times import in_seconds, time_expression
from reticent.data.reading.workspace import Workspace
from reticent.data.scale import IMPLICIT, Scale, infer_scale
from reticent.errors import ReticentError, listing
from reticent.execution.threads import in_order

_LARGEST_RATING = 1e30  # well inside float32


@dataclass(frozen=True, eq=False)
class Events:
    name: str
    users: IdColumn
    items: IdColumn
    values: Floats
    times: Floats | None = None
    column: str | None = None
    """The name of the column of ratings, if there is one."""

    def times_or_nan(self) -> Floats:
        return np.full(len(self.values), np.nan) if self.times is None else self.times


def read_events(table: Table) -> Events:
    options = table.space.options
    columns = rating_columns(table.name, table.columns, table.has_header, options)
    _note_columns(table, columns)
    rating = None if options.implicit else columns.rating
    users, items, values, times = _scan(table, columns, rating)

    kept = np.ones(len(values), bool)

    def refuse(bad: Mask, column: int, fault: str, cure: str = "Mend it") -> None:
        table.refuse(bad & kept, column, fault, cure)
        kept[bad] = False

    def drop(unwanted: Mask, what: str) -> None:
        table.space.count(table.name, int((unwanted & kept).sum()), what)
        kept[unwanted] = False

    refuse(users.unusable(), columns.user, "is not an id")
    refuse(items.unusable(), columns.item, "is not an id")
    if table.has_header:
        repeated = users.where(name == table.columns[columns.user] for name in users.names)
        repeated &= items.where(name == table.columns[columns.item] for name in items.names)
        drop(repeated, "repeats of the header dropped")
    if rating is not None:
        refuse(np.isinf(values), rating, "is not a rating")
        drop(np.isnan(values), "rows dropped for an empty rating")
        if key(table.columns[rating]) == "bookrating" and not options.scale:
            drop(
                values == 0, "rows dropped since 0 means read but not rated (--implicit keeps them)"
            )
        if options.scale:
            low, high = np.float32(options.scale[0]), np.float32(options.scale[1])
            refuse((values < low) | (values > high), rating, "is outside --scale")
    if columns.time is not None and times is not None:
        cure = "Give a --time-format, ignore times with --time-column none"
        refuse(np.isinf(times), columns.time, "is not a time", cure)

    if not kept.any():
        raise EmptyTableError(table.name, "has no ratings")
    if not kept.all():
        users, items, values = users.keep(kept), items.keep(kept), values[kept]
        times = None if times is None else times[kept]
    times = None if times is None else in_seconds(table, times)
    column = None if rating is None else table.columns[rating]
    return Events(table.name, users, items, values, times, column)


def _scan(
    table: Table, columns: RatingColumns, rating: int | None
) -> tuple[IdColumn, IdColumn, Floats, Floats | None]:
    """One pass, after which a row takes 20 bytes however long its ids are."""
    expressions = [id_expression(table, columns.user), id_expression(table, columns.item)]
    expressions.append("1" if rating is None else table.number(rating))
    if columns.time is not None:
        expressions.append(time_expression(table, columns.time))
    parts: list[list[Any]] = [[] for _ in expressions]
    for batch in in_order(_compact, table.batches(*expressions)):
        for column, part in zip(parts, batch, strict=True):
            column.append(part)
        limits.check_count(table.name, sum(map(len, parts[0])), limits.ROWS, "rows")
    if not parts[0]:
        raise EmptyTableError(table.name, "has no ratings")
    users, items = (gather_ids(table, at, parts.pop(0)) for at in (columns.user, columns.item))
    pa.default_memory_pool().release_unused()
    values = np.concatenate(parts.pop(0))
    return users, items, values, np.concatenate(parts.pop()) if parts else None


def _compact(batch: pa.RecordBatch) -> list[Any]:
    users, items, ratings, *times = batch.columns
    values = ratings.to_numpy()
    return [
        users.dictionary_encode(),
        items.dictionary_encode(),
        np.where(np.abs(values) > _LARGEST_RATING, np.inf, values).astype(np.float32),
        *(column.to_numpy().copy() for column in times),
    ]


def scale_of(
    space: Workspace, name: str, column: str | None, levels: Floats, counts: Ints
) -> Scale:
    try:
        return IMPLICIT if column is None else infer_scale(levels, counts, space.options.scale)
    except ReticentError as error:
        raise ReticentError(f"{name}, column {column!r}: {error}") from None


def _note_columns(table: Table, columns: RatingColumns) -> None:
    roles = {at: role for role, at in vars(columns).items() if at is not None}
    if not table.has_header:
        order = ", ".join(roles.get(at, "unused") for at in range(max(roles) + 1))
        table.space.note(f"{table.name}: no header, so the columns were read as {order}.")
    unused = [name for at, name in enumerate(table.columns) if name and at not in roles]
    if unused:
        offer = columns.rating is None and not table.space.options.implicit
        cure = " If one holds ratings, name it with --rating-column." if offer else ""
        table.space.note(f"{table.name}: columns not used: {listing(unused)}.{cure}")
