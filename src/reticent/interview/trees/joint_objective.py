"""Equation 3: one profile per node fits ratings and attributes together."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.cohort import Shard
from reticent.interview.factors import Residuals
from reticent.interview.item_means import ItemMeans
from reticent.interview.ridge import outer_products, solve_ridge, triangle
from reticent.interview.trees.attribute_term import AttributeTerm
from reticent.interview.trees.config import TreeConfig


@dataclass(frozen=True, eq=False)
class JointObjective:
    """With no attribute term, this is functional matrix factorisation."""

    items: ItemMeans
    profiled: Ints
    implicit: bool
    factors: Floats
    """V, as `fit_factors` lays it out."""
    attributes: AttributeTerm | None
    shrinkage: float
    """λu."""
    config: TreeConfig

    def residuals(self, shard: Shard) -> Residuals:
        limit = self.config.max_user_weight * self.items.ratings_per_user
        return Residuals.of(shard, self.items, self.profiled, self.implicit).damped(limit)

    def rows(self, shard: Shard) -> Floats:
        equations = self.residuals(shard).user_equations(self.factors)
        if self.attributes is None:
            return equations
        return np.hstack([equations, self.attributes.targets.rows(shard)], dtype=np.float32)

    def root(self, sums: Floats) -> Floats:
        return np.asarray(self.profiles(sums[None], np.zeros(self.factors.shape[1]))[0])

    def profiles(self, sums: Floats, parents: Floats) -> Floats:
        """Equation 14, which under logistic loss is one Newton step on equation 12."""
        curved = self.attributes is not None and self.attributes.logistic.any()
        profiles = parents
        for _ in range(self.config.newton_steps if curved else 1):
            profiles = solve_ridge(self._equations(sums, profiles), parents, self.shrinkage)[0]
        return profiles

    def gains(self, sums: Floats, parent: Floats, screens: Ints) -> Floats:
        equations = self._equations(sums.reshape(-1, sums.shape[-1]), parent)
        return solve_ridge(equations, parent, self.shrinkage)[1].reshape(sums.shape[:-1])

    def loss(self, sums: Floats, profiles: Floats) -> float:
        """The loss of groups with these profiles, less a constant and with no penalty."""
        rows, columns = triangle(profiles.shape[1])
        squares = outer_products(profiles) * np.where(rows == columns, 1, 2)
        loss = float((sums[:, : self._width] * np.hstack([squares, -2 * profiles])).sum())
        return loss + (self.attributes.loss(sums, profiles) if self.attributes else 0)

    def _equations(self, sums: Floats, around: Floats) -> Floats:
        if self.attributes is None:
            return sums
        return sums[:, : self._width] + self.attributes.equations(sums, around)

    @property
    def _width(self) -> int:
        size: int = self.factors.shape[1]
        return size * (size + 3) // 2
