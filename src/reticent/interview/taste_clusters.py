"""Groups of items that the same people like, to offer where the catalogue has no categories."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.linalg import cross_product
from reticent.data.scale import Scale
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.factors import by_column

MAX_CLUSTERS = 16
MIN_CLUSTER_ITEMS = 12
MAX_CLUSTERED_ITEMS = 5000
# Items are described by how often they are liked together with this many of the most liked.
ANCHORS = 600
TYPICAL_ITEMS = 3
KMEANS_ROUNDS = 15


class TasteClusters(NamedTuple):
    members: Sparse
    """Items × clusters. An item is in one cluster, or in none if it has few likes."""
    typical: list[Ints]
    """Per cluster, the rows of a few items that are both central to it and widely liked."""


def taste_clusters(train_set: TrainSet, min_group: int) -> TasteClusters:
    """Spherical k-means on what each item is liked with. The most liked cluster is first."""
    likes = train_set.shards.sum(_count_likes, train_set.scale)
    items = np.flatnonzero(train_set.askable & (likes >= min_group))
    items = items[np.argsort(-likes[items], kind="stable")[:MAX_CLUSTERED_ITEMS]]
    count = min(MAX_CLUSTERS, len(items) // MIN_CLUSTER_ITEMS)
    if count < 2:
        return TasteClusters(sp.csr_array((train_set.n_items, 0), dtype=np.float32), [])
    points = _embedded(train_set.shards.sum(_count_pairs, train_set.scale, items), count)
    # An item whose pairs are mostly noise lies near the origin, and is typical of nothing.
    similarities = points @ _centres(_unit(points), likes[items], count).T
    homes = similarities.argmax(axis=1)
    kept = np.flatnonzero(np.bincount(homes) >= TYPICAL_ITEMS)
    kept = kept[np.argsort(-np.bincount(homes, likes[items])[kept], kind="stable")]
    inside = homes[:, None] == kept
    fit = np.where(inside, similarities[:, kept] ** 2 * np.sqrt(likes[items, None]), -1)
    rows, columns = np.nonzero(inside)
    cells = np.ones(len(rows), np.float32), (items[rows], columns)
    return TasteClusters(
        sp.csr_array(cells, (train_set.n_items, len(kept))),
        list(items[np.argsort(-fit.T, axis=1, kind="stable")[:, :TYPICAL_ITEMS]]),
    )


def _embedded(pairs: Floats, size: int) -> Floats:
    """Principal components of how far each pair exceeds chance. Roots steady the small counts."""
    np.fill_diagonal(pairs, 0)  # in sparse data, each item with itself would outweigh the rest
    expected = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / (pairs.sum() or 1)
    excess = _unit(np.maximum(np.sqrt(pairs + 0.5) - np.sqrt(expected + 0.5), 0))
    excess -= excess.mean(axis=0)
    anchors = excess[:ANCHORS].astype(np.float64)
    return np.asarray(excess @ np.linalg.eigh(anchors.T @ anchors)[1][:, -size:])


def _centres(points: Floats, weights: Ints, count: int) -> Floats:
    """Starts from the weightiest point, then each time from a weighty one far from the others."""
    centres = points[:1]
    while len(centres) < count:
        distances = 1 - (points @ centres.T).max(axis=1)
        centres = np.vstack([centres, points[(distances**4 * weights).argmax()]])
    for _ in range(KMEANS_ROUNDS):
        homes = (points @ centres.T).argmax(axis=1)
        centres = _unit((homes == np.arange(count)[:, None]) * np.sqrt(weights) @ points)
    return centres


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))


def _count_likes(shard: Shard, scale: Scale) -> Ints:
    return shard.ratings.keep(scale.liked(shard.ratings.values)).per_item()


def _count_pairs(shard: Shard, scale: Scale, items: Ints) -> Floats:
    """Items × anchors: users who like both, where a long history counts for less."""
    liked = shard.ratings.keep(scale.liked(shard.ratings.values))
    entries = ((liked.per_user()[liked.users()] + 5) ** -0.25).astype(np.float32)
    matrix = by_column(liked, items, entries)[:, :-1]
    return cross_product(matrix, matrix[:, :ANCHORS])
