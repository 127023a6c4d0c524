"""What a private summary says of each item, with its noise shrunk away by empirical Bayes.

This is post-processing: it sees no real data.
"""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats
from reticent.privacy.synthesis.summary import Moments, PrivateSummary

# A count of so many deviations of noise is taken as it is.
CLEAR_SIGNAL = 6
EM_STEPS = 60
# The variance of an item's sum of tastes grows as this power of its count.
TASTE_GROWTH = 1.5
VARIANCE_STEPS = 10
LEAST_LIKE_SHARE = 0.05


class ItemEstimates(NamedTuple):
    """Each has a row for every item that may be named."""

    counts: Floats
    """The sum over the item's raters of 1 / √(their number of ratings)."""
    like_shares: Floats
    """The share of its ratings that are likes."""
    tastes: Floats
    """The same sum, of its raters' tastes. These have variance 1. Zeros if it is not modelled."""


def estimate_items(summary: PrivateSummary) -> ItemEstimates:
    items = summary.items
    modelled = items.known.searchsorted(items.rows[: items.n_modelled])
    seen, deviations = _per_state(summary.seen)
    counts = posterior_counts(items.known_counts, items.deviation)
    counts[modelled] = _pooled(counts[modelled], items.deviation, seen[:, 0], deviations[:, 0])

    if summary.own is not None:
        # An item is part of its own raters' states. Left in, that would tie it to other items.
        projection = summary.projection
        paired = slice(len(summary.own))
        own_states = projection.directions @ projection.transform[2:-1, 2:-1]
        seen[paired, 2:] -= (summary.own / items.weights[paired])[:, None] * own_states

    # A state starts with a constant and the activity, which are no tastes.
    tastes = np.zeros((len(counts), seen.shape[1] - 2))
    tastes[modelled] = _shrunk(
        seen[:, 2:], deviations[:, 2:], counts[modelled, None] ** TASTE_GROWTH
    )

    like_shares = np.ones(len(counts))
    if summary.likes is not None:
        balances, noise = (table[:, :1] for table in _per_state(summary.likes))
        sizes = counts[modelled, None]
        usual = balances.sum() / sizes.sum()
        own = _shrunk(balances - usual * sizes, noise, sizes**2) / sizes
        like_shares[:] = (1 + usual) / 2
        like_shares[modelled] += own[:, 0] / 2
    return ItemEstimates(counts, like_shares.clip(LEAST_LIKE_SHARE, 1), tastes)


def posterior_counts(noisy: Floats, deviation: float) -> Floats:
    """The mean of each count, under the prior that best explains them all. None is negative."""
    grid = deviation * np.geomspace(0.02, CLEAR_SIGNAL + 2, 30)
    faint = noisy < CLEAR_SIGNAL * deviation
    distances = ((noisy[faint, None] - grid) / deviation) ** 2
    likelihoods = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2)
    prior = np.ones(len(grid))
    for _ in range(EM_STEPS):
        prior *= (1 / (likelihoods @ prior)) @ likelihoods
    counts = noisy.copy()
    counts[faint] = likelihoods @ (prior * grid) / (likelihoods @ prior)
    return counts


def _per_state(moments: Moments) -> tuple[Floats, Floats]:
    """The sums and their deviations, with the weights of the state's parts undone."""
    weights = moments.weights[moments.weights > 0]
    return moments.sums / weights, moments.deviation / weights


def _pooled(counts: Floats, deviation: float, second: Floats, deviations: Floats) -> Floats:
    """With a second measurement, which is in another unit since its users were clipped."""
    unit = max(float(second @ counts / (counts @ counts)), 1e-6)
    precisions = (unit / deviations) ** 2
    pooled = (counts / deviation**2 + second / unit * precisions) / (deviation**-2 + precisions)
    return np.asarray(np.maximum(pooled, counts / 2))


def _shrunk(sums: Floats, deviations: Floats, shape: Floats) -> Floats:
    """Posterior means. A column's prior variances are `shape` times a number that is fitted."""
    excess = sums**2 - deviations**2
    variances = np.zeros(sums.shape)
    for _ in range(VARIANCE_STEPS):
        weights = shape / (variances + deviations**2) ** 2
        factors = (weights * excess).sum(axis=0) / (weights * shape).sum(axis=0)
        variances = np.maximum(factors, 0) * shape
    return np.asarray(sums * variances / (variances + deviations**2))
