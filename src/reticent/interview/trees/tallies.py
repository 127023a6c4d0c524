"""What each node's users liked, rated and were, added over the shards."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.scale import Scale
from reticent.execution.shards import Shards
from reticent.interview.factors import by_column
from reticent.interview.item_forecasts import weighted_likes
from reticent.interview.item_means import ItemMeans, user_weights
from reticent.interview.targets import Targets
from reticent.interview.trees.members import Members
from reticent.interview.trees.node_means import Tally
from reticent.interview.trees.shape import Shape


@dataclass(frozen=True, eq=False)
class Census:
    """Users at the leaves of a tree. A total over fewer than `min_group` of them is left out."""

    shape: Shape
    members: Shards[Members]
    min_group: int

    def likes(self, tabled: Ints, scale: Scale) -> Tally:
        weights, likes = self.members.sum(_likes, len(self.shape), tabled, scale)
        return Tally(self.shape.add_up(weights), self.shape.add_up(likes.toarray()))

    def residuals(self, tabled: Ints, items: ItemMeans) -> Tally:
        tables = self.members.sum(_residuals, len(self.shape), tabled, items)
        raters, weights, totals = (self.shape.add_up(table.toarray()) for table in tables)
        return Tally(weights, totals).where(raters >= self.min_group)

    def labels(self, targets: Targets) -> Tally:
        sums = self.shape.add_up(self.members.sum(_labels, len(self.shape), targets))
        tally = Tally(*targets.counted(sums))
        return tally.where(tally.counts >= self.min_group)

    def vectors(self) -> Tally:
        tally = Tally(*map(self.shape.add_up, self.members.sum(_vectors, len(self.shape))))
        return tally.where(tally.counts >= self.min_group)


def _by_item(members: Members, nodes: int, tabled: Ints, entries: Floats) -> Sparse:
    return members.by_node(nodes) @ by_column(members.shard.ratings, tabled, entries)


def _likes(members: Members, nodes: int, tabled: Ints, scale: Scale) -> tuple[Floats, Sparse]:
    weights = members.by_node(nodes) @ user_weights(members.shard)[:, None]
    return weights, _by_item(members, nodes, tabled, weighted_likes(members.shard, scale))


def _residuals(members: Members, nodes: int, tabled: Ints, items: ItemMeans) -> tuple[Sparse, ...]:
    ratings, weights = members.shard.ratings, members.shard.weights()
    residuals = ratings.values - items.means[ratings.items]
    entries = np.ones(len(ratings)), weights, weights * residuals
    return tuple(_by_item(members, nodes, tabled, entry) for entry in entries)


def _labels(members: Members, nodes: int, targets: Targets) -> Floats:
    return np.asarray(members.by_node(nodes) @ targets.rows(members.shard))


def _vectors(members: Members, nodes: int) -> tuple[Floats, Floats]:
    vectors, adder = members.shard.vectors, members.by_node(nodes)
    known = ~np.isnan(vectors).any(axis=1, keepdims=True)
    return adder @ known, adder @ np.where(known, vectors, 0)
