"""Compare one person's ratings with everyone else's, over the items that they share."""

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel


@kernel
def compare(
    items: Ints, values: Floats, by_item: tuple[Ints, Ints, Floats], users: int, like_above: float
) -> Floats:
    """Per user: shared items, agreements on liking, Σ|mine − theirs|, Σmine and Σtheirs."""
    starts, raters, ratings = by_item
    sums = np.zeros((users, 5))
    for position, item in enumerate(items):
        mine = values[position]
        for at in range(starts[item], starts[item + 1]):
            other = raters[at]
            theirs = ratings[at]
            sums[other, 0] += 1
            sums[other, 1] += (mine > like_above) == (theirs > like_above)
            sums[other, 2] += abs(mine - theirs)
            sums[other, 3] += mine
            sums[other, 4] += theirs
    return sums


@kernel
def mapping_errors(
    items: Ints, values: Floats, by_item: tuple[Ints, Ints, Floats], shifts: Floats
) -> Floats:
    """Per user, Σ|s·theirs + t − mine| for s = 1 and s = −1. `shifts` holds the two t."""
    starts, raters, ratings = by_item
    errors = np.zeros(shifts.shape)
    for position, item in enumerate(items):
        for at in range(starts[item], starts[item + 1]):
            other = raters[at]
            errors[other, 0] += abs(shifts[other, 0] + ratings[at] - values[position])
            errors[other, 1] += abs(shifts[other, 1] - ratings[at] - values[position])
    return errors
