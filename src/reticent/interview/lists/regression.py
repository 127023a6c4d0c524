"""Penalised regression whose loss and gradient are sums over shards."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from reticent.arrays import Floats, Mask, Sparse
from reticent.data.cohort import Shard
from reticent.data.shards import Shards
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
        losses, errors = -examples.targets * logs, np.exp(logs) - examples.targets
    else:
        errors = linear - examples.targets
        losses = errors**2 / 2
    errors[~examples.labelled] = 0
    total = errors.sum(axis=0)
    gradient = np.vstack([examples.features.T @ errors - np.outer(centre, total), total])
    return float(losses[examples.labelled].sum()), gradient
