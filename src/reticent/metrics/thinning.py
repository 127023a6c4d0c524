"""The inner loops of choosing which ratings a release leaves out."""

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.compiled import kernel


@kernel
def cell_products(indptr: Ints, items: Ints, user_factors: Floats, item_factors: Floats) -> Floats:
    """The entries of `user_factors` @ `item_factors`ᵀ at the rated cells."""
    products = np.empty(len(items), np.float32)
    for user in range(len(indptr) - 1):
        for cell in range(indptr[user], indptr[user + 1]):
            total = np.float32(0)
            for factor in range(user_factors.shape[1]):
                total += user_factors[user, factor] * item_factors[items[cell], factor]
            products[cell] = total
    return products


@kernel
def importance(
    indptr: Ints,
    columns: Ints,
    kept: Mask,
    weights: Floats,
    shortlists: Ints,
    targets: Floats,
    inverse_temperature: float,
) -> Floats:
    """Per rating, how much it moves its user's shortlist towards the target shares.

    The kept ratings score the shortlist through the item × item `weights`, in which `columns` gives
    each rating's row, or -1. The result is the gradient of minus the cross-entropy between the
    targets and softmax(scores), scaled to a mean square of 1 within each user.
    """
    gradients = np.zeros(len(columns), np.float32)
    gaps = np.empty(shortlists.shape[1], np.float32)
    for user in range(len(indptr) - 1):
        shortlist = shortlists[user]
        gaps[:] = 0
        for cell in range(indptr[user], indptr[user + 1]):
            if kept[cell] and columns[cell] >= 0:
                for rank in range(len(gaps)):
                    gaps[rank] += weights[columns[cell], shortlist[rank]]
        best, total = max(gaps.max(), 1e-3), 0.0
        for rank in range(len(gaps)):
            logit = inverse_temperature * (gaps[rank] - best) / best
            gaps[rank] = np.exp(logit) * (targets[user, rank] > 0)
            total += gaps[rank]
        for rank in range(len(gaps)):
            gaps[rank] = targets[user, rank] - gaps[rank] / (total + 1e-30)

        squares, count = np.float32(1e-20), 0
        for cell in range(indptr[user], indptr[user + 1]):
            if columns[cell] >= 0:
                gradient = np.float32(0)
                for rank in range(len(gaps)):
                    gradient += weights[columns[cell], shortlist[rank]] * gaps[rank]
                gradients[cell] = gradient
                squares += gradient * gradient
                count += 1
        for cell in range(indptr[user], indptr[user + 1]):
            gradients[cell] *= np.sqrt(count / squares)
    return gradients


@kernel
def weighted_sums(
    indptr: Ints, items: Ints, signals: Floats, weights: Floats, users: Ints
) -> Floats:
    """Users × weights × signals: each user's sum of item weight times signal, over their cells."""
    sums = np.zeros((len(users), weights.shape[1], signals.shape[1]), np.float32)
    for row, user in enumerate(users):
        for cell in range(indptr[user], indptr[user + 1]):
            for column in range(weights.shape[1]):
                weight = weights[items[cell], column]
                for signal in range(signals.shape[1]):
                    sums[row, column, signal] += weight * signals[cell, signal]
    return sums
