"""Splits a release's cost between the steps of a summary, and adds each step's noise.

OpenDP draws the noise, which has no seed, and composes the steps in zCDP.
Sums arrive as integers, so that no floating-point rounding can carry a signal.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np
from opendp import combinators, domains, measurements, metrics, mod

from reticent.arrays import Floats, Ints
from reticent.privacy.composition import Cost

UNIT = 2**30
"""The most that one user may move a step's sums, in L2 norm."""
THRESHOLDS = 2
"""How many steps may have a threshold. They share the cost's `threshold_delta` equally."""


class Accountant:
    """`shares` weigh the steps, and are fixed before any data is read. Each can be run once."""

    def __init__(self, cost: Cost, shares: Mapping[str, float]) -> None:
        mod.enable_features("contrib")
        # A hair under the cost, so that no rounding takes the steps over it.
        rho_per_share = float(cost.rho) * (1 - 1e-9) / sum(shares.values())
        self._scales = {
            step: UNIT / math.sqrt(2 * rho_per_share * share) for step, share in shares.items()
        }
        composed = combinators.make_composition(list(map(_gaussian, self._scales.values())))
        if composed.map(UNIT) > cost.rho:
            raise RuntimeError("The steps would cost more than was paid.")
        self._unspent = set(shares)
        self._threshold_delta = float(cost.threshold_delta) / THRESHOLDS
        self._thresholds_left = THRESHOLDS

    def deviation(self, step: str) -> float:
        """The standard deviation of a step's noise, where one user counts as 1."""
        return self._scales[step] / UNIT

    def noisy(self, step: str, sums: Ints) -> Floats:
        noisy = self._spend(step)(sums.ravel().tolist()) if sums.size else []
        return np.array(noisy, np.float64).reshape(sums.shape) / UNIT

    def above_threshold(self, step: str, sums: Ints, max_keys: int) -> Floats:
        """The noisy sums that are too large to come from one user, and 0 for the others.

        The positions stand for keys that are secret, such as item ids. The caller may reveal those
        that pass, and neither the others nor how many there were. One user adds to `max_keys`
        of them at most.
        """
        self._thresholds_left -= 1
        if self._thresholds_left < 0:
            raise RuntimeError("No δ was set aside for this threshold.")
        rho = self._spend(step).map(UNIT)

        def mechanism(threshold: int) -> Any:
            return measurements.make_gaussian_threshold(
                domains.map_domain(domains.atom_domain(T="i64"), domains.atom_domain(T="i64")),
                metrics.l02inf_distance(metrics.absolute_distance(T="i64")),
                self._scales[step],
                threshold,
            )

        def within_budget(threshold: int) -> bool:
            loss = mechanism(threshold).map((max_keys, UNIT, UNIT))
            return bool(loss[0] <= rho and loss[1] <= self._threshold_delta)

        candidates = UNIT + np.linspace(0, 15 * self._scales[step], 1500).astype(np.int64)
        # OpenDP counts noise above the threshold and also releases noise at it, hence the 1.
        threshold = int(candidates[bisect_left(candidates.tolist(), True, key=within_budget)]) + 1
        present = np.flatnonzero(sums)
        passed = mechanism(threshold)(
            dict(zip(present.tolist(), sums[present].tolist(), strict=True))
        )
        noisy = np.zeros(len(sums))
        noisy[list(passed)] = list(passed.values())
        return noisy / UNIT

    def _spend(self, step: str) -> Any:
        self._unspent.remove(step)
        return _gaussian(self._scales[step])


def _gaussian(scale: float) -> Any:
    integers = domains.vector_domain(domains.atom_domain(T="i64"))
    return measurements.make_gaussian(integers, metrics.l2_distance(T="i64"), scale)
