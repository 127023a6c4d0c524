"""Every step that reads real data for a private model or copy. All else is post-processing.

A step gives each user two vectors, and releases the sum over users of their outer products, with
noise. `_sum` clips both vectors to length 1, so one user moves the sum by at most 1 in L2 norm,
whatever the step. That leaves two things to check in each step:

1. A user's vectors depend only on their own rows, on what is public, and on earlier noisy sums.
2. Nothing leaves it but what the accountant returns.

Products are sparse throughout. BLAS may round a row differently according to the rows beside it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Floats, Ints, Sparse
from reticent.data.scale import Scale
from reticent.data.shards import Shards
from reticent.data.train_set import Shard
from reticent.privacy.composition import Cost
from reticent.privacy.synthesis import design, scales
from reticent.privacy.synthesis.accountant import UNIT, Accountant
from reticent.privacy.synthesis.columns import Cell, ClassList, class_list
from reticent.privacy.synthesis.design import Moments, PrivateSummary, Projection

MAX_ITEMS = 1024
"""A user with more ratings is left out of the threshold on items."""
RADIUS = math.isqrt(UNIT)
# A Gram matrix has at most half of its squared norm above the diagonal.
PAIR_RADIUS = math.isqrt(math.isqrt(2 * UNIT**2))
Vectors: TypeAlias = tuple[Sparse | Floats, Sparse | Floats]


@dataclass(frozen=True, eq=False)
class Coding:
    """What the numbers in the shards stand for."""

    rows: Ints
    """The catalogue's row for each item of the shards, or -1 if the catalogue lacks it."""
    n_items: int
    listed: bool
    """Whether the catalogue is public. If not, it is the rated items, and secret."""
    scale: Scale | scales.UnknownScale
    """That which was stated, or else what is public about it."""
    cells: Mapping[str, Sequence[Cell]]
    """What each users column's labels stand for. Only the columns' names are public."""


@dataclass(frozen=True, eq=False)
class _Users:
    ratings: Sparse
    """Users × modelled items: 1 for a like and -1 for a dislike."""
    labels: Mapping[str, Floats]


def shares(coding: Coding) -> dict[str, float]:
    """Each step's weight in the zCDP budget. It depends on public facts alone."""
    steps = {"items": 5.0 if coding.listed else 18.0, "lengths": 1.0, "pairs": 25.0}
    steps |= {"moments": 3.0, "clusters 1": 1.0, "clusters 2": 2.0, "seen": 42.0}
    steps |= {"levels": 1.0, "likes": 14.0}
    if isinstance(coding.scale, scales.UnknownScale):
        steps |= {"scale": 2.0}
    if coding.cells:
        steps |= {"classes": 3.0, "attributes": 3.0}
    return steps


