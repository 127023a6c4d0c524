"""Nodes that predict by their means: of item ratings (`treemean`) or labels (`treesingle`)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.cohort import Shard
from reticent.interview.factors import Residuals
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.targets import Targets


@dataclass(frozen=True, eq=False)
class _Means(ABC):
    """A child predicts (total + λ·parent) / (count + λ) in each column."""

    shrinkage: float
    """λ while splits are compared. What the nodes finally predict is tuned afterwards."""

    @abstractmethod
    def counted(self, sums: Floats) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def importance(self, screens: Ints) -> Floats: ...

    def root(self, sums: Floats) -> Floats:
        counts, totals = self.counted(sums)
        return totals / np.maximum(counts, TINY)

    def profiles(self, sums: Floats, parents: Floats) -> Floats:
        counts, totals = self.counted(sums)
        return np.asarray((totals + self.shrinkage * parents) / (counts + self.shrinkage))

    def gains(self, sums: Floats, parent: Floats, screens: Ints) -> Floats:
        counts, totals = self.counted(sums)
        gains = (totals - counts * parent) ** 2 / (counts + self.shrinkage)
        return np.asarray((gains * self.importance(screens)).sum(axis=-1))


@dataclass(frozen=True, eq=False)
class RatingMeans(_Means):
    items: ItemMeans
    scored_items: Ints
    """The items whose ratings a split is scored on."""
    implicit: bool

    def rows(self, shard: Shard) -> Floats:
        residuals = Residuals.of(shard, self.items, self.scored_items, self.implicit)
        counts, totals = residuals.weights.toarray(), residuals.weighted.toarray()
        if self.implicit:
            counts[:] = residuals.user_weights[:, None]
        return np.hstack([counts[:, :-1], totals[:, :-1]])

    def counted(self, sums: Floats) -> tuple[Floats, Floats]:
        return sums[..., : len(self.scored_items)], sums[..., len(self.scored_items) :]

    def importance(self, screens: Ints) -> Floats:
        # A question gets no credit for predicting its own answer.
        return np.asarray(
            (screens[:, :, None] != self.scored_items).all(axis=1, keepdims=True), float
        )


@dataclass(frozen=True, eq=False)
class LabelMeans(_Means):
    targets: Targets
    weights: Floats

    def rows(self, shard: Shard) -> Floats:
        return self.targets.rows(shard)

    def counted(self, sums: Floats) -> tuple[Floats, Floats]:
        return self.targets.counted(sums)

    def importance(self, screens: Ints) -> Floats:
        return self.weights
