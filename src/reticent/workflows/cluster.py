"""Train on ratings that stay on the workers of a Dask cluster."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.cohort import Cohort, Recency, Shard
from reticent.data.dataset import Dataset
from reticent.data.reading.distributed import DistributedData, read_distributed
from reticent.data.reading.options import ReadOptions
from reticent.data.reading.parts import UserShard
from reticent.data.sensitive import has_any, sensitive_items, with_secret
from reticent.errors import ReticentError
from reticent.execution.scheduler import working
from reticent.interview.model import Model
from reticent.progress import stage
from reticent.workflows import fitting
from reticent.workflows.settings import TrainSettings

UNTESTED = (
    "Benefit and leak were not measured on held-out users, since the ratings stay on the cluster. "
    "Run `reticent evaluate` on a sample of the users."
)


def fit_on_cluster(
    client: Any,
    path: object,
    options: ReadOptions,
    settings: TrainSettings,
    tell: Callable[[str], None],
) -> Model:
    """`tell` receives the notes on the data, before the slow work."""
    with working(client):
        spread = read_distributed(client, path, options)
        for sentence in spread.known.notes:
            tell(sentence)
        fitting.check_enough(spread.known, settings)
        with stage(f"Training on all {len(spread.known.users):,} users"):
            return fitting.fit_cohort(spread.known, _cohort(spread, settings), settings)


def refuse_min_lift(min_lift: float | None) -> None:
    if min_lift is not None:
        raise ReticentError(
            "--min-lift needs a test on held-out users, which a cluster skips. "
            "Drop it, or train with it on a sample of the users on one machine."
        )


def _cohort(spread: DistributedData, settings: TrainSettings) -> Cohort:
    known = _with_sensitive(spread, settings) if settings.sensitive else spread.known
    attributes = fitting.exposed_attributes(known, settings)
    vectors = fitting.user_vectors(known, settings)
    recency = fitting.recency(spread.latest, settings)
    stops = np.cumsum(spread.sizes).tolist()
    details = [
        ({one.name: one.values[users] for one in attributes}, vectors[users])
        for users in map(slice, [0, *stops], stops)
    ]
    shards = spread.shards.paired(details).map(_shard, recency)
    classes = {one.name: one.classes for one in attributes}
    return Cohort(shards, len(known.items), known.scale, classes, vectors.shape[1])


def _with_sensitive(spread: DistributedData, settings: TrainSettings) -> Dataset:
    marked = sensitive_items(spread.known, settings.sensitive)
    has_one = np.concatenate(spread.shards.gather(_has_any, marked))
    return with_secret(spread.known, has_one, settings.sensitive)


def _has_any(residents: UserShard, marked: Mask) -> Mask:
    return has_any(residents.ratings, marked)


def _shard(
    pair: tuple[UserShard, tuple[Mapping[str, Floats], Floats]], recency: Recency | None
) -> Shard:
    residents, (labels, vectors) = pair
    return Shard(residents.keys, residents.ratings, labels, vectors, recency)
