"""The attributes' part of the loss, Σℓ(y, θᵀu), with one θ per target (equations 2, 4, 5, 8).

Everyone in a node has the same profile u, so the loss depends only on the node's label totals.
A class is fitted against the rest. Logistic loss is the deviance, whose quadratic approximation
has the form of the squared loss, so both are minimised by the same Newton steps.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from reticent.arrays import Floats, Mask
from reticent.interview.ridge import outer_products, solve_ridge
from reticent.interview.targets import Targets
from reticent.interview.trees.config import TreeConfig

# Keeps logits and Newton steps finite where a class is all but certain or absent.
MIN_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class AttributeTerm:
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
        term, origin = self, np.zeros(profiles.shape[1])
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
