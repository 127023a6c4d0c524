"""What a worker does to read: from a Parquet part to rows, and from rows to its users' ratings."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from reticent.arrays import Floats, Ints
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.reading.events import Events, NoRatingsError, Rows, read_rows
from reticent.data.reading.formats import parquet_table
from reticent.data.reading.ids import IdColumn
from reticent.data.reading.layouts import Place
from reticent.data.reading.matrix import assemble
from reticent.data.reading.options import ReadOptions
from reticent.data.reading.workspace import failures_of, workspace
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary


class Part(NamedTuple):
    name: str
    rows: Rows | None
    """Nothing for a part without a usable row, which is common in a partitioned table."""
    notes: list[str]


class Survey(NamedTuple):
    """What the driver learns of a part."""

    name: str
    notes: list[str]
    rating_column: str | None
    levels: Floats
    counts: Ints
    latest: float


@dataclass(frozen=True, eq=False)
class Residents:
    """The users of one shard, in order of their keys."""

    ids: tuple[str, ...]
    keys: Ints
    ratings: Ratings


def read_part(path: Path, options: ReadOptions) -> Part:
    name, rows = str(path), None
    with workspace(options) as space, failures_of(name), suppress(NoRatingsError):
        rows = read_rows(parquet_table(space, Place("ratings", name, [path]), [path]))
    return Part(name, rows, [note.removeprefix(f"{name}: ") for note in space.notes])


def survey(part: Part) -> Survey:
    rows = part.rows
    levels, counts = np.unique(rows.values if rows else np.empty(0, np.float32), return_counts=True)
    column = rows.rating_column if rows else None
    latest = np.nan if not rows or rows.times is None else float(np.nanmax(rows.times))
    return Survey(part.name, part.notes, column, levels, counts, latest)


def item_ids(part: Part) -> set[str]:
    return part.rows.items.used() if part.rows else set()


def addressed(part: Part, items: Vocabulary, timed: bool, count: int) -> Any:
    """An Arrow table of the rows, each with the number of the shard that is its user's home."""
    nobody = IdColumn([], np.empty(0, np.int32))
    rows = part.rows or Rows(nobody, nobody, np.empty(0, np.float32), None, None)
    homes = (user_keys(rows.users.names) % np.uint64(count)).astype(np.int32)
    columns = {
        "home": homes[rows.users.codes],
        "user": pa.array(rows.users.names, pa.string()).take(rows.users.codes),
        "item": items.rows(rows.items.names).astype(np.int32)[rows.items.codes],
        "value": rows.values,
    }
    if timed:
        columns["time"] = np.full(len(rows.values), np.nan) if rows.times is None else rows.times
    return pa.table(columns)


def bound_for(rows: Any, homes: range) -> Any:
    home = rows["home"].to_numpy()
    return rows.filter((homes.start <= home) & (home < homes.stop))


def end_to_end(tables: list[Any]) -> Any:
    return pa.concat_tables(tables)


def settle(rows: Any, items: Vocabulary, scale: Scale) -> Residents:
    """Rows come in the order of the parts, so repeats resolve as they do on one machine."""
    values, rated = rows["value"].to_numpy(), rows["item"].to_numpy()
    times = rows["time"].to_numpy() if "time" in rows.column_names else None
    if not len(rows):
        nothing = Ratings.from_triples(rated, rated, values, (0, len(items)), times)
        return Residents((), user_keys([]), nothing)
    coded = rows["user"].dictionary_encode().combine_chunks()
    users = IdColumn(coded.dictionary.to_pylist(), coded.indices.to_numpy())
    data = assemble([Events("", users, IdColumn(items.ids, rated), values, times, scale)], scale)
    renumbered = items.rows(data.items).astype(np.int32)[data.ratings.items]
    ratings = replace(data.ratings, items=renumbered, n_items=len(items))
    keys = user_keys(data.users)
    order = np.argsort(keys, kind="stable")
    return Residents(data.users.take(order).ids, keys[order], ratings.take_users(order))


def count_ratings(residents: Residents) -> int:
    return len(residents.ratings)


def user_ids(residents: Residents) -> tuple[str, ...]:
    return residents.ids
