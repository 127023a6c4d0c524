"""What each node's users liked, rated and were, added over the shards."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.scale import Scale
from reticent.execution.shards import Shards
from reticent.interview.factors import by_column
from reticent.interview.item_means import ItemMeans, user_weights
from reticent.interview.item_predictor import weighted_likes
from reticent.interview.targets import Targets
from reticent.interview.trees.partition import Partition
from reticent.interview.trees.shrinkage import NodeSums
from reticent.interview.trees.structure import Structure


@dataclass(frozen=True, eq=False)
class NodeCounter:
    """Users at the leaves of a tree. A total over fewer than `min_group` of them is left out."""

    structure: Structure
    partition: Shards[Partition]
    min_group: int

    def likes(self, top_items: Ints, scale: Scale) -> NodeSums:
        weights, likes = self.partition.sum(_likes, len(self.structure), top_items, scale)
        return NodeSums(self.structure.add_up(weights), self.structure.add_up(likes.toarray()))

    def residuals(self, top_items: Ints, items: ItemMeans) -> NodeSums:
        tables = self.partition.sum(_residuals, len(self.structure), top_items, items)
        raters, weights, totals = (self.structure.add_up(table.toarray()) for table in tables)
        return NodeSums(weights, totals).where(raters >= self.min_group)

    def labels(self, targets: Targets) -> NodeSums:
        rows = self.structure.add_up(self.partition.sum(_labels, len(self.structure), targets))
        sums = NodeSums(*targets.counted(rows))
        return sums.where(sums.counts >= self.min_group)

    def vectors(self) -> NodeSums:
        sums = NodeSums(
            *map(self.structure.add_up, self.partition.sum(_vectors, len(self.structure)))
        )
        return sums.where(sums.counts >= self.min_group)


def _by_item(partition: Partition, nodes: int, top_items: Ints, entries: Floats) -> Sparse:
    return partition.by_node(nodes) @ by_column(partition.shard.ratings, top_items, entries)


def _likes(
    partition: Partition, nodes: int, top_items: Ints, scale: Scale
) -> tuple[Floats, Sparse]:
    weights = partition.by_node(nodes) @ user_weights(partition.shard)[:, None]
    return weights, _by_item(partition, nodes, top_items, weighted_likes(partition.shard, scale))


def _residuals(
    partition: Partition, nodes: int, top_items: Ints, items: ItemMeans
) -> tuple[Sparse, ...]:
    ratings, weights = partition.shard.ratings, partition.shard.weights()
    residuals = ratings.values - items.means[ratings.items]
    entries = np.ones(len(ratings)), weights, weights * residuals
    return tuple(_by_item(partition, nodes, top_items, entry) for entry in entries)


def _labels(partition: Partition, nodes: int, targets: Targets) -> Floats:
    return np.asarray(partition.by_node(nodes) @ targets.rows(partition.shard))


def _vectors(partition: Partition, nodes: int) -> tuple[Floats, Floats]:
    vectors, adder = partition.shard.vectors, partition.by_node(nodes)
    known = ~np.isnan(vectors).any(axis=1, keepdims=True)
    return adder @ known, adder @ np.where(known, vectors, 0)
