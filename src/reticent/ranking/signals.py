"""The signals: a few simple scores for every item, from what one person gave.

All are in the units of a like rate. All but the first three are a mean over the person's likes, so
each like has its own share in a pick. docs/ranking.md has the formulas.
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
# Dislikes close to an item are weighed against the likes close to it, and this much more.
LIKE_SUPPORT = 2.0
# An item's rarity falls from 1 to 0 as more people like it. It is ½ at this share of the top rate.
RARE_RATE = 0.03
# Among the items that resemble a rare like, the less obscure lead, by this power of 1 - rarity.
RARE_LIKE_POWER = 0.25
# Nobody knows how popular a new item is. For each person it counts as the top item would, times
# this and its text's cosine with their likes.
NEW_ITEM_POPULARITY = 1.25


class Signal(IntEnum):
    POPULARITY = 0
    INTERVIEW = 1
    CATEGORIES = 2
    BROAD_TASTES = 3
    FINE_TASTES = 4
    LINKS = 5
    POPULAR_TEXT = 6
    # Text counts most where other people's ratings say little: where the like or the pick is rare.
    RARE_LIKE_TEXT = 7
    RARE_PICK_TEXT = 8
    VECTORS = 9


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
    """What the signals read of one person."""

    likes: Items
    categories: Ints
    own_scores: Floats
    """Per item, the interview method's own score. Empty if it has been told nothing."""
    own_prior: Floats
    """The same before any answer, and at least 0."""


