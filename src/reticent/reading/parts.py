"""What a worker does to read: from a Parquet part to rows, and from rows to a shard of users."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from reticent.arrays import Floats, Ints
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary
from reticent.reading.events import Events, read_events
from reticent.reading.formats import parquet_table
from reticent.reading.ids import IdColumn
from reticent.reading.matrix import assemble, with_only
from reticent.reading.options import ReadOptions
from reticent.reading.table import EmptyTableError
from reticent.reading.workspace import failures_of, workspace


class PartSummary(NamedTuple):
    """What the driver learns of a part."""

    name: str
    notes: Counter[str]
    guessed: dict[str, str]
    rating_column: str | None
    levels: Floats
    counts: Ints
    latest: float
    empty: str | None
    """Why it has no usable row, if so."""


class Part(NamedTuple):
    events: Events
    summary: PartSummary


@dataclass(frozen=True, eq=False)
class UserShard:
    """The users of one shard, in order of their keys."""

    ids: tuple[str, ...]
    keys: Ints
    ratings: Ratings


def read_part(path: Path, root: Path | None, options: ReadOptions) -> Part:
    """A part may have no usable row, which is common in a partitioned table."""
    name = str(path)
    no_ids = IdColumn([], np.empty(0, np.int32))
    events = Events(name, no_ids, no_ids, np.empty(0, np.float32))
    empty = None
    with workspace(options) as space, failures_of(name):
        try:
            events = read_events(parquet_table(space, name, [path], root))
        except EmptyTableError as error:
            empty = str(error)
    levels, counts = np.unique(events.values, return_counts=True)
    latest = np.nan if events.times is None else float(np.nanmax(events.times))
    summary = PartSummary(
        name, space.notes, space.guessed, events.column, levels, counts, latest, empty
    )
    return Part(events, summary)


def item_ids(part: Part) -> set[str]:
    return part.events.items.used()


def with_shard_numbers(
    part: Part, items: Vocabulary, scale: Scale, timed: bool, count: int
) -> pa.Table:
    """The rows, each with the number of its user's shard."""
    rows = part.events.on(scale)
    shards = (user_keys(rows.users.names) % np.uint64(count)).astype(np.int32)
    columns = {
        "shard": shards[rows.users.codes],
        "user": pa.array(rows.users.names, pa.string()).take(rows.users.codes),
        "item": items.rows(rows.items.names).astype(np.int32)[rows.items.codes],
        "value": rows.values,
    }
    return pa.table(columns | ({"time": rows.times_or_nan()} if timed else {}))


def in_shards(rows: pa.Table, shards: range) -> pa.Table:
    shard = rows["shard"].to_numpy()
    return rows.filter((shards.start <= shard) & (shard < shards.stop))


def concatenated(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables)


def user_shard(rows: pa.Table, items: Vocabulary, scale: Scale) -> UserShard:
    """Rows come in the order of the parts, so repeats resolve as they do on one machine."""
    values = rows["value"].to_numpy()
    rated = rows["item"].to_numpy()
    times = rows["time"].to_numpy() if "time" in rows.column_names else None
    if not len(rows):
        nothing = Ratings.from_triples(rated, rated, values, (0, len(items)), times)
        return UserShard((), user_keys([]), nothing)
    coded = rows["user"].dictionary_encode().combine_chunks()
    users = IdColumn(coded.dictionary.to_pylist(), coded.indices.to_numpy())
    data = assemble([Events("", users, IdColumn(items.ids, rated), values, times)], scale)
    renumbered = items.rows(data.items).astype(np.int32)[data.ratings.items]
    ratings = replace(data.ratings, items=renumbered, n_items=len(items))
    keys = user_keys(data.users)
    order = np.argsort(keys, kind="stable")
    return UserShard(data.users.take(order).ids, keys[order], ratings.take_users(order))


def count_ratings(shard: UserShard) -> int:
    return len(shard.ratings)


def without_returns(shard: UserShard) -> UserShard:
    ratings = shard.ratings.keep(shard.ratings.values > 0)
    users = np.flatnonzero(ratings.per_user())
    return UserShard(
        Vocabulary(shard.ids).take(users).ids, shard.keys[users], ratings.take_users(users)
    )


def ratings_per_item(shard: UserShard) -> Ints:
    return shard.ratings.per_item()


def with_items(shard: UserShard, items: Ints) -> UserShard:
    return replace(shard, ratings=with_only(shard.ratings, items))


def count_weak(shard: UserShard) -> int:
    return int((shard.ratings.values < 1).sum())
