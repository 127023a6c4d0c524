"""The inner loops of choosing which ratings a release leaves out."""

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.kernels.compiled import kernel


@kernel
def cell_products(indptr: Ints, items: Ints, of_users: Floats, of_items: Floats) -> Floats:
    """The entries of `of_users` @ `of_items`ᵀ at the rated cells."""
    products = np.empty(len(items), np.float32)
    for user in range(len(indptr) - 1):
        for cell in range(indptr[user], indptr[user + 1]):
            total = np.float32(0)
            for factor in range(of_users.shape[1]):
                total += of_users[user, factor] * of_items[items[cell], factor]
            products[cell] = total
    return products


@kernel
def support(
    indptr: Ints,
    slots: Ints,
    kept: Mask,
    weights: Floats,
    shortlists: Ints,
    wanted: Floats,
    sharpness: float,
) -> Floats:
    """Per rating, how much it moves its user's shortlist towards the wanted shares.

    The kept ratings score the shortlist through the item × item `weights`, in which `slots` gives
    each rating's row, or -1. The result is the slope of −cross-entropy(wanted, softmax(scores)),
    scaled to a mean square of 1 within each user.
    """
    slopes = np.zeros(len(slots), np.float32)
    gaps = np.empty(shortlists.shape[1], np.float32)
    for user in range(len(indptr) - 1):
        shortlist = shortlists[user]
        gaps[:] = 0
        for cell in range(indptr[user], indptr[user + 1]):
            if kept[cell] and slots[cell] >= 0:
                for place in range(len(gaps)):
                    gaps[place] += weights[slots[cell], shortlist[place]]
        best, total = max(gaps.max(), 1e-3), 0.0
        for place in range(len(gaps)):
            gaps[place] = np.exp(sharpness * (gaps[place] - best) / best) * (
                wanted[user, place] > 0
            )
            total += gaps[place]
        for place in range(len(gaps)):
            gaps[place] = wanted[user, place] - gaps[place] / (total + 1e-30)

        squares, count = np.float32(1e-20), 0
        for cell in range(indptr[user], indptr[user + 1]):
            if slots[cell] >= 0:
                slope = np.float32(0)
                for place in range(len(gaps)):
                    slope += weights[slots[cell], shortlist[place]] * gaps[place]
                slopes[cell] = slope
                squares += slope * slope
                count += 1
        for cell in range(indptr[user], indptr[user + 1]):
            slopes[cell] *= np.sqrt(count / squares)
    return slopes