class Lookup(NamedTuple):
    """The tables, laid out for the kernels. A position is a row of the tables of tastes."""

    like_rates: Floats
    rarities: Floats
    content_factors: Floats
    """Items × (the last four signals, popularity): what a pick's cosines are multiplied by."""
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
    def __init__(
        self, tables: Tables, text: Sparse, vectors: Floats, categories: Sparse, newness: Floats
    ) -> None:
        """All but the tables have a row for each item of the catalogue."""
        positions = np.full(len(tables.like_rates), -1)
        positions[tables.items] = np.arange(len(tables.items))
        filters = tables.eigenvalues / (1 + tables.eigenvalues / np.array([[BROAD], [FINE]]))
        lengths = np.sqrt(np.square(tables.tastes) @ filters[0])
        relative_rates = tables.like_rates / tables.top_rate
        rarities = 1 / (1 + relative_rates / RARE_RATE)
        roots = np.sqrt(relative_rates)
        factors = roots, (1 - rarities) ** RARE_LIKE_POWER, rarities, roots + rarities
        self.lookup = Lookup(
            like_rates=tables.like_rates,
            rarities=rarities,
            content_factors=tables.top_rate
            * np.column_stack([*factors, NEW_ITEM_POPULARITY * newness]),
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

    def sums(self, query: Query, weights: Floats) -> Floats:
        """Per item, the weighted sum of the signals. It equals `weights @ at(query, all items)`."""
        return _sums(self.lookup, query, weights)

    def at(self, query: Query, rows: Ints) -> Floats:
        """Signals × these items."""
        return _at(self.lookup, query, rows)

    def by_like(self, likes: Items, picks: Ints, weights: Floats) -> Floats:
        """Likes × picks: what each like adds to the weighted sum of the signals."""
        return _contributions(self.lookup, likes, picks, weights)

    def aversion(self, likes: Items, dislikes: Items) -> Floats:
        """Per item. It is a cube, so that it falls on the closest items and spares the rest."""
        return _aversion(self.lookup, likes, dislikes)


@kernel
def _sums(lookup: Lookup, query: Query, weights: Floats) -> Floats:
    taste, links, words, vector = _totals(lookup, query.likes.rows, _shares(query.likes))
    sums: Floats = weights[Signal.POPULARITY.value] * lookup.like_rates
    by_interview = weights[Signal.INTERVIEW.value]
    for item in range(len(query.own_scores)):
        sums[item] += by_interview * (max(query.own_scores[item], 0) - query.own_prior[item])

    members = lookup.members
    for category in query.categories:
        by_category = weights[Signal.CATEGORIES.value] / len(query.categories)
        for entry in range(members.starts[category], members.starts[category + 1]):
            item = members.columns[entry]
            sums[item] += by_category * lookup.like_rates[item]

    blend = _blend(lookup, weights)
    for k in range(len(taste)):
        taste[k] *= blend[k]
    for position, item in enumerate(lookup.items):
        sums[item] += _dot(taste, lookup.tastes[position]) / lookup.scales[position]
        sums[item] += weights[Signal.LINKS.value] * links[position]

    items_with = lookup.items_with
    for word in range(len(words)):
        of_rare = words[word, 0]
        of_common = words[word, 1]
        if of_rare or of_common:
            for entry in range(items_with.starts[word], items_with.starts[word + 1]):
                item = items_with.columns[entry]
                text = _text(of_rare, of_common, weights, lookup.content_factors, item)
                sums[item] += text * items_with.values[entry]
    for item in range(len(sums) if len(vector) else 0):
        cosine = _dot(vector, lookup.vectors[item])
        sums[item] += weights[Signal.VECTORS.value] * lookup.content_factors[item, 3] * cosine
    return sums


@kernel
def _at(lookup: Lookup, query: Query, rows: Ints) -> Floats:
    taste, links, words, vector = _totals(lookup, query.likes.rows, _shares(query.likes))
    picked = np.zeros(len(lookup.members.starts) - 1)
    for category in query.categories:
        picked[category] = 1 / len(query.categories)
    signals = np.zeros((N_SIGNALS, len(rows)))
    for at, item in enumerate(rows):
        own = signals[:, at]
        rate = lookup.like_rates[item]
        factors = lookup.content_factors[item]
        of_rare = _row_dot(lookup.words_of, item, words[:, 0])
        of_common = _row_dot(lookup.words_of, item, words[:, 1])
        own[Signal.POPULARITY.value] = rate + factors[4] * (of_rare + of_common)
        own[Signal.CATEGORIES.value] = rate * _row_dot(lookup.categories_of, item, picked)
        own[Signal.POPULAR_TEXT.value] = factors[0] * (of_rare + of_common)
        own[Signal.RARE_LIKE_TEXT.value] = factors[1] * of_rare
        own[Signal.RARE_PICK_TEXT.value] = factors[2] * of_common
        own[Signal.VECTORS.value] = factors[3] * _dot(vector, lookup.vectors[item])
        if len(query.own_scores):
            own[Signal.INTERVIEW.value] = max(query.own_scores[item], 0) - query.own_prior[item]
        position = lookup.positions[item]
        if position >= 0:
            broad = 0.0
            fine = 0.0
            for k in range(len(taste)):
                broad += lookup.filters[0, k] * taste[k] * lookup.tastes[position, k]
                fine += lookup.filters[1, k] * taste[k] * lookup.tastes[position, k]
            own[Signal.BROAD_TASTES.value] = broad / lookup.scales[position]
            own[Signal.FINE_TASTES.value] = fine / lookup.scales[position]
            own[Signal.LINKS.value] = links[position]
    return signals


@kernel
def _contributions(lookup: Lookup, likes: Items, picks: Ints, weights: Floats) -> Floats:
    parts = np.zeros((len(likes.rows), len(picks)))
    shares = _shares(likes)
    blend = _blend(lookup, weights)
    for column, pick in enumerate(picks):
        target = lookup.positions[pick]
        by_vector = weights[Signal.VECTORS.value] * lookup.content_factors[pick, 3]
        for like, row in enumerate(likes.rows):
            rarity = lookup.rarities[row]
            by_text = _text(rarity, 1 - rarity, weights, lookup.content_factors, pick)
            part = by_text * _row_product(lookup.words_of, row, pick)
            part += by_vector * _dot(lookup.vectors[row], lookup.vectors[pick])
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
def _aversion(lookup: Lookup, likes: Items, dislikes: Items) -> Floats:
    aversion = _closeness(lookup, dislikes)
    support = _closeness(lookup, likes)
    for item in range(len(aversion)):
        ratio = aversion[item] / (LIKE_SUPPORT + support[item])
        aversion[item] = ratio * ratio * ratio
    return aversion


@kernel
def _closeness(lookup: Lookup, given: Items) -> Floats:
    """Per item, how close it is to these, in taste, links, text and vectors. At least 0."""
    sums = np.zeros(len(lookup.positions))
    if not len(given.rows):
        return sums
    _, _, words, vector = _totals(lookup, given.rows, given.strengths)
    for item in range(len(sums) if len(vector) else 0):
        sums[item] = max(_dot(vector, lookup.vectors[item]), 0)
    for word in range(len(words)):
        of_rare = words[word, 0]
        of_common = words[word, 1]
        if of_rare or of_common:
            _add_row(sums, lookup.items_with, word, of_rare + of_common)
    direction = np.zeros(lookup.tastes.shape[1])
    taste = np.zeros(lookup.tastes.shape[1])
    for at, row in enumerate(given.rows):
        source = lookup.positions[row]
        if source >= 0:
            for k in range(len(taste)):
                term = given.strengths[at] * lookup.filters[0, k] * lookup.tastes[source, k]
                direction[k] += term * lookup.inverse_lengths[source]
                taste[k] += term
            weight = CORRELATION_WEIGHT * given.strengths[at] / lookup.scales[source]
            for link, target in enumerate(lookup.link_positions[source]):
                strength = lookup.link_strengths[source, link] * lookup.scales[target]
                sums[lookup.items[target]] += weight * strength
    for position, item in enumerate(lookup.items):
        by_cosine = lookup.inverse_lengths[position]
        closeness = 0.0
        for k in range(len(taste)):
            both = by_cosine * direction[k] + CORRELATION_WEIGHT * taste[k]
            closeness += both * lookup.tastes[position, k]
        sums[item] += max(closeness, 0)
    return sums


@kernel
def _shares(likes: Items) -> Floats:
    """Weights for a mean. Events that add up to less than one like count for less."""
    shares: Floats = likes.strengths / max(likes.strengths.sum(), 1)
    return shares


@kernel
def _totals(lookup: Lookup, rows: Ints, shares: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Of these items' tastes, links, words and vectors. Words are split into (rare, common)."""
    taste = np.zeros(lookup.tastes.shape[1])
    links = np.zeros(len(lookup.items))
    words = np.zeros((len(lookup.items_with.starts) - 1, 2))
    vector = np.zeros(lookup.vectors.shape[1])
    for at, row in enumerate(rows):
        share = shares[at]
        _add_row(words[:, 0], lookup.words_of, row, share * lookup.rarities[row])
        _add_row(words[:, 1], lookup.words_of, row, share * (1 - lookup.rarities[row]))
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
def _text(of_rare: float, of_common: float, weights: Floats, factors: Floats, pick: int) -> float:
    """What text adds to the weighted sum, from a pick's cosines with rare and common likes."""
    total = weights[Signal.POPULAR_TEXT.value] * factors[pick, 0] * (of_rare + of_common)
    total += weights[Signal.RARE_LIKE_TEXT.value] * factors[pick, 1] * of_rare
    total += weights[Signal.RARE_PICK_TEXT.value] * factors[pick, 2] * of_common
    total += weights[Signal.POPULARITY.value] * factors[pick, 4] * (of_rare + of_common)
    return float(total)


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