def summarise(shards: Shards[Shard], coding: Coding, cost: Cost) -> PrivateSummary:
    """Everything that is returned is differentially private for one user, at this cost."""
    accountant = Accountant(cost, shares(coding))
    rng = np.random.default_rng(0)  # only for where k-means starts

    scale = coding.scale
    if isinstance(scale, scales.UnknownScale):
        if scale.constant is not None:
            shards = shards.map(_with_constant, scale.constant)
        votes = accountant.noisy("scale", shards.sum(_sum, _extremes)[:, 0])
        scale = scale.choose(votes, accountant.deviation("scale"))
        if scale.implicit:
            shards = shards.map(_with_constant, 1.0)
    scale = scales.with_grid(scale)

    if coding.listed:
        counts = accountant.noisy("items", shards.sum(_sum, _items, coding)[:, 0])
    else:
        counts = accountant.above_threshold(
            "items", shards.sum(_sum, _few_items, coding)[:, 0], MAX_ITEMS
        )
    items = design.choose_items(counts, accountant.deviation("items"), coding.listed)
    users = shards.map(_restricted, coding, scale.like_above, items.rows[: items.n_modelled])

    def release(step: str, vectors: Callable[..., Vectors], *public: object) -> Floats:
        return accountant.noisy(step, users.sum(_sum, vectors, *public))

    def moments(
        step: str, left: Callable[..., Sparse], weights: Floats, *public: object
    ) -> Moments:
        sums = release(step, _by_state, projection, weights, left, *public)
        return Moments(sums, np.full((len(sums), 1), accountant.deviation(step)), weights)

    lengths = release("lengths", _lengths, items.weights)[:, 0]
    above = users.sum(_pair_sums, items.pair_weights)
    pairs = accountant.noisy("pairs", above)
    projection = design.project(items, lengths, pairs, accountant.deviation("pairs"))
    projection = projection.whitened(release("moments", _state_pairs, projection))
    clusters = design.first_clusters(projection, accountant.deviation("clusters 2"), rng)
    for step in ("clusters 1", "clusters 2"):
        clusters = clusters.moved(
            moments(step, _nearest, projection.even_weights, projection, clusters)
        )

    def seen_moments(step: str) -> Moments:
        sums = moments(step, _seen, projection.seen_weights, items.weights)
        return sums.unweighted(items.weights)

    seen = seen_moments("seen")

    noisy = accountant.noisy("levels", shards.sum(_sum, _levels, np.array(scale.levels))[:, 0])
    levels, likes = design.significant(noisy, accountant.deviation("levels")), None
    if np.count_nonzero(levels) > 1:
        likes = moments("likes", _liked, projection.like_weights)
    else:  # there is nothing to learn about ratings, so this share buys a second look
        seen = seen.pooled(seen_moments("likes"))

    columns: list[ClassList] = []
    attributes = None
    if coding.cells:
        noisy = accountant.above_threshold(
            "classes", shards.sum(_sum, _cells, coding.cells)[:, 0], len(coding.cells)
        )
        stops = np.cumsum([len(cells) for cells in coding.cells.values()])
        for (name, cells), found in zip(coding.cells.items(), np.split(noisy, stops), strict=False):
            passed = {cells[at]: float(found[at]) for at in np.flatnonzero(found).tolist()}
            columns += filter(None, [class_list(name, passed)])
    if columns:
        attributes = moments("attributes", _classes, projection.like_weights, columns, coding.cells)
    return PrivateSummary(
        scale, items, projection, clusters, seen, levels, likes, columns, attributes
    )


def _sum(
    users: object, vectors: Callable[..., Vectors], *public: object, radius: int = RADIUS
) -> Ints:
    """Integers, so that the sum is exact in any order."""
    left, right = (_clipped(rows, radius) for rows in vectors(users, *public))
    return np.asarray((left.T @ right).toarray())


def _clipped(rows: Sparse | Floats, radius: int) -> Sparse:
    """Rows clipped to length 1, scaled to `radius` and rounded towards zero."""
    rows = sp.csr_array(rows, dtype=np.float64, copy=True)
    rows.data = np.nan_to_num(rows.data, nan=0, posinf=0, neginf=0)
    rows = _shortened(rows)
    return (rows * radius).astype(np.int64)


def _shortened(rows: Sparse) -> Sparse:
    lengths = np.sqrt(rows.power(2) @ np.ones(rows.shape[1]))
    return sp.diags_array(1 / np.maximum(lengths, 1)) @ rows


def _pair_sums(users: _Users, weights: Floats) -> Ints:
    return np.asarray(
        _sum(users, _pairs, weights, radius=PAIR_RADIUS)[np.triu_indices(len(weights), 1)]
    )


def _with_constant(shard: Shard, value: float) -> Shard:
    values = np.full(len(shard.ratings), value, np.float32)
    return replace(shard, ratings=replace(shard.ratings, values=values))


def _restricted(shard: Shard, coding: Coding, like_above: float, modelled: Ints) -> _Users:
    """The users who rated a modelled item, with those items alone."""
    columns = np.full(coding.n_items + 1, -1)  # the last is for row -1
    columns[modelled] = np.arange(len(modelled))
    signs = np.where(shard.ratings.values > like_above, 1.0, -1.0)
    ratings = _table(shard, columns[coding.rows][shard.ratings.items], len(modelled), signs)
    active = np.flatnonzero(np.diff(ratings.indptr))
    return _Users(ratings[active], {name: labels[active] for name, labels in shard.labels.items()})


def _table(shard: Shard, columns: Ints, width: int, entries: Floats | None = None) -> Sparse:
    """A row per user, with each rating's entry added to its column, unless that is -1."""
    kept = columns >= 0
    entries = np.ones(len(columns)) if entries is None else entries
    cells = shard.ratings.users()[kept], columns[kept]
    return sp.csr_array((entries[kept], cells), (len(shard.keys), width))


