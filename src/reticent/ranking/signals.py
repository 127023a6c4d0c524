"""The signals: a few simple scores for every item, from what one person gave.

All but the first three are a mean over the person's likes, so each like has its own share in a
pick. docs/ranking.md has the formulas.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.compiled import kernel
from reticent.ranking.tables import Tables

# A taste of eigenvalue λ counts for λ / (1 + λ / c). With a large c the main tastes lead, which
# suits a few likes. With a small c all count alike, as in EASE, which suits a long history.
BROAD = 30.0
FINE = 1.0
# Closeness adds a cosine, which is high for any item's nearest, to this many times a correlation,
# which is high only within a series.
CORRELATION_WEIGHT = 4.0


class Signal(IntEnum):
    POPULARITY = 0
    INTERVIEW = 1
    CATEGORIES = 2
    BROAD_TASTES = 3
    FINE_TASTES = 4
    LINKS = 5
    POPULAR_TEXT = 6
    TEXT = 7
    VECTORS = 8


N_SIGNALS = len(Signal)


class Items(NamedTuple):
    """Some of a person's items, and how much each counts."""

    rows: Ints
    strengths: Floats


class Rows(NamedTuple):
    """A sparse matrix, in the form that a kernel takes."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: Sparse) -> "Rows":
        matrix = sp.csr_array(matrix)
        # Unsigned indices spare the kernels a check for negative ones.
        starts = matrix.indptr.astype(np.uint64)
        return cls(starts, matrix.indices.astype(np.uint32), matrix.data.astype(np.float32))


class Query(NamedTuple):
    """One person, in the terms of each signal."""

    taste: Floats
    links: Floats
    """Per position."""
    words: Floats
    vector: Floats
    categories: Floats
    """Each one's share of those that were picked."""
    interview: Floats
    """Per item, or empty."""


class Lookup(NamedTuple):
    """The tables, laid out for the kernels. A position is a row of the tables of tastes."""

    like_rates: Floats
    root_rates: Floats
    items: Ints
    positions: Ints
    """Per item, or -1."""
    tastes: Floats
    """Positions × tastes."""
    scales: Floats
    filters: Floats
    """(broad, fine) × tastes."""
    inverse_lengths: Floats
    """Per position, for cosines under the broad filter."""
    link_positions: Ints
    link_strengths: Floats
    words_of: Rows
    items_with: Rows
    categories_of: Rows
    members: Rows
    vectors: Floats


class Signals:
    def __init__(self, tables: Tables, text: Sparse, vectors: Floats, categories: Sparse) -> None:
        """`text`, `vectors` and `categories` have a row for each item of the catalogue."""
        positions = np.full(len(tables.like_rates), -1)
        positions[tables.items] = np.arange(len(tables.items))
        filters = tables.eigenvalues / (1 + tables.eigenvalues / np.array([[BROAD], [FINE]]))
        lengths = np.sqrt(np.square(tables.tastes) @ filters[0])
        self.lookup = Lookup(
            like_rates=tables.like_rates,
            root_rates=np.sqrt(tables.like_rates * tables.like_rates.max(initial=0)),
            items=tables.items,
            positions=positions,
            tastes=np.ascontiguousarray(tables.tastes, np.float32),
            scales=tables.scales,
            filters=filters,
            inverse_lengths=1 / np.maximum(lengths, 1e-6),
            link_positions=np.ascontiguousarray(tables.link_positions),
            link_strengths=np.ascontiguousarray(tables.link_strengths),
            words_of=Rows.of(text),
            items_with=Rows.of(text.T),
            categories_of=Rows.of(categories),
            members=Rows.of(categories.T),
            vectors=np.ascontiguousarray(vectors, np.float32),
        )

    def query(self, likes: Items, categories: tuple[int, ...], interview: Floats | None) -> Query:
        """`interview` is how far the answers moved the method's own scores."""
        picked = np.zeros(len(self.lookup.members.starts) - 1)
        picked[list(categories)] = 1 / max(len(categories), 1)
        means = _means(self.lookup, likes.rows, _shares(likes))
        return Query(*means, picked, np.empty(0) if interview is None else interview)

    def sums(self, query: Query, weights: Floats) -> Floats:
        """Per item, the weighted sum of the signals. It equals `weights @ at(query, all items)`."""
        return _sums(self.lookup, query, weights)

    def at(self, query: Query, rows: Ints) -> Floats:
        """Signals × these items."""
        return _at(self.lookup, query, rows)

    def by_like(self, likes: Items, picks: Ints, weights: Floats) -> Floats:
        """Likes × picks: what each like adds to the weighted sum of the signals."""
        return _contributions(self.lookup, likes.rows, _shares(likes), picks, weights)

    def closeness(self, items: Items) -> Floats:
        """Per item, how close it is to these, in taste, links, text and vectors. At least 0."""
        return _closeness(self.lookup, items.rows, items.strengths)


