"""Differentially private answers with 95% intervals. OpenDP draws all of the noise.

Values are rounded to a fine grid and added as integers, and the noise is discrete Laplace, so no
floating-point rounding can carry a signal. Each scale follows from the query and ε alone.
"""

import math

import numpy as np
from opendp import accuracy, domains, measurements, metrics, mod

from reticent.arrays import Floats
from reticent.metrics.estimate import Estimate
from reticent.privacy.queries.query import Measure, Query

STEPS = 2**30
"""The most that one user adds to a sum, in steps of the grid."""


def noisy_answer(query: Query, contributions: Floats, epsilon: float) -> Estimate:
    """Release one statistic, where `contributions` holds one clamped number per user."""
    noisy, margin = _with_noise(*totals(query, contributions), epsilon)
    measure = query.measure
    if measure and query.statistic == "avg":
        return _average(noisy[0], noisy[1], margin, measure)
    step = _magnitude(measure) / STEPS if measure else 1.0
    return Estimate(noisy[0] * step, (noisy[0] - margin) * step, (noisy[0] + margin) * step)


def totals(query: Query, contributions: Floats) -> tuple[list[int], int]:
    """The exact integers behind an answer, and how far in L1 one user can move them."""
    measure = query.measure
    if measure is None:
        return [len(contributions)], 1
    if query.statistic == "sum":
        return [_grid_sum(contributions / _magnitude(measure))], STEPS
    # Each user splits a weight of 1 between the bounds. That costs ε once, where a sum and a count
    # would each take half (Kulesza, Suresh and Wang, "Mean estimation in the add-remove model").
    upper = _grid_sum((contributions - measure.low) / (measure.high - measure.low))
    return [upper, len(contributions) * STEPS - upper], STEPS


def _magnitude(measure: Measure) -> float:
    return max(abs(measure.low), abs(measure.high))


def _grid_sum(shares: Floats) -> int:
    return int(np.rint(shares * STEPS).astype(np.int64).sum())


def _with_noise(exact: list[int], sensitivity: int, epsilon: float) -> tuple[list[int], int]:
    """The noisy totals, and the margin that each one's noise stays within 95% of the time."""
    mod.enable_features("contrib")
    space = domains.vector_domain(domains.atom_domain(T="i64")), metrics.l1_distance(T="i64")
    scale = sensitivity / epsilon
    # The division may have rounded down, and OpenDP's own account of the loss has the last word.
    while (mechanism := measurements.make_laplace(*space, scale)).map(sensitivity) > epsilon:
        scale = math.nextafter(scale, math.inf)
    margin = accuracy.discrete_laplacian_scale_to_accuracy(scale, alpha=0.05)
    return mechanism(exact), math.floor(max(margin, 0))  # a tiny scale gives -inf


def _average(upper: int, lower: int, margin: int, measure: Measure) -> Estimate:
    """At the true share s, upper − s·(upper + lower) is a weighted mean of the two noises.

    That is within `margin` at least as often as either noise alone, which bounds s (Fieller).
    """
    weight = upper + lower
    if weight > 2 * margin:
        shares = [upper / weight, (upper - margin) / weight, (upper + margin) / weight]
    else:
        upper, lower = max(upper, 1), max(lower, 1)
        shares = [upper / (upper + lower), 0.0, 1.0]
    return Estimate(*np.interp(shares, [0, 1], [measure.low, measure.high]).tolist())