def _one_hot(codes: Array, width: int) -> Sparse:
    """An empty row for -1."""
    rows = np.flatnonzero(codes >= 0)
    return sp.csr_array((np.ones(len(rows)), (rows, codes[rows].astype(int))), (len(codes), width))


def _totalled(rows: Sparse) -> Vectors:
    return rows, np.ones((rows.shape[0], 1))


def states_of(ratings: Sparse, projection: Projection) -> Floats:
    """Per user: 1, the log of their activity, their tastes, and how often they like."""
    items, counts = projection.items, np.diff(ratings.indptr)
    tastes = _paired(ratings, items.pair_weights) @ projection.directions
    liking = ratings @ np.ones(ratings.shape[1]) / (counts + design.LIKING_PRIOR)
    raw = np.c_[np.ones(len(counts)), np.log(_activity(ratings, items.weights)), tastes, liking]
    return np.asarray(sp.csr_array(raw) @ projection.transform)


def _activity(ratings: Sparse, weights: Floats) -> Floats:
    return np.asarray(1 + abs(ratings) @ weights**2)


def _paired(ratings: Sparse, weights: Floats) -> Sparse:
    return _shortened(abs(ratings[:, : len(weights)]) @ sp.diags_array(weights))


# The steps' vectors, in the order of `summarise`.


def _extremes(shard: Shard) -> Vectors:
    """A vote for the mark at or below the user's lowest rating, and one for their highest."""
    ratings = shard.ratings
    starts = ratings.indptr[:-1][ratings.per_user() > 0]
    lowest = scales.mark_below(np.minimum.reduceat(ratings.values, starts))
    highest = scales.mark_above(np.maximum.reduceat(ratings.values, starts))
    return _totalled(sp.hstack([_one_hot(marks, len(scales.MARKS)) for marks in (lowest, highest)]))


def _items(shard: Shard, coding: Coding) -> Vectors:
    return _totalled(_table(shard, coding.rows[shard.ratings.items], coding.n_items))


def _few_items(shard: Shard, coding: Coding) -> Vectors:
    """The threshold's δ grows with the number of items that one user can bring."""
    return _items(shard.take(np.flatnonzero(shard.ratings.per_user() <= MAX_ITEMS)), coding)


def _lengths(users: _Users, weights: Floats) -> Vectors:
    bins = design.LENGTH_EDGES.searchsorted(_activity(users.ratings, weights), "right") - 1
    return _totalled(_one_hot(bins, len(design.LENGTH_EDGES)))


def _pairs(users: _Users, weights: Floats) -> Vectors:
    rows = _paired(users.ratings, weights)
    return rows, rows


def _state_pairs(users: _Users, projection: Projection) -> Vectors:
    states = states_of(users.ratings, projection) * projection.even_weights
    return states, states


def _by_state(
    users: _Users,
    projection: Projection,
    weights: Floats,
    left: Callable[..., Sparse],
    *public: object,
) -> Vectors:
    return left(users, *public), (states_of(users.ratings, projection) * weights)[:, weights > 0]


def _nearest(users: _Users, projection: Projection, clusters: design.Clusters) -> Sparse:
    closeness = sp.csr_array(states_of(users.ratings, projection)) @ clusters.discriminants()
    return _one_hot(closeness.argmax(axis=1), closeness.shape[1])


def _seen(users: _Users, weights: Floats) -> Sparse:
    return abs(users.ratings) @ sp.diags_array(weights)


def _levels(shard: Shard, levels: Floats) -> Vectors:
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, shard.ratings.values)
    return _totalled(_table(shard, nearest, len(levels)))


def _liked(users: _Users) -> Sparse:
    return users.ratings


def _cells(shard: Shard, cells: Mapping[str, Sequence[Cell]]) -> Vectors:
    columns = [_one_hot(shard.labels[name], len(cells[name])) for name in cells]
    return _totalled(sp.hstack(columns))


def _classes(
    users: _Users, columns: list[ClassList], cells: Mapping[str, Sequence[Cell]]
) -> Sparse:
    tables = []
    for column in columns:
        codes = np.array([*map(column.code, cells[column.name]), -1])
        labels = np.nan_to_num(users.labels[column.name], nan=-1).astype(int)
        tables.append(_one_hot(codes[labels], len(column.classes)))
    return sp.hstack(tables) / math.sqrt(len(columns))
