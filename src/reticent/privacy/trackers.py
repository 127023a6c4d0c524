"""Trackers (Denning, Denning and Schwartz 1979): one person's attribute from queries on crowds."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.errors import LimitError, ReticentError
from reticent.privacy.queries.filters import (
    EVERYTHING,
    Aggregate,
    Column,
    Comparison,
    Filter,
    Item,
    Known,
    all_of,
    any_of,
    negated,
    parse_value,
    rated,
)
from reticent.privacy.queries.population import Population
from reticent.privacy.queries.query import Measure, StatisticalQuery, Statistics

TrackerKind: TypeAlias = Literal["individual", "general"]
Tracker: TypeAlias = Callable[[Filter], list[tuple[int, Filter]]]
"""Turns a condition on the target into signed groups whose statistics add up to the target's."""

_SPLITS_TRIED = 20


class RestrictedStatistics:
    """The classic defence: exact answers, to queries that cover and leave out `min_size` users."""

    def __init__(self, data: Dataset, *, min_size: int = 10) -> None:
        if min_size < 1:
            raise ReticentError(f"The minimum query size must be at least 1, not {min_size}.")
        self._population = Population(data)
        self._min_size = min_size

    def ask(self, query: StatisticalQuery) -> float:
        values = self._population.contributions(query)
        if not self._min_size <= len(values) <= len(self._population) - self._min_size:
            raise LimitError(f"A query must cover, and leave out, at least {self._min_size} users.")
        total = math.fsum(values.tolist())
        return total / len(values) if query.statistic == "avg" else total


@dataclass(frozen=True)
class Tracked:
    attribute: str
    value: float | str | None
    """The mean or the commonest class of those who fit the description. None if none was found."""
    matches: float | None
    """How many people with that attribute fit the description, going by the answers."""
    method: TrackerKind | None
    """None if every tracker was refused."""
    queries: tuple[tuple[str, float], ...]
    """Each query that was answered, with its answer."""


def track(
    data: Dataset,
    items: Sequence[str],
    attribute: str,
    *,
    statistics: Statistics | None = None,
    methods: Sequence[TrackerKind] = ("individual", "general"),
    narrow: bool = False,
) -> Tracked:
    """Recover an attribute of whoever rated all of `items`, by the first tracker not refused.

    Of `data` the attacker knows only each item's popularity and the attribute's range or classes.
    The rest comes from `statistics`: by default exact answers about at least 10 users.

    An account that rated everything fits every description. With `narrow`, if several people fit,
    further queries keep those with the shortest history, who are the likeliest to be meant.
    """
    if not items:
        raise ReticentError("Describe the target by at least one item that they rated.")
    [secret] = data.attributes_named([attribute])
    attacker = _Querier(statistics or RestrictedStatistics(data), secret)
    for method in methods:
        for tracker in (_individual if method == "individual" else _general)(data, items):
            with suppress(LimitError):
                narrowed = attacker.narrowed(tracker, len(set(items))) if narrow else tracker
                value, matches = attacker.recover(narrowed)
                return Tracked(secret.name, value, matches, method, attacker.transcript())
    return Tracked(secret.name, None, None, None, attacker.transcript())


def _individual(data: Dataset, items: Sequence[str]) -> Iterator[Tracker]:
    """q(A ∧ B) = q(A) − q(A ∧ ¬B), where A is one of the items, the most popular first."""

    def split_at(item: str) -> Tracker:
        a = _rated_all([item])
        b = _rated_all([other for other in items if other != item])
        return lambda extra: [(1, a), (-1, all_of(a, negated(all_of(b, extra))))]

    raters = np.append(data.ratings.per_item(), 0)[data.items.rows(items)]
    for position in np.argsort(-raters, kind="stable")[:_SPLITS_TRIED]:
        yield split_at(items[position])


def _general(data: Dataset, items: Sequence[str]) -> Iterator[Tracker]:
    """q(C) = q(C ∨ T) + q(C ∨ ¬T) − q(T) − q(¬T), where T holds about half of the users."""

    def padded_with(t: Filter) -> Tracker:
        def groups(extra: Filter) -> list[tuple[int, Filter]]:
            c = all_of(_rated_all(items), extra)
            return [(1, any_of(c, t)), (1, any_of(c, negated(t))), (-1, t), (-1, negated(t))]

        return groups

    imbalance = np.abs(2 * data.ratings.per_item() - len(data.users))
    popular = [data.items[row] for row in np.argsort(imbalance, kind="stable")[:_SPLITS_TRIED]]
    for item in popular:
        yield padded_with(_rated_all([item]))
    # In a sparse catalogue no single item may have enough raters.
    yield padded_with(rated(any_of(*map(Item, popular))))


def _rated_all(items: Sequence[str]) -> Filter:
    return all_of(*(rated(Item(item)) for item in items))


class _Querier:
    def __init__(self, statistics: Statistics, secret: Attribute) -> None:
        self._statistics = statistics
        self._secret = secret
        self._column = Column(secret.name.casefold())
        self._answers: dict[StatisticalQuery, float] = {}

    def recover(self, tracker: Tracker) -> tuple[float | str | None, float]:
        return self._number(tracker) if self._secret.numeric else self._class(tracker)

    def narrowed(self, tracker: Tracker, shortest: int) -> Tracker:
        """Search for the least number of ratings that someone who fits has. Needs exact answers."""

        def up_to(length: int) -> Tracker:
            short = Comparison(Aggregate("ratings", EVERYTHING), "<=", float(length))
            return lambda extra: tracker(all_of(extra, short))

        def count(among: Tracker) -> float:
            return self._combine(among(Known(self._column)))

        if count(tracker) <= 1:
            return tracker
        low = high = shortest
        while not count(up_to(high)):
            low = high + 1
            high *= 2
        while low < high and count(up_to(high)) > 1:
            middle = (low + high) // 2
            if count(up_to(middle)):
                high = middle
            else:
                low = middle + 1
        return up_to(high)

    def transcript(self) -> tuple[tuple[str, float], ...]:
        return tuple((str(query), answer) for query, answer in self._answers.items())

    def _number(self, tracker: Tracker) -> tuple[float | None, float]:
        low = float(np.nanmin(self._secret.values))
        high = float(np.nanmax(self._secret.values))
        groups = tracker(Known(self._column))
        matches = self._combine(groups)
        if matches == 0:
            return None, matches
        total = self._combine(groups, Measure(self._column, low, high))
        # Noise can push the count below one, but the attacker knows that the target is there.
        return min(max(total / max(matches, 1), low), high), matches

    def _class(self, tracker: Tracker) -> tuple[str | None, float]:
        counts: dict[str, float] = {}
        for label in self._secret.classes:
            try:
                groups = tracker(Comparison(self._column, "=", parse_value(label)))
                counts[label] = self._combine(groups)
            except LimitError:
                # A budget may run out midway. A class already seen is still worth a guess.
                if not any(counts.values()):
                    raise
        best = max(counts, key=counts.__getitem__) if any(counts.values()) else None
        return best, sum(counts.values())

    def _combine(self, groups: list[tuple[int, Filter]], measure: Measure | None = None) -> float:
        total = 0.0
        for sign, group in groups:
            query = StatisticalQuery("sum" if measure else "count", group, measure)
            if query not in self._answers:
                self._answers[query] = self._statistics.ask(query)
            total += sign * self._answers[query]
        return total