def _shares(likes: Items) -> Floats:
    """Weights for a mean. Events that add up to less than one like count for less."""
    return np.asarray(likes.strengths / max(likes.strengths.sum(), 1))


@kernel
def _means(lookup: Lookup, rows: Ints, shares: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    taste = np.zeros(lookup.tastes.shape[1])
    links = np.zeros(len(lookup.items))
    words = np.zeros(len(lookup.items_with.starts) - 1)
    vector = np.zeros(lookup.vectors.shape[1])
    for at, row in enumerate(rows):
        share = shares[at]
        _add_row(words, lookup.words_of, row, share)
        for k in range(len(vector)):
            vector[k] += share * lookup.vectors[row, k]
        position = lookup.positions[row]
        if position >= 0:
            for k in range(len(taste)):
                taste[k] += share * lookup.scales[position] * lookup.tastes[position, k]
            for link, target in enumerate(lookup.link_positions[position]):
                links[target] += share * lookup.link_strengths[position, link]
    return taste, links, words, vector


@kernel
def _sums(lookup: Lookup, query: Query, weights: Floats) -> Floats:
    sums = np.zeros(len(lookup.positions))
    _add_rows(sums, lookup.items_with, query.words)
    by_text = weights[Signal.TEXT.value]
    by_popular_text = weights[Signal.POPULAR_TEXT.value]
    by_popularity = weights[Signal.POPULARITY.value]
    for item in range(len(sums)):
        sums[item] *= by_text + by_popular_text * lookup.root_rates[item]
        sums[item] += by_popularity * lookup.like_rates[item]
    by_interview = weights[Signal.INTERVIEW.value]
    for item in range(len(query.interview)):
        sums[item] += by_interview * query.interview[item]
    for item in range(len(sums) if len(query.vector) else 0):
        cosine = _dot(query.vector, lookup.vectors[item])
        sums[item] += weights[Signal.VECTORS.value] * lookup.root_rates[item] * cosine

    members = lookup.members
    for category, share in enumerate(query.categories):
        if share:
            for entry in range(members.starts[category], members.starts[category + 1]):
                item = members.columns[entry]
                sums[item] += weights[Signal.CATEGORIES.value] * share * lookup.like_rates[item]

    taste = _blend(lookup, weights)
    for k in range(len(taste)):
        taste[k] *= query.taste[k]
    for position, item in enumerate(lookup.items):
        sums[item] += _dot(taste, lookup.tastes[position]) / lookup.scales[position]
        sums[item] += weights[Signal.LINKS.value] * query.links[position]
    return sums


@kernel
def _at(lookup: Lookup, query: Query, rows: Ints) -> Floats:
    signals = np.zeros((N_SIGNALS, len(rows)))
    for at, item in enumerate(rows):
        rate = lookup.like_rates[item]
        root_rate = lookup.root_rates[item]
        text = _row_dot(lookup.words_of, item, query.words)
        picked = _row_dot(lookup.categories_of, item, query.categories)
        signals[Signal.POPULARITY.value, at] = rate
        signals[Signal.CATEGORIES.value, at] = rate * picked
        signals[Signal.TEXT.value, at] = text
        signals[Signal.POPULAR_TEXT.value, at] = root_rate * text
        signals[Signal.VECTORS.value, at] = root_rate * _dot(query.vector, lookup.vectors[item])
        if len(query.interview):
            signals[Signal.INTERVIEW.value, at] = query.interview[item]
        position = lookup.positions[item]
        if position >= 0:
            signals[Signal.LINKS.value, at] = query.links[position]
            for k in range(len(query.taste)):
                term = query.taste[k] * lookup.tastes[position, k] / lookup.scales[position]
                signals[Signal.BROAD_TASTES.value, at] += lookup.filters[0, k] * term
                signals[Signal.FINE_TASTES.value, at] += lookup.filters[1, k] * term
    return signals


@kernel
def _closeness(lookup: Lookup, rows: Ints, strengths: Floats) -> Floats:
    sums = np.zeros(len(lookup.positions))
    _, _, words, vector = _means(lookup, rows, strengths)
    for item in range(len(sums) if len(vector) else 0):
        sums[item] = max(_dot(vector, lookup.vectors[item]), 0)
    _add_rows(sums, lookup.items_with, words)
    direction = np.zeros(lookup.tastes.shape[1])
    taste = np.zeros(lookup.tastes.shape[1])
    for at, row in enumerate(rows):
        source = lookup.positions[row]
        if source >= 0:
            for k in range(len(taste)):
                term = strengths[at] * lookup.filters[0, k] * lookup.tastes[source, k]
                direction[k] += term * lookup.inverse_lengths[source]
                taste[k] += term
            weight = CORRELATION_WEIGHT * strengths[at] / lookup.scales[source]
            for link, target in enumerate(lookup.link_positions[source]):
                strength = lookup.link_strengths[source, link] * lookup.scales[target]
                sums[lookup.items[target]] += weight * strength
    for position, item in enumerate(lookup.items):
        cosine = 0.0
        correlation = 0.0
        for k in range(len(taste)):
            cosine += direction[k] * lookup.tastes[position, k]
            correlation += taste[k] * lookup.tastes[position, k]
        cosine *= lookup.inverse_lengths[position]
        sums[item] += max(cosine + CORRELATION_WEIGHT * correlation, 0)
    return sums


@kernel
def _contributions(
    lookup: Lookup, likes: Ints, shares: Floats, picks: Ints, weights: Floats
) -> Floats:
    parts = np.zeros((len(likes), len(picks)))
    blend = _blend(lookup, weights)
    for column, pick in enumerate(picks):
        target = lookup.positions[pick]
        root_rate = lookup.root_rates[pick]
        text_weight = weights[Signal.TEXT.value] + weights[Signal.POPULAR_TEXT.value] * root_rate
        vector_weight = weights[Signal.VECTORS.value] * root_rate
        for like, row in enumerate(likes):
            part = text_weight * _row_product(lookup.words_of, row, pick)
            part += vector_weight * _dot(lookup.vectors[row], lookup.vectors[pick])
            source = lookup.positions[row]
            if source >= 0 and target >= 0:
                for link, linked in enumerate(lookup.link_positions[source]):
                    if linked == target:
                        part += weights[Signal.LINKS.value] * lookup.link_strengths[source, link]
                product = 0.0
                for k in range(len(blend)):
                    product += blend[k] * lookup.tastes[source, k] * lookup.tastes[target, k]
                part += product * lookup.scales[source] / lookup.scales[target]
            parts[like, column] = shares[like] * part
    return parts


@kernel
def _blend(lookup: Lookup, weights: Floats) -> Floats:
    """Both filters in one."""
    blend = np.empty(lookup.filters.shape[1])
    for k in range(len(blend)):
        blend[k] = weights[Signal.BROAD_TASTES.value] * lookup.filters[0, k]
        blend[k] += weights[Signal.FINE_TASTES.value] * lookup.filters[1, k]
    return blend


@kernel
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for k in range(len(left)):
        total += np.float64(left[k]) * right[k]
    return total


@kernel
def _add_row(sums: Floats, matrix: Rows, row: int, weight: float) -> None:
    for entry in range(matrix.starts[row], matrix.starts[row + 1]):
        sums[matrix.columns[entry]] += weight * matrix.values[entry]


@kernel
def _add_rows(sums: Floats, matrix: Rows, weights: Floats) -> None:
    for row, weight in enumerate(weights):
        if weight:
            _add_row(sums, matrix, row, weight)


@kernel
def _row_dot(matrix: Rows, row: int, vector: Floats) -> float:
    total = 0.0
    for entry in range(matrix.starts[row], matrix.starts[row + 1]):
        total += vector[matrix.columns[entry]] * matrix.values[entry]
    return total


@kernel
def _row_product(matrix: Rows, first: int, second: int) -> float:
    """Of two rows whose columns are in order."""
    product = 0.0
    left = np.int64(matrix.starts[first])
    right = np.int64(matrix.starts[second])
    while left < matrix.starts[first + 1] and right < matrix.starts[second + 1]:
        gap = np.int64(matrix.columns[left]) - np.int64(matrix.columns[right])
        if gap == 0:
            product += np.float64(matrix.values[left]) * matrix.values[right]
        left += gap <= 0
        right += gap >= 0
    return product
