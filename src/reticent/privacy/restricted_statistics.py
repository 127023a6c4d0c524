"""The classic defence of a statistical database: exact answers, but only about large groups."""

import math

from reticent.data.dataset import Dataset
from reticent.errors import LimitError, ReticentError
from reticent.privacy.queries.population import Population
from reticent.privacy.queries.query import Query


class RestrictedStatistics:
    """Answers a query only if it covers, and also leaves out, at least `min_size` users."""

    def __init__(self, data: Dataset, *, min_size: int = 10) -> None:
        if min_size < 1:
            raise ReticentError(f"The minimum query size must be at least 1, not {min_size}.")
        self._population = Population(data)
        self._min_size = min_size

    def ask(self, query: Query) -> float:
        values = self._population.contributions(query)
        if not self._min_size <= len(values) <= len(self._population) - self._min_size:
            raise LimitError(f"A query must cover, and leave out, at least {self._min_size} users.")
        total = math.fsum(values.tolist())
        return total / len(values) if query.statistic == "avg" else total
