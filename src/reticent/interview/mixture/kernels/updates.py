"""Bayes' rule for a Gaussian, for many users at once."""

import numpy as np

from reticent.arrays import Floats
from reticent.compiled import kernel


@kernel
def kalman_update(
    prior_means: Floats, prior_covariances: Floats, rows: Floats, precisions: Floats, errors: Floats
) -> tuple[Floats, Floats]:
    """The mean and covariance of a normal x, given row · x = error ± precision^-½.

    The prior is per user, or one for all.
    Measurements are users × answers × parts, and each takes one rank-one step.
    """
    users, answers, parts, size = rows.shape
    means = np.empty((users, size))
    covariances = np.empty((users, size, size))
    gain = np.empty(size)
    for user in range(users):
        mean = means[user]
        left = covariances[user]
        prior = user % len(prior_means)
        for i in range(size):
            mean[i] = prior_means[prior, i]
            for j in range(size):
                left[i, j] = prior_covariances[prior, i, j]
        for answer, part in np.ndindex(answers, parts):
            row = rows[user, answer, part]
            precision = precisions[user, answer, part]
            if precision == 0:
                continue
            variance = 1 / precision
            error = errors[user, answer, part]
            for i in range(size):
                total = 0.0
                for j in range(size):
                    total += left[i, j] * row[j]
                gain[i] = total
                variance += total * row[i]
                error -= mean[i] * row[i]
            for i in range(size):
                share = gain[i] / variance
                mean[i] += share * error
                for j in range(size):
                    left[i, j] -= share * gain[j]
    return means, covariances
