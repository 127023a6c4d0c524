"""COUNT, SUM and AVG under differential privacy, with one user as the privacy unit."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np

from reticent.data.dataset import Dataset
from reticent.data.queries.population import Population
from reticent.data.queries.query import Query
from reticent.defences.ledger import Ledger, exact_epsilon
from reticent.defences.noise import noisy_answer


@dataclass(frozen=True)
class NoisyAnswer:
    query: str
    value: float
    interval: tuple[float, float]
    """Holds the exact answer, after clamping to the bounds, at least 95% of the time."""
    epsilon: float
    repeated: bool
    """The answer came from the ledger, and cost nothing this time."""
    spent: float
    remaining: float
    budget: float
    ledger: str


class PrivateStatistics:
    def __init__(self, data: Dataset, ledger: Ledger, *, epsilon: float = 0.1) -> None:
        self._cost = exact_epsilon(epsilon, "--epsilon")
        self._ledger = ledger
        self._population = Population(data)
        self._fingerprint = _fingerprint(data)

    def answer(self, query: Query) -> NoisyAnswer:
        contributions = self._population.contributions(query)
        epsilon = float(self._cost)
        # A repeat is told by its text. Telling it by whom it matches would show, free of noise,
        # that two filters match the same people.
        receipt = self._ledger.pay(
            self._fingerprint,
            str(query),
            self._cost,
            lambda: noisy_answer(query, contributions, epsilon),
        )
        return NoisyAnswer(
            query=str(query),
            value=float(receipt.answer.value),
            interval=(float(receipt.answer.low), float(receipt.answer.high)),
            epsilon=epsilon,
            repeated=receipt.repeated,
            spent=float(receipt.spent),
            remaining=float(receipt.total - receipt.spent),
            budget=float(receipt.total),
            ledger=self._ledger.name,
        )

    def ask(self, query: Query) -> float:
        return self.answer(query).value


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
