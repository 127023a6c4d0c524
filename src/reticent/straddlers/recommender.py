"""Neighbour recommendations, each with the path of hammocks that explains it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.scale import Scale
from reticent.errors import ReticentError, listing
from reticent.straddlers.crossings import check_width
from reticent.straddlers.incidence import Incidence
from reticent.straddlers.neighbours import History, Neighbourhood, NeighbourSearch

RECOMMENDERS = ("majority", "likeminds", "horting")


def benefit(width: float, length: float) -> float:
    """w / l², where l counts hammocks (Ramakrishnan et al. 2001)."""
    return width / length**2


@dataclass(frozen=True, eq=False)
class Predictions:
    """What the voters at one distance say of the items that they rated, best item first."""

    voters: Neighbourhood
    items: Ints
    predicted: Floats
    supporters: Ints
    """How many voters like each item. A guard puts 0 where it hides the number."""
    explained_by: Ints
    """The voter whose path explains each item."""

    def keep(self, kept: Mask | Ints) -> "Predictions":
        items = self.items[kept]
        predicted = self.predicted[kept]
        return Predictions(
            self.voters, items, predicted, self.supporters[kept], self.explained_by[kept]
        )

    def path(self, position: int) -> list[tuple[int, int]]:
        return self.voters.path(self.explained_by[position])


class Recommends(Protocol):
    def recommend(self, history: History, among: Ints | None = None) -> Iterator[Predictions]:
        """The unrated items that the asker should like, shortest paths first."""


class Recommender:
    def __init__(self, graph: Incidence, scale: Scale, method: str, width: int) -> None:
        check_width(width)
        if method not in RECOMMENDERS:
            raise ReticentError(
                f"There is no method {method!r}. Choose from {listing(RECOMMENDERS)}."
            )
        self._graph = graph
        self._scale = scale
        neighbours = NeighbourSearch(graph, scale, width)
        self._voters: Callable[[History], Iterator[Neighbourhood]] = getattr(neighbours, method)

    def recommend(self, history: History, among: Ints | None = None) -> Iterator[Predictions]:
        for predictions in self.predict(history, among):
            yield predictions.keep(self._scale.liked(predictions.predicted))

    def predict(self, history: History, among: Ints | None = None) -> Iterator[Predictions]:
        """Liked or not. Each item is judged once, by the nearest voters who rated it."""
        pending = np.full(self._graph.by_user.n_items, among is None)
        if among is not None:
            pending[among] = True
        pending[history.items] = False
        for voters in self._voters(history):
            predictions = self._aggregate(voters, *self._ratings_by(voters, pending))
            yield predictions
            pending[predictions.items] = False
            if not pending.any():
                return

    def _ratings_by(self, voters: Neighbourhood, pending: Mask) -> tuple[Ints, Ints, Floats]:
        """The voters' ratings of the pending items, read from whichever side has fewer."""
        by_user = self._graph.by_user
        items = np.flatnonzero(pending)
        n_rated = by_user.indptr[voters.users + 1] - by_user.indptr[voters.users]
        if n_rated.sum() < self._graph.popularity[items].sum():
            rows = replace(by_user, times=None).take_users(voters.users)
            rows = rows.keep(pending[rows.items])
            return rows.users(), rows.items, rows.values
        ranks = np.full(by_user.n_users, -1, np.int32)
        ranks[voters.users] = np.arange(len(voters.users))
        columns = self._graph.by_item.take_users(items)
        columns = columns.keep(ranks[columns.items] >= 0)
        return ranks[columns.items], items[columns.users()], columns.values

    def _aggregate(
        self, voters: Neighbourhood, voter: Ints, item: Ints, rating: Floats
    ) -> Predictions:
        scale = self._scale
        n_items = self._graph.by_user.n_items
        rating = np.clip(voters.signs[voter] * rating + voters.shifts[voter], scale.low, scale.high)
        liked = scale.liked(rating)
        raters = np.bincount(item, minlength=n_items)
        items = np.flatnonzero(raters)
        supporters = np.bincount(item[liked], minlength=n_items)[items]

        # An item is explained by the best voter who likes it, unless the best of all decides.
        everyone = len(voters.users)
        first = np.full(n_items, 2 * everyone)
        np.minimum.at(first, item, voter + everyone * ~(liked | voters.only_best))
        explained_by = first[items] % max(everyone, 1)
        if voters.only_best:
            deciding = voter == first[item]
            predicted = np.zeros(len(items))
            predicted[np.searchsorted(items, item[deciding])] = rating[deciding]
            order = np.lexsort((-supporters, explained_by, -predicted))
        else:
            predicted = np.bincount(item, rating, n_items)[items] / raters[items]
            order = np.lexsort((-predicted, raters[items] - 2 * supporters))
        return Predictions(voters, items, predicted, supporters, explained_by).keep(order)
