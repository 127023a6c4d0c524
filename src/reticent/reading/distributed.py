"""Read Parquet parts on a cluster. The driver gets the ids and the side tables, and no rating."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from reticent.arrays import Floats, Ints
from reticent.data.cluster import ClusterShards
from reticent.data.dataset import Dataset
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.train_set import shard_count
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.options import flag
from reticent.progress import stage
from reticent.reading.formats.tables import parquet_table
from reticent.reading.ids import IdColumn, in_id_order
from reticent.reading.item_key import item_weights
from reticent.reading.locations import PARQUET_MAGIC, Location, locate, starts_with
from reticent.reading.log.events import Events, read_events, scale_of
from reticent.reading.log.matrix import assemble, kept_items, note_repeats, note_returns, with_only
from reticent.reading.options import ReadOptions
from reticent.reading.pipeline import described, excluded_items, items_files
from reticent.reading.table import EmptyTableError
from reticent.reading.workspace import Workspace, failures_of, workspace

_ONE_MACHINE = (
    *("min_user_ratings", "min_item_ratings", "shared_items", "separate_users", "link"),
    *("table", "query", "layout", "separate_items"),
)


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


@dataclass(frozen=True, eq=False)
class DistributedData:
    known: Dataset
    """Everything but the ratings, of which it has none. Its users are in shard order."""
    shards: ClusterShards[UserShard]
    sizes: Sequence[int]
    """How many users each shard has."""
    latest: float
    """The time of the newest rating, or NaN."""


def read_distributed(client: Any, given: object, options: ReadOptions) -> DistributedData:
    _check(given, options)
    with stage("Reading on the cluster"), workspace(options) as space:
        locations = locate(space, str(given), "ratings")
        name = locations["ratings"].name
        located = [("ratings", locations)]
        read, summaries = _read_parts(client, space, locations["ratings"])
        scale = _scale(space, name, summaries).liking_above(options.like_above)
        items = in_id_order(read.sum(item_ids))
        latest = float(np.fmax.reduce([part.latest for part in summaries]))
        timed = not np.isnan(latest)

        weakest = min(float(part.levels.min(initial=1)) for part in summaries)
        returns = scale.implicit and weakest < 0 and not any(p.rating_column for p in summaries)

        def sharded(count: int) -> tuple[ClusterShards[UserShard], int]:
            rows = read.map(with_shard_numbers, items, scale, timed, count)
            shuffled = rows.exchanged(count, in_shards, concatenated)
            shards = shuffled.map(user_shard, items, scale)
            n_pairs = shards.sum(count_ratings)
            return shards.map(without_returns) if returns else shards, n_pairs

        n_rows = sum(int(part.counts.sum()) for part in summaries)
        shards, n_pairs = sharded(shard_count(n_rows))
        n_ratings = shards.sum(count_ratings)
        note_repeats(space, n_rows - n_pairs, timed, scale)
        note_returns(space, n_pairs - n_ratings, n_pairs)
        raters = shards.sum(ratings_per_item)
        rated = raters > 0
        standing = items.take(np.flatnonzero(rated))
        files = items_files(space, located, standing, lambda: shards.sum(weigh_items)[rated])
        kept = np.flatnonzero(rated)[kept_items(space, standing, excluded_items(space, files))]
        count = shard_count(int(raters[kept].sum()))
        if count != shard_count(n_rows):  # only now is the number of ratings known
            shards, _ = sharded(count)
        if len(kept) < len(items):
            shards = shards.map(with_items, kept)
            items = items.take(kept)

        ids = shards.gather(attrgetter("ids"))
        users = Vocabulary(chain.from_iterable(ids))
        none = np.empty(0, np.int32)
        ratings = Ratings.from_triples(none, none, none, (len(users), len(items)))
        graded = scale.implicit and shards.sum(count_weak) > 0
        known = Dataset(users, items, ratings, scale, items.ids)
        known = described(space, known, located, files, {}, graded)
        return DistributedData(known, shards, list(map(len, ids)), latest)


def _read_parts(
    client: Any, space: Workspace, location: Location
) -> tuple[ClusterShards[Part], list[PartSummary]]:
    paths = ClusterShards.of(client, _parquet_parts(location))
    root = location.root and location.root.absolute()
    options = space.options
    options = replace(options, users=None, items=None)
    read = paths.map(read_part, root, options)
    summaries = read.gather(attrgetter("summary"))
    for part in summaries:
        space.guessed |= part.guessed
    shown: dict[str, Any] = {  # what one part shows holds for them all
        name: part.guessed[name]
        for part in summaries
        for name in ("guest_id", "event_column")
        if part.guessed.get(name, "none") != "none"
    }
    if guest_id := shown.get("guest_id"):
        space.note(f"{location.name}: one user id stands for any guest; see --guest-id.")
        space.example(f"{location.name}: user {guest_id!r} stands for any guest.")
    if shown:
        space.guessed |= shown
        read = paths.map(read_part, root, replace(options, **shown))
        summaries = read.gather(attrgetter("summary"))
    for part in summaries:  # one note of each kind, with the parts' counts added
        space.notes.update(
            {text.replace(part.name, location.name): n for text, n in part.notes.items()}
        )
    return read, summaries


def _check(given: object, options: ReadOptions) -> None:
    if not isinstance(given, str | os.PathLike):
        raise ReticentError(
            "On a cluster the workers read the ratings, so give the path of one Parquet table, "
            f"not a {type(given).__name__}."
        )
    for name in _ONE_MACHINE:
        value = getattr(options, name)
        if value is not None and not (
            isinstance(value, int) and value <= getattr(ReadOptions, name)
        ):
            raise ReticentError(
                f"{flag(name)} does not work on a cluster. Write the ratings that "
                "you want as one Parquet table, or train on one machine."
            )


def _parquet_parts(location: Location) -> list[Path]:
    if location.paths and starts_with(location.paths[0], PARQUET_MAGIC):
        return [path.absolute() for path in location.paths]
    raise ReticentError(
        f"{location.name} is not Parquet, which is all that a cluster reads. "
        "Write the ratings as a folder of Parquet parts, or train on one machine."
    )


def _scale(space: Workspace, name: str, summaries: Sequence[PartSummary]) -> Scale:
    columns = {part.rating_column: part.name for part in summaries if len(part.levels)}
    if not columns:
        raise ReticentError(f"{name} has no ratings in any part. {summaries[0].empty}")
    if len(columns) > 1:
        one, other, *_ = columns.values()
        raise ReticentError(
            f"{one} and {other} differ in their column of ratings. Make them alike."
        )
    (column,) = columns
    levels, at = np.unique(np.concatenate([one.levels for one in summaries]), return_inverse=True)
    counts = np.bincount(at, np.concatenate([one.counts for one in summaries])).astype(np.int64)
    return scale_of(space, name, column, levels, counts)


# The rest runs on the workers.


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
    return _with_ratings(shard, shard.ratings.keep(shard.ratings.values > 0))


def _with_ratings(shard: UserShard, ratings: Ratings) -> UserShard:
    """And only the users who have some."""
    users = np.flatnonzero(ratings.per_user())
    return UserShard(
        Vocabulary(shard.ids).take(users).ids, shard.keys[users], ratings.take_users(users)
    )


def ratings_per_item(shard: UserShard) -> Ints:
    return shard.ratings.per_item()


def with_items(shard: UserShard, items: Ints) -> UserShard:
    ratings = shard.ratings.keep(np.isin(shard.ratings.items, items))
    return _with_ratings(shard, with_only(ratings, items))


def weigh_items(shard: UserShard) -> Floats:
    return item_weights(shard.ratings, shard.ids)


def count_weak(shard: UserShard) -> int:
    return int((shard.ratings.values < 1).sum())
