"""A statistical query, and the interface that answers one."""

from dataclasses import dataclass
from typing import Literal, Protocol

from reticent.data.queries.filters import EVERYTHING, Filter, Quantity, format_number


@dataclass(frozen=True)
class Measure:
    """A number per user, clamped to bounds. Users who have none are left out."""

    quantity: Quantity
    low: float
    high: float


@dataclass(frozen=True)
class Query:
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


class Statistics(Protocol):
    def ask(self, query: Query) -> float:
        """The answer, or a LimitError if the interface refuses the query."""
