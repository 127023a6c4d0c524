"""Means at every node, shrunk to the parent's as strongly as held-out users bear out."""

from itertools import product
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.interview.item_means import TINY
from reticent.interview.trees.shape import Shape

# In users or ratings. The strongest comes first, so that it wins when there is no evidence.
STRENGTHS = (1000.0, 400.0, 200.0, 100.0, 50.0, 25.0, 10.0, 3.0)
GROWTHS = (3.0, 1.5, 1.0)
MOST_TUNING_COLUMNS = 300


class Shrinkage(NamedTuple):
    """λ below the root, and its factor per level, as later questions tend to tell less."""

    first: float
    growth: float


class Tally(NamedTuple):
    """Nodes × columns. `counts` has a single column if it is the same for all."""

    counts: Floats
    totals: Floats

    def columns(self, span: slice) -> "Tally":
        shared = self.counts.shape[1] == 1
        return Tally(self.counts if shared else self.counts[:, span], self.totals[:, span])

    def where(self, kept: Mask) -> "Tally":
        return Tally(self.counts * kept, self.totals * kept)

    def error(self, shape: Shape, means: Floats) -> float:
        """The squared error of these means at the leaves, less a constant."""
        leaves = shape.is_leaf
        guess = means[leaves]
        return float((guess * (self.counts[leaves] * guess - 2 * self.totals[leaves])).sum())


def shrunk_means(shape: Shape, tally: Tally, shrinkage: Shrinkage) -> Floats:
    """(total + λ·parent) / (count + λ), from the root down."""
    means = np.empty_like(tally.totals)
    means[0] = tally.totals[0] / np.maximum(tally.counts[0], TINY)
    for depth, level in enumerate(shape.levels):
        strength = shrinkage.first * shrinkage.growth**depth
        pulled = tally.totals[level] + strength * means[shape.parents[level]]
        means[level] = pulled / (tally.counts[level] + strength)
    return means


def best_shrinkage(shape: Shape, fitted: Tally, held_out: Tally) -> Shrinkage:
    first = slice(MOST_TUNING_COLUMNS)
    fitted, held_out = fitted.columns(first), held_out.columns(first)
    trials = (Shrinkage(*trial) for trial in product(STRENGTHS, GROWTHS))
    return min(trials, key=lambda trial: held_out.error(shape, shrunk_means(shape, fitted, trial)))
