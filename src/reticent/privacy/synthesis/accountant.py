"""Splits (ε, δ) between the steps of a summary, and adds each step's noise.

OpenDP draws the noise, composes the steps in zCDP and converts the total to (ε, δ). It has no seed.
Sums arrive as integers, so that no floating-point rounding can carry a signal.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from opendp import combinators, domains, measurements, metrics, mod

from reticent.arrays import Floats, Ints

UNIT = 2**30
"""The most that one user may move a step's sums, in L2 norm."""
MAX_KEYS = 1024
"""The most keys that one user may add to in a step with a threshold."""
MAX_EPSILON = 1000.0
"""A larger ε gets the noise of this one, since OpenDP's conversion would overflow."""
_T = TypeVar("_T")


class Accountant:
    """`shares` are fixed before any data is read. Each step in them can be run once.

    `thresholded` of them may let out a key that only one user has. Each is allowed a chance of
    δ / 4 for that, and the conversion from zCDP takes the rest of δ.
    """

    def __init__(
        self, epsilon: float, delta: float, shares: Mapping[str, float], thresholded: int
    ) -> None:
        mod.enable_features("contrib")
        self._threshold_delta = delta / 4
        conversion_delta = math.nextafter(delta * (1 - thresholded / 4), 0)

        def scales(noise: float) -> dict[str, float]:
            return {step: noise * UNIT / math.sqrt(share) for step, share in shares.items()}

        def composed(noise: float) -> Any:
            return combinators.make_composition(list(map(_gaussian, scales(noise).values())))

        def within_budget(noise: float) -> bool:
            curve = combinators.make_zCDP_to_approxDP(composed(noise)).map(UNIT)
            return bool(curve.delta(min(epsilon, MAX_EPSILON)) <= conversion_delta)

        noise = _first(within_budget, np.geomspace(0.01, 1e8, 2**15).tolist())
        self._scales, self._unspent = scales(noise), set(shares)
        self._thresholds_left = thresholded
        self.rho: float = composed(noise).map(UNIT)

    def deviation(self, step: str) -> float:
        """The standard deviation of a step's noise, where one user counts as 1."""
        return self._scales[step] / UNIT

    def noisy(self, step: str, sums: Ints) -> Floats:
        noisy = self._spend(step)(sums.ravel().tolist()) if sums.size else []
        return np.array(noisy, np.float64).reshape(sums.shape) / UNIT

    def above_threshold(self, step: str, sums: Ints) -> Floats:
        """The noisy sums that are too large to come from one user, and 0 for the others.

        The positions stand for keys that are secret, such as item ids. The caller may reveal those
        that pass, and neither the others nor how many there were.
        """
        self._thresholds_left -= 1
        if self._thresholds_left < 0:
            raise RuntimeError("No δ was set aside for this threshold.")
        rho, sensitivity = self._spend(step).map(UNIT), (MAX_KEYS, UNIT, UNIT)

        def mechanism(threshold: int) -> Any:
            return measurements.make_gaussian_threshold(
                domains.map_domain(domains.atom_domain(T="i64"), domains.atom_domain(T="i64")),
                metrics.l02inf_distance(metrics.absolute_distance(T="i64")),
                self._scales[step],
                threshold,
            )

        def within_budget(threshold: int) -> bool:
            loss = mechanism(threshold).map(sensitivity)
            return bool(loss[0] <= rho and loss[1] <= self._threshold_delta)

        candidates = UNIT + np.linspace(0, 10 * self._scales[step], 1000).astype(np.int64)
        # OpenDP counts noise above the threshold and also releases noise at it, hence the 1.
        threshold = _first(within_budget, candidates.tolist()) + 1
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


def _first(passes: Callable[[_T], bool], candidates: Sequence[_T]) -> _T:
    """Bisection only ever ends on a candidate that it has seen pass, or past the last one."""
    return candidates[bisect_left(candidates, True, key=passes)]


def _gaussian(scale: float) -> Any:
    integers = domains.vector_domain(domains.atom_domain(T="i64"))
    return measurements.make_gaussian(integers, metrics.l2_distance(T="i64"), scale)
