"""The one ranker: from what a person gave to the odds that they like each item."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask, Sparse
from reticent.data.catalogue import Catalogue
from reticent.data.linalg import rounded
from reticent.data.schema import Schema
from reticent.data.stored import stored_floats
from reticent.ranking.evidence import Evidence, Kind
from reticent.ranking.signals import Items, Query, Signals
from reticent.ranking.tables import Tables
from reticent.ranking.text import text_vectors
from reticent.ranking.weights import DISLIKES, LEVEL, N_POINTS, grid_position, rectified

# The lightest dislike is a rating just short of a like. It counts for this much of a thumb down.
MILDEST_DISLIKE = 0.2
# Where more of a catalogue than this is unrated, most of that is unsold stock and not new.
MAX_NEW_SHARE = 0.05


class InterviewSignal(NamedTuple):
    """What the method that asked the questions adds."""

    progress: float
    """The share of the questions that have been answered, but for dislikes and skips."""
    likes: float
    """How many of the person's likes and favourites the method has counted."""
    scores: Floats
    """Per item, the method's own score."""
    prior: Floats
    """The same before any answer, and at least 0."""


NO_INTERVIEW = InterviewSignal(0.0, 0.0, np.empty(0), np.empty(0))


class Ranking(NamedTuple):
    odds: Floats
    """Per item, the odds of a like. They are never 0."""
    sums: Floats
    """The weighted sum of the signals, which the odds rise with."""
    weights: Floats
    likes: Items
    categories: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Ranker:
    tables: Tables
    weights: Floats
    """Points of the grid × (signals, level, dislikes)."""
    vectors: Floats
    """Items × the principal components of the team's item vectors, if there are any."""
    newness: Floats
    """Per item, as `newness_of` gives it."""
    text: Sparse
    schema: Schema

    @classmethod
    def of(
        cls,
        tables: Tables,
        weights: Floats,
        vectors: Floats,
        newness: Floats,
        catalogue: Catalogue,
        schema: Schema,
    ) -> Self:
        text = text_vectors(catalogue, schema.categories)
        return cls(tables, weights, vectors, newness, text, schema)

    def extended(self, catalogue: Catalogue, schema: Schema) -> Self:
        """For a newer catalogue. Its further items are new, and have only their text."""
        added = (0, schema.n_items - self.schema.n_items)
        tables = replace(self.tables, like_rates=np.pad(self.tables.like_rates, added, "minimum"))
        vectors = np.pad(self.vectors, [added, (0, 0)])
        newness = np.r_[self.newness, newness_of(np.ones(added[1], bool), schema.n_items)]
        return self.of(tables, self.weights, vectors, newness, catalogue, schema)

    @cached_property
    def signals(self) -> Signals:
        return Signals(self.tables, self.text, self.vectors, self.schema.categories, self.newness)

    @cached_property
    def informed(self) -> Mask:
        """The items that anything is known of: a row in the tables, a rate, words or a vector."""
        rates = self.tables.like_rates
        informed = (np.diff(self.text.indptr) > 0) | self.vectors.any(axis=1)
        informed[self.tables.items] = True
        return np.asarray(informed | (rates > rates.min()))

    def rank(self, evidence: Evidence, interview: InterviewSignal) -> Ranking:
        """A dislike has no part in the signals. All that it can do is lower the odds."""
        likes, dislikes = self.opinions(evidence)
        weights = position_of(likes, interview) @ self.weights
        sums = self.signals.sums(query_of(likes, evidence, interview), weights)
        odds = rectified(sums, weights[LEVEL])
        if len(dislikes.rows):
            odds /= 1 + weights[DISLIKES] * self.signals.aversion(likes, dislikes)
        return Ranking(odds, sums, weights, likes, evidence.categories)

    def opinions(self, evidence: Evidence) -> tuple[Items, Items]:
        """The likes, with the favourites among them, and the dislikes."""
        likes = {}
        dislikes = {}
        for row, (kind, rating, strength, _) in evidence.with_favourites.items():
            if kind == Kind.LIKE:
                likes[row] = strength
            elif kind == Kind.DISLIKE:
                dislikes[row] = strength if rating is None else self._severity(rating)
        return _items(likes), _items(dislikes)

    def _severity(self, rating: float) -> float:
        scale = self.schema.scale
        shortfall = (scale.like_above - rating) / max(scale.like_above - scale.low, 1e-9)
        return max(shortfall, MILDEST_DISLIKE) if rating > scale.low else 1.0

    def arrays(self) -> dict[str, Array]:
        own: dict[str, Array] = {
            "weights": self.weights.astype(np.float32),
            "vectors": self.vectors.astype(np.float16),
            "newness": self.newness.astype(np.float16),
        }
        return self.tables.arrays() | own

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], catalogue: Catalogue, schema: Schema) -> Self:
        weights = stored_floats(arrays, "weights", N_POINTS, DISLIKES + 1)
        if (weights < 0).any() or not weights[:, LEVEL].all():
            raise ValueError("the ranker has negative weights")
        vectors = stored_floats(arrays, "vectors", schema.n_items, None)
        tables = Tables.from_arrays(arrays, schema.n_items)
        newness = stored_floats(arrays, "newness", schema.n_items)
        return cls.of(tables, weights, vectors, newness, catalogue, schema)


def newness_of(unrated: Mask, n_items: int) -> Floats:
    """1 for an unrated item, or less if there are many, and 0 for the rest."""
    return rounded(unrated * min(MAX_NEW_SHARE * n_items / max(unrated.sum(), 1), 1.0))


def query_of(likes: Items, evidence: Evidence, interview: InterviewSignal) -> Query:
    categories = np.array(evidence.categories, np.int64)
    return Query(likes, categories, interview.scores, interview.prior)


def position_of(likes: Items, interview: InterviewSignal) -> Floats:
    """A history dilutes progress: its likes are news, where the method has counted the others."""
    total = sum(likes.strengths.tolist())
    counted = min((1 + interview.likes) / (1 + total), 1)
    return grid_position(total, interview.progress * counted)


def _items(strengths: Mapping[int, float]) -> Items:
    ordered = sorted(strengths)
    rows: Ints = np.array(ordered, np.int64)
    return Items(rows, np.array([strengths[row] for row in ordered], float))
