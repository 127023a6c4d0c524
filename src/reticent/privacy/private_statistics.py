"""COUNT, SUM and AVG under differential privacy, with one user as the privacy unit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from reticent.arrays import Floats
from reticent.data.dataset import Dataset
from reticent.metrics.estimate import Estimate
from reticent.privacy.fingerprints import Fingerprints
from reticent.privacy.ledger import Ledger, exact_amount
from reticent.privacy.noise import noisy_answer
from reticent.privacy.queries.population import Population
from reticent.privacy.queries.query import Bins, Query, item_columns_of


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

    def answer(self, query: Query) -> NoisyAnswer:
        paid, [found] = self._pay(query, None, [self._population.contributions(query)])
        return NoisyAnswer(**vars(paid), value=found.value, interval=(found.low, found.high))

    def histogram(self, query: Query, bins: Bins) -> NoisyHistogram:
        """No user is in two bins, so all of them cost one ε (parallel composition)."""
        groups = self._population.contributions_by_bin(query, bins)
        paid, estimates = self._pay(query, bins, groups)
        rows = zip(bins.labels, estimates, strict=True)
        found = [NoisyBin(label, one.value, (one.low, one.high)) for label, one in rows]
        return NoisyHistogram(**vars(paid), bins=found)

    def ask(self, query: Query) -> float:
        return self.answer(query).value

    def _pay(
        self, query: Query, bins: Bins | None, groups: list[Floats]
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
