"""A statistical query, and the interface that answers one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Protocol

from reticent.privacy.queries.filters import (
    EVERYTHING,
    Comparison,
    Filter,
    Quantity,
    format_number,
    item_columns,
    parse_value,
)


@dataclass(frozen=True)
class Measure:
    """A number per user, clamped to bounds. Users who have none are left out."""

    quantity: Quantity
    low: float
    high: float


@dataclass(frozen=True)
class StatisticalQuery:
    statistic: Literal["count", "sum", "avg"]
    where: Filter = EVERYTHING
    measure: Measure | None = None
    """What is summed or averaged. A count has none."""

    def __str__(self) -> str:
        text = self.statistic.upper()
        if measure := self.measure:
            low, high = map(format_number, (measure.low, measure.high))
            text += f" {measure.quantity} within [{low}, {high}]"
        return text if self.where == EVERYTHING else f"{text} where {self.where}"


@dataclass(frozen=True)
class Bins:
    """The groups of a histogram. A user is in the first whose test they pass, or else in a last."""

    tests: tuple[Comparison, ...]
    labels: tuple[str, ...]
    """One more than there are tests."""

    @classmethod
    def between(cls, quantity: Quantity, edges: Sequence[float]) -> "Bins":
        """For ascending edges. Each bin holds its lower edge."""
        tests = [Comparison(quantity, "<", edge) for edge in edges]
        names = list(map(format_number, edges))
        inner = (f"{low} to under {high}" for low, high in pairwise(names))
        labels = f"under {names[0]}", *inner, f"{names[-1]} and over", "missing"
        return cls((*tests, Comparison(quantity, ">=", edges[-1])), labels)

    @classmethod
    def of_classes(cls, quantity: Quantity, classes: Sequence[str]) -> "Bins":
        tests = tuple(Comparison(quantity, "=", parse_value(name)) for name in classes)
        return cls(tests, (*classes, "other or missing"))

    def __str__(self) -> str:
        return ", ".join(map(str, self.tests))


def item_columns_of(query: StatisticalQuery, bins: Bins | None) -> frozenset[str]:
    """The columns of the items table that the answer depends on."""
    parts: list[Filter | Quantity] = [query.where]
    if query.measure:
        parts.append(query.measure.quantity)
    if bins:
        parts.extend(bins.tests)
    return frozenset().union(*map(item_columns, parts))


class Statistics(Protocol):
    def ask(self, query: StatisticalQuery) -> float:
        """The answer, or a LimitError if the interface refuses the query."""
