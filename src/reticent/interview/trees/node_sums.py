"""What each node's users liked, rated and were, added over the shards."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import issparse

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.cohort import Shard
from reticent.data.scale import Scale
from reticent.data.shards import Shards
from reticent.interview.factors import by_column
from reticent.interview.item_means import ItemMeans, user_weights
from reticent.interview.item_predictor import weighted_likes
from reticent.interview.targets import Targets
from reticent.interview.trees.partition import Partition
from reticent.interview.trees.shrinkage import NodeSums
from reticent.interview.trees.structure import Structure

Tables = tuple[Sparse, ...]  # dense or sparse, each with a row per user or per node


@dataclass(frozen=True, eq=False)
class NodeCounter:
    """Users at the leaves of a tree. A total over fewer than `min_group` of them is left out."""

    structure: Structure
    partition: Shards[Partition]
    min_group: int

    def likes(self, top_items: Ints, scale: Scale) -> NodeSums:
        return NodeSums(*self._sums(partial(_likes, top_items, scale)))

    def residuals(self, top_items: Ints, items: ItemMeans) -> NodeSums:
        raters, weights, totals = self._sums(partial(_residuals, top_items, items))
        return NodeSums(weights, totals).where(raters >= self.min_group)

    def labels(self, targets: Targets) -> NodeSums:
        counts, totals = self._sums(partial(_labels, targets))
        return NodeSums(counts, totals).where(counts >= self.min_group)

    def vectors(self) -> NodeSums:
        counts, totals = self._sums(_vectors)
        return NodeSums(counts, totals).where(counts >= self.min_group)

    def _sums(self, per_user: Callable[[Shard], Tables]) -> list[Floats]:
        tables = self.partition.sum(_by_leaf, len(self.structure), per_user)
        dense = (table.toarray() if issparse(table) else table for table in tables)
        return [self.structure.add_up(table) for table in dense]


def _by_leaf(partition: Partition, n_nodes: int, per_user: Callable[[Shard], Tables]) -> Tables:
    return tuple(partition.by_node(n_nodes) @ table for table in per_user(partition.shard))


def _likes(top_items: Ints, scale: Scale, shard: Shard) -> Tables:
    likes = by_column(shard.ratings, top_items, weighted_likes(shard, scale))
    return user_weights(shard)[:, None], likes


def _residuals(top_items: Ints, items: ItemMeans, shard: Shard) -> Tables:
    ratings, weights = shard.ratings, shard.weights()
    residuals = ratings.values - items.means[ratings.items]
    entries = np.ones(len(ratings)), weights, weights * residuals
    return tuple(by_column(ratings, top_items, entry) for entry in entries)


def _labels(targets: Targets, shard: Shard) -> Tables:
    return targets.counted(targets.rows(shard))


def _vectors(shard: Shard) -> Tables:
    known = ~np.isnan(shard.vectors).any(axis=1, keepdims=True)
    return known, np.where(known, shard.vectors, 0)
