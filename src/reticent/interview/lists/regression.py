"""Penalised regression from sums over shards: by L-BFGS, or by the normal equations."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import sub
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import log_softmax

from reticent.arrays import Floats, Mask, Sparse
from reticent.data.shards import Shards
from reticent.data.train_set import Shard
from reticent.interview.item_means import TINY
from reticent.interview.targets import Targets


@dataclass(frozen=True, eq=False)
class Examples:
    """A shard's users with one attribute's targets."""

    features: Sparse
    labelled: Mask
    targets: Floats

    @classmethod
    def of(
        cls, shard: Shard, features: Callable[[Shard], Sparse], targets: Targets, span: slice
    ) -> "Examples":
        counts, values = targets.counted(targets.rows(shard))
        return cls(features(shard), counts[:, span.start] > 0, values[:, span].copy())


def regress(
    examples: Shards[Examples],
    centre: Floats,
    base: Floats,
    logistic: bool,
    penalty: float,
    max_passes: int,
) -> Floats:
    """Weights on features - centre, as features × targets, and then a row of intercepts.

    The loss is multinomial logistic or squared. `base` is the prediction with no weights.
    """
    start = np.vstack([np.zeros((len(centre), len(base))), base])

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(start.shape)
        loss, gradient = examples.sum(_loss_and_gradient, weights, centre, logistic)
        change = weights - start
        return loss + penalty / 2 * (change**2).sum(), (gradient + penalty * change).ravel()

    options = {"maxfun": max_passes, "ftol": 1e-12}
    found = minimize(loss_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x.reshape(start.shape))


def _loss_and_gradient(
    examples: Examples, weights: Floats, centre: Floats, logistic: bool
) -> tuple[float, Floats]:
    linear = examples.features @ weights[:-1] + (weights[-1] - centre @ weights[:-1])
    if logistic:
        logs = log_softmax(linear, axis=1)
        losses = -examples.targets * logs
        errors = np.exp(logs) - examples.targets
    else:
        errors = linear - examples.targets
        losses = errors**2 / 2
    errors[~examples.labelled] = 0
    total = errors.sum(axis=0)
    gradient = np.vstack([examples.features.T @ errors - np.outer(centre, total), total])
    return float(losses[examples.labelled].sum()), gradient


class NormalEquations(NamedTuple):
    """Weighted sums over users, of features x and targets y."""

    users: int
    weight: float
    features: Floats
    targets: Floats
    squares: Floats
    """Σxxᵀ."""
    products: Floats
    """Σxyᵀ."""

    @classmethod
    def of(
        cls, features: Sparse, weights: Floats, weighted_targets: Floats | Sparse
    ) -> "NormalEquations":
        weighted = sp.diags_array(weights) @ features
        products = features.T @ weighted_targets
        return cls(
            int(np.count_nonzero(weights)),
            float(weights.sum()),
            weighted.sum(axis=0),
            weighted_targets.sum(axis=0),
            (features.T @ weighted).toarray(),
            products.toarray() if sp.issparse(products) else products,
        )

    @property
    def mean(self) -> Floats:
        return self.targets / max(self.weight, TINY)

    def centred(self, centre: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """Σxxᵀ and Σxyᵀ of x - centre and y - mean."""
        left = self.features - self.weight * centre
        squares = self.squares - np.outer(self.features, centre) - np.outer(centre, left)
        return squares, self.products - np.outer(centre, self.targets) - np.outer(left, mean)

    def solve(self, centre: Floats, penalty: float) -> Floats:
        squares, products = self.centred(centre, self.mean)
        ridge = penalty * max(self.weight / max(self.users, 1), TINY) * np.eye(len(centre))
        return np.asarray(np.linalg.solve(squares + ridge, products))


def tuned_ridge(
    everyone: NormalEquations,
    held_out: NormalEquations,
    centre: Floats,
    penalties: tuple[float, ...],
) -> Floats:
    """Weights, features × targets, that predict y - mean from x - centre."""
    fitted = NormalEquations._make(map(sub, everyone, held_out))
    squares, products = held_out.centred(centre, everyone.mean)

    def error(penalty: float) -> float:
        weights = fitted.solve(centre, penalty)
        return float((weights * (squares @ weights - 2 * products)).sum())

    return everyone.solve(centre, min(penalties, key=error))
