"""What a tree is grown to predict.

`treemean` and `treesingle` predict by the means of a node. `fmf` and `treemulti` give each node one
profile, which fits ratings and attributes together (equation 3).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import expit, logit

from reticent.arrays import Floats, Ints, Mask
from reticent.data.linalg import outer_products, solve_ridge, triangle
from reticent.data.train_set import Shard
from reticent.interview.factors import Residuals
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.targets import Targets
from reticent.interview.trees.config import TreeConfig

# Keeps logits and Newton steps finite where a class is all but certain or absent.
MIN_SHARE = 1e-3


class Objective(Protocol):
    """A loss that depends on a group of users only through the sum of their rows."""

    def rows(self, shard: Shard) -> Floats:
        """One row per user."""

    def root(self, sums: Floats) -> Floats:
        """The profile of everyone."""

    def profiles(self, sums: Floats, parents: Floats) -> Floats:
        """Each group's best profile, shrunk to its parent's."""

    def gains(self, sums: Floats, parent: Floats, screens: Ints) -> Floats:
        """How far each child lowers the loss from its parent's profile.

        `sums` is splits × sides × columns, and `screens` holds the items that each split asks.
        """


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
        counts = residuals.weights.toarray()
        totals = residuals.weighted.toarray()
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


@dataclass(frozen=True, eq=False)
class AttributeTerm:
    """The attributes' part of the loss, Σℓ(y, θᵀu), with one θ per target (equations 2, 4, 5, 8).

    Everyone in a node has the same profile u, so the loss depends only on the node's label totals.
    A class is fitted against the rest. Logistic loss is the deviance, whose quadratic
    approximation has the form of the squared loss, so the same Newton steps minimise both.
    """

    targets: Targets
    logistic: Mask
    weights: Floats
    """λs of each target."""
    theta: Floats
    """Targets × factors."""

    @classmethod
    def start(
        cls, targets: Targets, weights: Floats, logistic: bool, directions: Floats
    ) -> "AttributeTerm":
        """Scale the directions so that, given weights for squared loss, both losses curve alike."""
        chosen = ~targets.numeric & logistic
        variances = np.where(targets.numeric, 1, _shares(targets) * (1 - _shares(targets)))
        slopes = np.where(chosen, variances, 1)
        theta = directions * (np.sqrt(variances) / slopes)[:, None]
        return cls(targets, chosen, weights * slopes, theta)

    def predict(self, profiles: Floats) -> Floats:
        linear = self._intercepts + profiles @ self.theta.T
        return np.where(self.logistic, expit(linear), linear)

    def equations(self, sums: Floats, around: Floats) -> Floats:
        """What the term adds to groups' equations for u, approximated at `around`."""
        curvatures, gradients = self._approximate(sums, around)
        return np.hstack([curvatures @ self._products, gradients @ self.theta])

    def loss(self, sums: Floats, profiles: Floats) -> float:
        """The loss, less a constant."""
        counts, totals = self.targets.counted(sums)
        linear = self._intercepts + profiles @ self.theta.T
        each = np.where(self.logistic, 2 * np.logaddexp(0, linear), linear**2)
        return float(((counts * each - 2 * totals * linear) * self.weights).sum())

    def refitted(self, sums: Floats, profiles: Floats, config: TreeConfig) -> "AttributeTerm":
        """Equation 8, given the leaves."""
        term = self
        origin = np.zeros(profiles.shape[1])
        # Dividing by a target's curvature per user lets one penalty serve them all.
        root = np.ones((1, self.targets.width))
        root_curvature = self._approximate(root, origin)[0].T
        for _ in range(config.newton_steps):
            curvatures, gradients = term._approximate(sums, profiles)
            equations = np.hstack([curvatures.T @ outer_products(profiles), gradients.T @ profiles])
            equations = np.divide(
                equations, root_curvature, np.zeros_like(equations), where=root_curvature > 0
            )
            term = replace(term, theta=solve_ridge(equations, origin, config.theta_penalty)[0])
        return term

    def _approximate(self, sums: Floats, around: Floats) -> tuple[Floats, Floats]:
        """h and g of the loss h·z² - 2g·z in z = θᵀu."""
        counts, totals = self.targets.counted(sums)
        predicted = self.predict(around)
        slopes = np.maximum(predicted * (1 - predicted), MIN_SHARE)
        curvatures = counts * np.where(self.logistic, slopes, 1)
        gradients = curvatures * (around @ self.theta.T) + totals - counts * predicted
        return curvatures * self.weights, gradients * self.weights

    @cached_property
    def _intercepts(self) -> Floats:
        return np.where(self.logistic, logit(_shares(self.targets)), self.targets.base)

    @cached_property
    def _products(self) -> Floats:
        return outer_products(self.theta)


def _shares(targets: Targets) -> Floats:
    return targets.base.clip(MIN_SHARE, 1 - MIN_SHARE)


@dataclass(frozen=True, eq=False)
class JointObjective:
    """With no attribute term, this is functional matrix factorisation."""

    items: ItemMeans
    frequent: Ints
    implicit: bool
    factors: Floats
    """V, as `fit_factors` lays it out."""
    attributes: AttributeTerm | None
    shrinkage: float
    """λu."""
    config: TreeConfig

    def residuals(self, shard: Shard) -> Residuals:
        limit = self.config.max_user_weight * self.items.ratings_per_user
        return Residuals.of(shard, self.items, self.frequent, self.implicit).damped(limit)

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
