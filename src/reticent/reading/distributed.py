"""Read Parquet parts on a cluster. The driver gets the ids and the side tables, and no rating."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from reticent.data.cluster import ClusterShards
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.train_set import shard_count
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.progress import stage
from reticent.reading import parts
from reticent.reading.events import scale_of
from reticent.reading.ids import in_id_order
from reticent.reading.locations import PARQUET_MAGIC, Location, locate, starts_with
from reticent.reading.matrix import note_repeats, note_returns
from reticent.reading.options import ReadOptions
from reticent.reading.pipeline import described, side_locations
from reticent.reading.workspace import Workspace, workspace

_ONE_MACHINE = (
    *("min_user_ratings", "min_item_ratings", "shared_items", "separate_users", "link"),
    *("table", "query", "layout"),
)


@dataclass(frozen=True, eq=False)
class DistributedData:
    known: Dataset
    """Everything but the ratings, of which it has none. Its users are in shard order."""
    shards: ClusterShards[parts.UserShard]
    sizes: Sequence[int]
    """How many users each shard has."""
    latest: float
    """The time of the newest rating, or NaN."""


def read_distributed(client: Any, given: object, options: ReadOptions) -> DistributedData:
    _check(given, options)
    with stage("Reading on the cluster"), workspace(options) as space:
        locations = locate(space, str(given), "ratings")
        name = locations["ratings"].name
        sides = side_locations(space, {"ratings": locations})
        read, summaries = _read_parts(client, space, locations["ratings"])
        scale = _scale(space, name, summaries).liking_above(options.like_above)
        items = in_id_order(read.sum(parts.item_ids))
        latest = float(np.fmax.reduce([part.latest for part in summaries]))
        timed = not np.isnan(latest)

        weakest = min(float(part.levels.min(initial=1)) for part in summaries)
        returns = scale.implicit and weakest < 0 and not any(p.rating_column for p in summaries)

        def sharded(count: int) -> tuple[ClusterShards[parts.UserShard], int]:
            rows = read.map(parts.with_shard_numbers, items, scale, timed, count)
            shuffled = rows.exchanged(count, parts.in_shards, parts.concatenated)
            shards = shuffled.map(parts.user_shard, items, scale)
            n_pairs = shards.sum(parts.count_ratings)
            return shards.map(parts.without_returns) if returns else shards, n_pairs

        n_rows = sum(int(part.counts.sum()) for part in summaries)
        shards, n_pairs = sharded(shard_count(n_rows))
        n_ratings = shards.sum(parts.count_ratings)
        note_repeats(space, n_rows - n_pairs, timed, scale)
        note_returns(space, n_pairs - n_ratings, n_pairs)
        if shard_count(n_ratings) != shard_count(n_rows):  # only now are the repeats known
            shards, _ = sharded(shard_count(n_ratings))
        if returns:
            kept = np.flatnonzero(shards.sum(parts.ratings_per_item))
            shards = shards.map(parts.with_items, kept)
            items = items.take(kept)

        ids = shards.gather(attrgetter("ids"))
        users = Vocabulary(chain.from_iterable(ids))
        none = np.empty(0, np.int32)
        ratings = Ratings.from_triples(none, none, none, (len(users), len(items)))
        graded = scale.implicit and shards.sum(parts.count_weak) > 0
        known = Dataset(users, items, ratings, scale, items.ids)
        known = described(space, known, sides, {"ratings": {}}, graded)
        return DistributedData(known, shards, list(map(len, ids)), latest)


def _read_parts(
    client: Any, space: Workspace, location: Location
) -> tuple[ClusterShards[parts.Part], list[parts.PartSummary]]:
    paths = ClusterShards.of(client, _parquet_parts(location))
    root = location.root and location.root.absolute()
    options = space.options
    options = replace(options, users=None, items=None)
    read = paths.map(parts.read_part, root, options)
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
        read = paths.map(parts.read_part, root, replace(options, **shown))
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
                f"--{name.replace('_', '-')} does not work on a cluster. Write the ratings that "
                "you want as one Parquet table, or train on one machine."
            )


def _parquet_parts(location: Location) -> list[Path]:
    if isinstance(location.content, list) and starts_with(location.content[0], PARQUET_MAGIC):
        return [path.absolute() for path in location.content]
    raise ReticentError(
        f"{location.name} is not Parquet, which is all that a cluster reads. "
        "Write the ratings as a folder of Parquet parts, or train on one machine."
    )


def _scale(space: Workspace, name: str, summaries: Sequence[parts.PartSummary]) -> Scale:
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
