"""Read Parquet parts on a cluster. The driver gets the ids and the side tables, and no rating."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from reticent.data.cohort import shard_count
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.reading import parts
from reticent.data.reading.events import NoRatingsError, scale_of
from reticent.data.reading.formats import PARQUET_MAGIC
from reticent.data.reading.ids import IdColumn, numbered
from reticent.data.reading.layouts import Place, locate
from reticent.data.reading.matrix import note_repeats
from reticent.data.reading.options import ReadOptions
from reticent.data.reading.pipeline import described, side_places
from reticent.data.reading.workspace import Workspace, workspace
from reticent.data.scale import IMPLICIT, Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.execution.cluster import ClusterShards
from reticent.progress import stage

_ONE_MACHINE = (
    *("min_user_ratings", "min_item_ratings", "shared_items", "separate_users", "link"),
    *("table", "query"),
)
_COUNTED = re.compile(r"(.*): ([\d,]+)\.")


@dataclass(frozen=True, eq=False)
class Spread:
    known: Dataset
    """Everything but the ratings, of which it has none. Its users are in shard order."""
    shards: ClusterShards[parts.Residents]
    sizes: Sequence[int]
    """How many users each shard has."""
    latest: float
    """The time of the newest rating, or NaN."""


def read_spread(client: Any, given: object, options: ReadOptions) -> Spread:
    _check(given, options)
    with stage("Reading on the cluster"), workspace(options) as space:
        places = locate(space, str(given), "ratings")
        name, sides = places["ratings"].name, side_places(space, {"ratings": places})
        paths = ClusterShards.of(client, _parquet_parts(places["ratings"]))
        read = paths.map(parts.read_part, replace(options, users=None, items=None))
        surveys = read.gather(parts.survey)
        _add_notes(space, name, surveys)
        scale = _scale(space, name, surveys).liking_above(options.like_above)
        names = list(read.sum(parts.item_ids))
        items, _ = numbered([IdColumn(names, np.arange(len(names)))])
        latest = float(np.fmax.reduce([survey.latest for survey in surveys]))
        timed = not np.isnan(latest)

        def settled(count: int) -> ClusterShards[parts.Residents]:
            rows = read.map(parts.addressed, items, timed, count)
            homed = rows.exchanged(count, parts.bound_for, parts.end_to_end)
            return homed.map(parts.settle, items, scale)

        n_rows = sum(int(survey.counts.sum()) for survey in surveys)
        shards = settled(shard_count(n_rows))
        n_ratings = shards.sum(parts.count_ratings)
        if shard_count(n_ratings) != shard_count(n_rows):  # only now are the repeats known
            shards = settled(shard_count(n_ratings))
        note_repeats(space, n_rows - n_ratings, timed)

        ids = shards.gather(parts.user_ids)
        users, none = Vocabulary(chain.from_iterable(ids)), np.empty(0, np.int32)
        ratings = Ratings.from_triples(none, none, none, (len(users), len(items)))
        known = described(
            space, Dataset(users, items, ratings, scale, items.ids), sides, {"ratings": {}}
        )
        return Spread(known, shards, list(map(len, ids)), latest)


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


def _parquet_parts(place: Place) -> list[Path]:
    if isinstance(place.content, list):
        with place.content[0].open("rb") as first:
            if first.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC:
                return [path.absolute() for path in place.content]
    raise ReticentError(
        f"{place.name} is not Parquet, which is all that a cluster reads. "
        "Write the ratings as a folder of Parquet parts, or train on one machine."
    )


def _scale(space: Workspace, name: str, surveys: Sequence[parts.Survey]) -> Scale:
    columns = {survey.rating_column: survey.name for survey in surveys if len(survey.levels)}
    if not columns:
        raise NoRatingsError(name)
    if len(columns) > 1:
        one, other, *_ = columns.values()
        raise ReticentError(
            f"{one} and {other} differ in their column of ratings. Make them alike."
        )
    (column,) = columns
    if column is None:
        return IMPLICIT
    levels, at = np.unique(np.concatenate([one.levels for one in surveys]), return_inverse=True)
    counts = np.bincount(at, np.concatenate([one.counts for one in surveys])).astype(np.int64)
    return scale_of(space, name, column, levels, counts)


def _add_notes(space: Workspace, name: str, surveys: Sequence[parts.Survey]) -> None:
    """One note of each kind for the whole table, with the parts' counts added."""
    notes = [note for survey in surveys for note in survey.notes]
    totals: Counter[str] = Counter()
    for counted in filter(None, map(_COUNTED.fullmatch, notes)):
        totals[counted[1]] += int(counted[2].replace(",", ""))
    space.notes += [f"{name}: {one}" for one in dict.fromkeys(notes) if not _COUNTED.fullmatch(one)]
    for what, number in totals.items():
        space.count(name, number, what)
