"""COUNT, SUM and AVG under differential privacy, with one user as the privacy unit.

Values are rounded to a fine grid and added as integers, and the noise is OpenDP's discrete Laplace,
so no floating-point rounding can carry a signal. Each scale follows from the query and ε alone.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from opendp import accuracy, domains, measurements, metrics, mod

from reticent.arrays import Floats
from reticent.data.dataset import Dataset
from reticent.metrics.estimate import Estimate
from reticent.privacy.fingerprints import Fingerprints
from reticent.privacy.ledger import Ledger, exact_amount
from reticent.privacy.queries.population import Population
from reticent.privacy.queries.query import Bins, Measure, StatisticalQuery, item_columns_of

STEPS = 2**30
"""The most that one user adds to a sum, in steps of the grid."""


@dataclass(frozen=True)
class _Paid:
    query: str
    epsilon: float
    repeated: bool
    """The answer came from the ledger, and cost nothing this time."""
    spent: float
    remaining: float
    budget: float
    ledger: str


@dataclass(frozen=True)
class NoisyAnswer(_Paid):
    value: float
    interval: tuple[float, float]
    """Holds the exact answer, after clamping to the bounds, at least 95% of the time."""


@dataclass(frozen=True)
class NoisyBin:
    bin: str
    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class NoisyHistogram(_Paid):
    bins: list[NoisyBin]


class PrivateStatistics:
    """`flags` says how the data's files were read, if it is those files and nothing else."""

    def __init__(
        self,
        data: Dataset,
        ledger: Ledger,
        *,
        epsilon: float = 0.1,
        flags: Mapping[str, object] | None = None,
    ) -> None:
        self._cost = exact_amount(epsilon, "--epsilon")
        self._ledger = ledger
        self._population = Population(data)
        # A tracker asks many queries of the same columns, and hashing reads all of the data.
        self._fingerprints = cache(lambda columns: Fingerprints(data, columns, flags))

    def answer(self, query: StatisticalQuery) -> NoisyAnswer:
        paid, [found] = self._pay(query, None, [self._population.contributions(query)])
        return NoisyAnswer(**vars(paid), value=found.value, interval=(found.low, found.high))

    def histogram(self, query: StatisticalQuery, bins: Bins) -> NoisyHistogram:
        """No user is in two bins, so all of them cost one ε (parallel composition)."""
        groups = self._population.contributions_by_bin(query, bins)
        paid, estimates = self._pay(query, bins, groups)
        rows = zip(bins.labels, estimates, strict=True)
        found = [NoisyBin(label, one.value, (one.low, one.high)) for label, one in rows]
        return NoisyHistogram(**vars(paid), bins=found)

    def ask(self, query: StatisticalQuery) -> float:
        return self.answer(query).value

    def _pay(
        self, query: StatisticalQuery, bins: Bins | None, groups: list[Floats]
    ) -> tuple[_Paid, list[Estimate]]:
        text = f"{query} by {bins}" if bins else str(query)
        epsilon = float(self._cost)
        # A repeat is told by its text. Telling it by whom it matches would show, free of noise,
        # that two filters match the same people.
        receipt = self._ledger.pay(
            self._fingerprints(item_columns_of(query, bins)),
            text,
            self._cost,
            lambda: [noisy_answer(query, group, epsilon) for group in groups],
        )
        paid = _Paid(
            query=text,
            epsilon=epsilon,
            repeated=receipt.repeated,
            spent=float(receipt.spent),
            remaining=float(receipt.total - receipt.spent),
            budget=float(receipt.total),
            ledger=str(self._ledger.path),
        )
        return paid, receipt.answer


def noisy_answer(query: StatisticalQuery, contributions: Floats, epsilon: float) -> Estimate:
    """Release one statistic, where `contributions` holds one clamped number per user."""
    noisy, margin = _with_noise(*totals(query, contributions), epsilon)
    measure = query.measure
    if measure and query.statistic == "avg":
        return _average(noisy[0], noisy[1], margin, measure)
    step = _magnitude(measure) / STEPS if measure else 1.0
    return Estimate(noisy[0] * step, (noisy[0] - margin) * step, (noisy[0] + margin) * step)


def totals(query: StatisticalQuery, contributions: Floats) -> tuple[list[int], int]:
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
        upper = max(upper, 1)
        lower = max(lower, 1)
        shares = [upper / (upper + lower), 0.0, 1.0]
    return Estimate(*np.interp(shares, [0, 1], [measure.low, measure.high]).tolist())
