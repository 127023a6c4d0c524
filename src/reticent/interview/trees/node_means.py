"""What each node predicts: the means of its users' likes, ratings and attributes.

Each is shrunk to the parent's, with a strength that is tuned on held-out users.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import issparse

from reticent.arrays import Array, Floats, Ints, Mask, Sparse
from reticent.data.scale import Scale
from reticent.data.shards import Shards
from reticent.data.train_set import Shard
from reticent.interview.factors import by_column
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.profiles import weighted_likes
from reticent.interview.targets import Targets
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.partition import Partition
from reticent.interview.trees.structure import Structure

Tables = tuple[Sparse, ...]  # dense or sparse, each with a row per user or per node


class Shrinkage(NamedTuple):
    """λ below the root, and its factor per level, as later questions tend to tell less."""

    first: float
    growth: float


class NodeSums(NamedTuple):
    """Nodes × columns. `counts` has a single column if it is the same for all."""

    counts: Floats
    totals: Floats

    def columns(self, span: slice) -> "NodeSums":
        shared = self.counts.shape[1] == 1
        return NodeSums(self.counts if shared else self.counts[:, span], self.totals[:, span])

    def where(self, kept: Mask) -> "NodeSums":
        return NodeSums(self.counts * kept, self.totals * kept)

    def error(self, structure: Structure, means: Floats) -> float:
        """The squared error of these means at the leaves, less a constant."""
        leaves = structure.is_leaf
        guess = means[leaves]
        return float((guess * (self.counts[leaves] * guess - 2 * self.totals[leaves])).sum())


def shrunk_means(structure: Structure, sums: NodeSums, shrinkage: Shrinkage) -> Floats:
    """(total + λ·parent) / (count + λ), from the root down."""
    means = np.empty_like(sums.totals)
    means[0] = sums.totals[0] / np.maximum(sums.counts[0], TINY)
    for depth, level in enumerate(structure.levels):
        strength = shrinkage.first * shrinkage.growth**depth
        pulled = sums.totals[level] + strength * means[structure.parents[level]]
        means[level] = pulled / (sums.counts[level] + strength)
    return means


def best_shrinkage(
    structure: Structure, fitted: NodeSums, held_out: NodeSums, config: TreeConfig
) -> Shrinkage:
    first = slice(config.max_tuning_columns)
    fitted = fitted.columns(first)
    held_out = held_out.columns(first)
    trials = (
        Shrinkage(*trial) for trial in product(config.shrinkage_grid, config.shrinkage_growth_grid)
    )
    return min(
        trials, key=lambda trial: held_out.error(structure, shrunk_means(structure, fitted, trial))
    )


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

    def _sums(self, per_user: Callable[[Shard], Tables]) -> list[Floats]:
        tables = self.partition.sum(_by_leaf, len(self.structure), per_user)
        dense = (table.toarray() if issparse(table) else table for table in tables)
        return [self.structure.add_up(table) for table in dense]


def _by_leaf(partition: Partition, n_nodes: int, per_user: Callable[[Shard], Tables]) -> Tables:
    return tuple(partition.by_node(n_nodes) @ table for table in per_user(partition.shard))


def _likes(top_items: Ints, scale: Scale, shard: Shard) -> Tables:
    likes = by_column(shard.ratings, top_items, weighted_likes(shard, scale))
    return shard.user_weights()[:, None], likes


def _residuals(top_items: Ints, items: ItemMeans, shard: Shard) -> Tables:
    ratings = shard.ratings
    weights = shard.weights()
    residuals = ratings.values - items.means[ratings.items]
    entries = np.ones(len(ratings)), weights, weights * residuals
    return tuple(by_column(ratings, top_items, entry) for entry in entries)


def _labels(targets: Targets, shard: Shard) -> Tables:
    return targets.counted(targets.rows(shard))


@dataclass(frozen=True, eq=False)
class NodeLabels:
    """A tree's label totals, and θᵀu's predictions at its nodes (zeros where there is no θ)."""

    structure: Structure
    labels: NodeSums
    predicted: Floats

    def residuals(self, labels: NodeSums, span: slice) -> NodeSums:
        return NodeSums(labels.counts, labels.totals - labels.counts * self.predicted).columns(span)

    def changes(self, span: slice, shrinkage: Shrinkage) -> Floats:
        """How each node differs from the root: by θᵀu, corrected by the node's own labels."""
        correction = shrunk_means(self.structure, self.residuals(self.labels, span), shrinkage)
        guess = self.predicted[:, span] + correction
        return np.asarray(guess - guess[0])


def exposure_arrays(
    targets: Targets,
    users: Floats,
    final: NodeLabels,
    trial: NodeLabels,
    held_out: NodeSums,
    config: TreeConfig,
) -> dict[str, Array]:
    """Nodes × targets: class probabilities and numbers' means, and those numbers' deviations."""
    means, deviations = np.zeros((2, len(final.structure), len(targets.owners)))
    for span in targets.spans.values():
        fitted = trial.residuals(trial.labels, span)
        unseen = trial.residuals(held_out, span)
        shrinkage = best_shrinkage(trial.structure, fitted, unseen, config)
        # The calibration slope: the regression of held-out labels on the predicted changes.
        changes = trial.changes(span, shrinkage)[trial.structure.is_leaf]
        counts, totals = (table[trial.structure.is_leaf, span] for table in held_out)
        prior = config.prior_slope_weight * targets.variances[span].sum()
        covariance = (changes * (totals - counts * targets.base[span])).sum()
        slope = (covariance + prior * config.prior_slope) / ((counts * changes**2).sum() + prior)
        slope = np.clip(slope, 0, config.max_slope)

        guess = targets.base[span] + slope * final.changes(span, shrinkage)
        if targets.numeric[span.start]:
            means[:, span] = targets.means[span] + targets.spreads[span] * guess
            variances = _unexplained(final.structure, users, guess).clip(config.min_variance_ratio)
            deviations[:, span] = targets.spreads[span] * np.sqrt(variances)[:, None]
        else:
            guess = np.maximum(guess, config.min_class_ratio * targets.base[span] + TINY)
            means[:, span] = guess / guess.sum(axis=1, keepdims=True)
    return {"exposures": means, "deviations": deviations}


def _unexplained(structure: Structure, users: Floats, means: Floats) -> Floats:
    """A standardised number's variance at each node, less what the splits above it explain."""
    variances = np.ones(len(structure))
    for level in structure.levels:
        parents = structure.parents[level]
        between = users[level] / users[parents] * (means[level, 0] - means[parents, 0]) ** 2
        variances[level] = variances[parents] - np.bincount(parents, between)[parents]
    return variances
