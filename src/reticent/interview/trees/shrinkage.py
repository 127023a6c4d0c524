"""Means at every node, shrunk to the parent's with a strength tuned on held-out users."""

from itertools import product
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.interview.item_means import TINY
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.structure import Structure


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
    fitted, held_out = fitted.columns(first), held_out.columns(first)
    trials = (
        Shrinkage(*trial) for trial in product(config.shrinkage_grid, config.shrinkage_growth_grid)
    )
    return min(
        trials, key=lambda trial: held_out.error(structure, shrunk_means(structure, fitted, trial))
    )
