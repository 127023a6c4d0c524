"""How far a yes or no, and the rating that comes with a yes, are expected to move some axes.

`seen` and `rated` are users × (1 + axes) × candidates, from `linalg.moments`: the mean of
x = seen or x = seen · rating, then its covariance with each axis between prototypes. The `within`
tables are users × axes × candidates, and hold the covariance within a prototype.
"""

import numpy as np

from reticent.arrays import Floats
from reticent.compiled import kernel


@kernel
def answer_effects(
    seen: Floats, rated: Floats, seen_within: Floats, rated_within: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """cov(axis, x) / sd(x): per axis for seeing, and squared and summed over axes for rating."""
    users, axes, candidates = seen_within.shape
    by_seeing = np.empty(seen_within.shape)
    by_rating = np.zeros((users, candidates))
    for user in range(users):
        chance = seen[user, 0]
        deviation = np.sqrt(chance * (1 - chance))
        rating = rated[user, 0] / chance
        between_scale = 1 / deviation
        within_scale = deviation / variances[0]
        rating_scale = 1 / (chance * variances[1])
        for axis in range(axes):
            for c in range(candidates):
                between = seen[user, 1 + axis, c]
                within = seen_within[user, axis, c]
                by_seeing[user, axis, c] = between * between_scale[c] + within * within_scale[c]
            for c in range(candidates):
                between = rated[user, 1 + axis, c] - seen[user, 1 + axis, c] * rating[c]
                move = between + rated_within[user, axis, c] * chance[c]
                by_rating[user, c] += move * move * rating_scale[c]
    return by_seeing, by_rating
