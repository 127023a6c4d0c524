"""The users of a Dataset, as queries see them.

Whether a user matches, and what they contribute, depends on that user's own rows alone. Nothing
here fails because of what the rows hold: only a column that does not exist is an error.
"""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError, listing
from reticent.privacy.queries.filters import (
    Aggregate,
    Column,
    Comparison,
    Condition,
    Filter,
    Item,
    Junction,
    Known,
    Not,
    Quantity,
    parse_value,
)
from reticent.privacy.queries.query import Bins, StatisticalQuery

_ORDERS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class _Values:
    """A column whose cells may each be a number, a text or missing."""

    numbers: Floats
    labels: Sequence[str] = ()
    codes: Ints | None = None
    """An index into `labels` per cell, or -1 where it is missing."""

    @classmethod
    def of_labels(cls, labels: Sequence[str], codes: Ints) -> "_Values":
        numbers = [
            np.nan if isinstance(value, str) else value for value in map(parse_value, labels)
        ]
        labels = [label.strip().casefold() for label in labels]
        return cls(np.array([*numbers, np.nan])[codes], labels, codes)

    def satisfying(self, condition: Comparison | Known) -> Mask:
        if isinstance(condition, Known):
            return ~np.isnan(self.numbers) | self._labelled(map(bool, self.labels))
        value = condition.value
        if isinstance(value, str):
            test = operator.contains if condition.operator == "contains" else operator.eq
            return self._labelled(bool(label) and test(label, value) for label in self.labels)
        with np.errstate(over="ignore"):  # the value may not fit the float32 of ratings
            return np.asarray(_ORDERS[condition.operator](self.numbers, value))

    def _labelled(self, passed: Iterable[bool]) -> Mask:
        if self.codes is None:
            return np.zeros(len(self.numbers), bool)
        return np.array([*passed, False])[self.codes]


class Population:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        # A tracker repeats the same few conditions in all of its queries.
        self._users_satisfying = lru_cache(maxsize=256)(self._test_users)

    def __len__(self) -> int:
        return len(self.data.users)

    def matching(self, where: Filter) -> Mask:
        return _evaluate(where, self._users_satisfying, len(self))

    def contributions(self, query: StatisticalQuery) -> Floats:
        """One number for each user who counts: their clamped measure, or 1 for a count."""
        values = self._clamped(query)
        return values[~np.isnan(values)]

    def contributions_by_bin(self, query: StatisticalQuery, bins: Bins) -> list[Floats]:
        """Each user has one bin number, so they contribute to one bin at most."""
        cells = self._user_values(bins.tests[0].quantity)
        passed = [cells.satisfying(test) for test in bins.tests]
        numbers = np.select(passed, list(range(len(passed))), len(passed))
        values = self._clamped(query)
        return [values[(numbers == at) & ~np.isnan(values)] for at in range(len(bins.labels))]

    def _clamped(self, query: StatisticalQuery) -> Floats:
        """NaN for the users who don't count."""
        values = np.ones(len(self))
        if measure := query.measure:
            values = self._user_values(measure.quantity).numbers.astype(np.float64)
            values = np.clip(values, measure.low, measure.high)
        return np.where(self.matching(query.where), values, np.nan)

    def _test_users(self, condition: Condition) -> Mask:
        assert not isinstance(condition, Item)
        return self._user_values(condition.quantity).satisfying(condition)

    def _user_values(self, quantity: Quantity) -> _Values:
        if isinstance(quantity, Aggregate):
            return _Values(self._aggregate(quantity))
        assert isinstance(quantity, Column)
        attribute = _look_up(quantity, self.data.attributes, "users")
        if attribute.numeric:
            return _Values(attribute.values)
        codes = np.nan_to_num(attribute.values, nan=-1).astype(np.int64)
        return _Values.of_labels(attribute.classes, codes)

    def _aggregate(self, aggregate: Aggregate) -> Floats:
        ratings = self.data.ratings
        kept = np.flatnonzero(_evaluate(aggregate.among, self._test_ratings, len(ratings)))
        counts = np.diff(np.searchsorted(kept, ratings.indptr))
        if aggregate.kind == "ratings":
            return counts.astype(np.float64)
        sums = np.bincount(np.repeat(np.arange(len(self)), counts), ratings.values[kept], len(self))
        return (sums / np.where(counts, counts, np.nan)).astype(np.float32)

    def _test_ratings(self, condition: Condition) -> Mask:
        data = self.data
        if isinstance(condition, Item):
            return np.asarray(data.ratings.items == int(data.items.rows([condition.id])[0]))
        if not isinstance(condition.quantity, Column):
            return _Values(data.ratings.values).satisfying(condition)
        labels = _look_up(condition.quantity, {"title": data.titles, **data.item_columns}, "items")
        items = _Values.of_labels(labels, np.arange(len(labels))).satisfying(condition)
        return items[data.ratings.items]


def _evaluate(where: Filter, test: Callable[[Condition], Mask], size: int) -> Mask:
    if isinstance(where, Not):
        return ~test(where.condition)
    if not isinstance(where, Junction):
        return test(where)
    combine = np.logical_and if where.word == "and" else np.logical_or
    passed = np.full(size, where.word == "and")
    # No short cut: a missing column must be an error whoever matches the other parts.
    for part in where.parts:
        combine(passed, _evaluate(part, test, size), out=passed)
    return passed


def _look_up(column: Column, columns: Mapping[str, _Entry], table: str) -> _Entry:
    for name, entry in columns.items():
        if name.casefold() == column.name:
            return entry
    raise ReticentError(
        f"The {table} have no column {column.name!r}. Their columns, which come from --{table}, "
        f"are: {listing(columns)}."
    )
