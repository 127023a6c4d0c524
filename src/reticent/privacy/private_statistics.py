"""COUNT, SUM and AVG under differential privacy, with one user as the privacy unit."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats
from reticent.data.dataset import Dataset
from reticent.metrics.estimate import Estimate
from reticent.privacy.ledger import Ledger, exact_amount
from reticent.privacy.noise import noisy_answer
from reticent.privacy.queries.population import Population
from reticent.privacy.queries.query import Bins, Query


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
    def __init__(self, data: Dataset, ledger: Ledger, *, epsilon: float = 0.1) -> None:
        self._cost = exact_amount(epsilon, "--epsilon")
        self._ledger = ledger
        self._population = Population(data)
        self._fingerprint = _fingerprint(data)

    def answer(self, query: Query) -> NoisyAnswer:
        paid, [found] = self._pay(str(query), query, [self._population.contributions(query)])
        return NoisyAnswer(**vars(paid), value=found.value, interval=(found.low, found.high))

    def histogram(self, query: Query, bins: Bins) -> NoisyHistogram:
        """No user is in two bins, so all of them cost one ε (parallel composition)."""
        groups = self._population.contributions_by_bin(query, bins)
        paid, estimates = self._pay(f"{query} by {bins}", query, groups)
        rows = zip(bins.labels, estimates, strict=True)
        found = [NoisyBin(label, one.value, (one.low, one.high)) for label, one in rows]
        return NoisyHistogram(**vars(paid), bins=found)

    def ask(self, query: Query) -> float:
        return self.answer(query).value

    def _pay(self, text: str, query: Query, groups: list[Floats]) -> tuple[_Paid, list[Estimate]]:
        epsilon = float(self._cost)
        # A repeat is told by its text. Telling it by whom it matches would show, free of noise,
        # that two filters match the same people.
        receipt = self._ledger.pay(
            self._fingerprint,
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


def _fingerprint(data: Dataset) -> str:
    """Keeps one data set's answer from being repeated for another. The budget ignores it."""
    attributes = data.attributes.values()
    texts = [
        data.users.ids,
        data.items.ids,
        list(data.titles),
        {name: list(cells) for name, cells in data.item_columns.items()},
        {attribute.name: attribute.classes for attribute in attributes},
    ]
    digest = hashlib.sha256(json.dumps(texts).encode())
    ratings = data.ratings
    for array in (ratings.indptr, ratings.items, ratings.values, *(a.values for a in attributes)):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
