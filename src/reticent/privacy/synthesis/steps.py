"""The steps that read real data for a private summary, and the one way to run a step.

A private model takes a few more, which are in `interview/private/steps.py`. All else is
post-processing.

A step gives each user two vectors, and releases the sum over users of their outer products, with
noise. `_sum` clips both vectors to length 1, so one user moves the sum by at most 1 in L2 norm,
whatever the step. That leaves two things to check in each step:

1. A user's vectors depend only on their own rows, on what is public, and on earlier noisy sums.
2. Nothing leaves it but what the accountant returns.

To add a step, name it in `Step`, weigh it in `shares`, and run its vectors in `summarise`.

Products are sparse throughout. BLAS may round a row differently according to the rows beside it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Floats, Ints, Sparse
from reticent.data.draws import draw
from reticent.data.scale import Scale
from reticent.data.shards import Shards
from reticent.data.train_set import SECONDS_PER_DAY, Shard
from reticent.privacy.composition import Cost
from reticent.privacy.synthesis import scales, summary
from reticent.privacy.synthesis.accountant import UNIT, Accountant
from reticent.privacy.synthesis.columns import Cell, ClassList, class_list
from reticent.privacy.synthesis.summary import (
    ChosenItems,
    Clusters,
    Moments,
    PrivateSummary,
    Projection,
)

MAX_ITEMS = 1024
"""A user with more ratings is left out of the threshold on items."""
RADIUS = math.isqrt(UNIT)
# A Gram matrix has at most half of its squared norm above the diagonal.
PAIR_RADIUS = math.isqrt(math.isqrt(2 * UNIT**2))
# The search for the present runs from 1970 to 2106, and ends within a day.
LAST_SECOND = 2**32
PRESENT_STEPS = tuple(f"present {turn}" for turn in range(1, 17))
MIN_PRESENT_USERS = 10
Vectors: TypeAlias = tuple[Sparse | Floats, Sparse | Floats]


class Step(StrEnum):
    """The steps of the summary, with what each user adds. `summary.py` says what a state is."""

    SCALE = "scale"  # their lowest and highest rating
    ITEM_COUNTS = "item counts"  # their items
    ACTIVITY = "activity"  # the bin of their number of ratings
    ITEM_PAIRS = "item pairs"  # their pairs among the top items
    COVARIANCE = "covariance"  # state × state
    KMEANS_1 = "k-means 1"  # nearest centre × state
    KMEANS_2 = "k-means 2"
    RATER_STATES = "rater states"  # their weighted items × state
    RATING_COUNTS = "rating counts"  # their ratings, on the scale's grid
    LIKER_STATES = "liker states"  # likes less dislikes × state
    SELF_OVERLAP = "self overlap"  # how much each of their items weighs in their own state
    CLASS_COUNTS = "class counts"  # their cell in each users column
    CLASS_STATES = "class states"  # their classes × state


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
    half_life: float | None = None
    later_shares: Mapping[str, float] = field(default_factory=dict)
    """The weights of the steps that will be run after the summary."""

    @property
    def for_model(self) -> bool:
        """A copy takes no later steps."""
        return bool(self.later_shares)


@dataclass(frozen=True, eq=False)
class _Users:
    ratings: Sparse
    """Users × modelled items: 1 for a like and -1 for a dislike."""
    labels: Mapping[str, Floats]


@dataclass(frozen=True)
class NoisySums:
    """Runs steps on some shards. `vectors(shard, *public)` gives each user's two vectors."""

    accountant: Accountant
    shards: Shards[Any]

    def matrix(self, step: str, vectors: Callable[..., Vectors], *public: object) -> Floats:
        return self.accountant.noisy(step, self.shards.sum(_sum, vectors, *public))

    def counts(self, step: str, vectors: Callable[..., Vectors], *public: object) -> Floats:
        """For a step whose second vector is just a 1."""
        return self.accountant.noisy(step, self.shards.sum(_sum, vectors, *public)[:, 0])

    def common_counts(
        self, step: str, vectors: Callable[..., Vectors], *public: object, max_keys: int
    ) -> Floats:
        """The same for secret keys. A count that one user could account for is 0."""
        exact = self.shards.sum(_sum, vectors, *public)[:, 0]
        return self.accountant.above_threshold(step, exact, max_keys)

    def by_state(
        self,
        step: str,
        projection: Projection,
        weights: Floats,
        left: Callable[..., Sparse],
        *public: object,
    ) -> Moments:
        """For a step whose second vector is the user's state, times `weights`."""
        sums = self.matrix(step, _by_state, projection, weights, left, *public)
        return Moments(sums, np.full((len(sums), 1), self.deviation(step)), weights)

    def mapped(self, function: Callable[..., Any], *public: object) -> "NoisySums":
        """The function must treat each user alone, as a step's vectors do."""
        return replace(self, shards=self.shards.map(function, *public))

    def deviation(self, step: str) -> float:
        return self.accountant.deviation(step)


def shares(coding: Coding) -> dict[str, float]:
    """Each step's weight in the zCDP budget. It depends on public facts alone."""
    steps: dict[str, float] = {
        Step.ITEM_COUNTS: 5.0 if coding.listed else 18.0,
        Step.ACTIVITY: 1.0,
        Step.ITEM_PAIRS: 25.0,
        Step.COVARIANCE: 3.0,
        Step.KMEANS_1: 1.0,
        Step.KMEANS_2: 2.0,
        Step.RATER_STATES: 42.0,
        Step.RATING_COUNTS: 1.0,
        Step.LIKER_STATES: 14.0,
    }
    if isinstance(coding.scale, scales.UnknownScale):
        steps |= {Step.SCALE: 2.0}
    if coding.cells:
        steps |= {Step.CLASS_COUNTS: 3.0, Step.CLASS_STATES: 3.0}
    if coding.for_model:
        steps |= {
            Step.ITEM_COUNTS: 10.0 if coding.listed else 20.0,
            Step.RATER_STATES: 38.0,
            Step.SELF_OVERLAP: 2.0,
        }
    if coding.half_life is not None:
        steps |= dict.fromkeys(PRESENT_STEPS, 2 / len(PRESENT_STEPS))
    return steps | dict(coding.later_shares)


def summarise(
    shards: Shards[Shard], coding: Coding, cost: Cost
) -> tuple[PrivateSummary, NoisySums]:
    """The summary, and the way to run the later steps. Together they have this cost."""
    accountant = Accountant(cost, shares(coding))
    scale = _choose_scale(accountant, shards, coding.scale)
    shards = read_as(scale, shards, coding.scale)
    if coding.half_life is not None:
        present = _find_present(NoisySums(accountant, shards))
        shards = shards.map(_thinned, present, coding.half_life)
    everyone = NoisySums(accountant, shards)
    items = _choose_items(everyone, coding)
    modelled = items.rows[: items.n_modelled]
    raters = NoisySums(accountant, shards.map(_restricted, coding, scale.like_above, modelled))
    projection = _find_tastes(raters, items)
    clusters = _find_clusters(raters, projection)

    def measure_seen(step: str) -> Moments:
        sums = raters.by_state(
            step, projection, projection.seen_weights, _weighted_items, items.weights
        )
        return sums.unweighted(items.weights)

    seen = measure_seen(Step.RATER_STATES)
    counts = everyone.counts(Step.RATING_COUNTS, _rating_counts, np.array(scale.levels))
    levels = summary.significant(counts, accountant.deviation(Step.RATING_COUNTS))
    likes = None
    if np.count_nonzero(levels) > 1:
        likes = raters.by_state(
            Step.LIKER_STATES, projection, projection.like_weights, _signed_items
        )
    else:  # there is nothing to learn about ratings, so this share buys a second look
        seen = seen.pooled(measure_seen(Step.LIKER_STATES))

    own = raters.counts(Step.SELF_OVERLAP, _self_overlaps, projection) if coding.for_model else None

    columns = _choose_classes(everyone, coding.cells) if coding.cells else []
    attributes = None
    if columns:
        attributes = raters.by_state(
            Step.CLASS_STATES,
            projection,
            projection.like_weights,
            _class_indicators,
            columns,
            coding.cells,
        )
    found = PrivateSummary(
        scale, items, projection, clusters, seen, own, levels, likes, columns, attributes
    )
    return found, everyone


def read_as(
    scale: Scale, shards: Shards[Shard], public: Scale | scales.UnknownScale
) -> Shards[Shard]:
    """With the ratings as the chosen scale reads them, whatever the reader guessed."""
    if isinstance(public, Scale):
        return shards
    constant = 1.0 if scale.implicit else public.constant
    return shards if constant is None else shards.map(_with_constant, constant)


def _choose_scale(
    accountant: Accountant, shards: Shards[Shard], public: Scale | scales.UnknownScale
) -> Scale:
    if isinstance(public, Scale):
        return scales.with_grid(public)
    if public.constant is not None:
        shards = shards.map(_with_constant, public.constant)
    votes = NoisySums(accountant, shards).counts(Step.SCALE, _scale_votes)
    return scales.with_grid(public.choose(votes, accountant.deviation(Step.SCALE)))


def _find_present(everyone: NoisySums) -> float:
    """By binary search, the last time after which more users were active than noise could fake.

    The latest time in the data won't do, since it is one user's.
    """
    present = 0.0
    for turn, step in enumerate(PRESENT_STEPS, 1):
        later = present + LAST_SECOND / 2**turn
        (active,) = everyone.counts(step, _active_after, later)
        if active > max(scales.MIN_SIGNAL * everyone.deviation(step), MIN_PRESENT_USERS):
            present = later
    return present


def _choose_items(everyone: NoisySums, coding: Coding) -> ChosenItems:
    if coding.listed:
        counts = everyone.counts(Step.ITEM_COUNTS, _item_counts, coding)
    else:
        counts = everyone.common_counts(
            Step.ITEM_COUNTS, _bounded_item_counts, coding, max_keys=MAX_ITEMS
        )
    reach = summary.MODEL_REACH if coding.for_model else summary.COPY_REACH
    return summary.choose_items(counts, everyone.deviation(Step.ITEM_COUNTS), coding.listed, reach)


def _find_tastes(raters: NoisySums, items: ChosenItems) -> Projection:
    lengths = raters.counts(Step.ACTIVITY, _activity_bins, items.weights)
    pairs = raters.accountant.noisy(
        Step.ITEM_PAIRS, raters.shards.sum(_pair_sums, items.pair_weights)
    )
    projection = summary.project(items, lengths, pairs, raters.deviation(Step.ITEM_PAIRS))
    return projection.whitened(raters.matrix(Step.COVARIANCE, _state_products, projection))


def _find_clusters(raters: NoisySums, projection: Projection) -> Clusters:
    """Two rounds of k-means."""
    clusters = summary.first_clusters(projection, raters.deviation(Step.KMEANS_2))
    weights = projection.even_weights
    for step in (Step.KMEANS_1, Step.KMEANS_2):
        sums = raters.by_state(step, projection, weights, _nearest_centres, projection, clusters)
        clusters = clusters.moved(sums)
    return clusters


def _choose_classes(everyone: NoisySums, cells: Mapping[str, Sequence[Cell]]) -> list[ClassList]:
    counts = everyone.common_counts(Step.CLASS_COUNTS, _class_counts, cells, max_keys=len(cells))
    stops = np.cumsum([len(column) for column in cells.values()])
    columns = []
    for name, found in zip(cells, np.split(counts, stops[:-1]), strict=True):
        passed = {cells[name][at]: float(found[at]) for at in np.flatnonzero(found).tolist()}
        if column := class_list(name, passed):
            columns.append(column)
    return columns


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
        _sum(users, _item_pairs, weights, radius=PAIR_RADIUS)[np.triu_indices(len(weights), 1)]
    )


def _with_constant(shard: Shard, value: float) -> Shard:
    values = np.full(len(shard.ratings), value, np.float32)
    return replace(shard, ratings=replace(shard.ratings, values=values))


def _thinned(shard: Shard, present: float, half_life: float) -> Shard:
    """Each rating is kept with the chance that its age leaves it, so it counts that much.

    One draw serves all of a user's ratings, which keeps a basket whole.
    """
    if shard.ratings.times is None:
        return shard
    horizons = -np.log2(1 - draw(shard.keys, "horizon", 0)) * half_life * SECONDS_PER_DAY
    too_old = present - shard.ratings.times > horizons[shard.ratings.users()]
    return replace(shard, ratings=shard.ratings.keep(~too_old))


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


def totalled(rows: Sparse | Floats) -> Vectors:
    """For `NoisySums.counts`."""
    return rows, np.ones((rows.shape[0], 1))


def states_of(ratings: Sparse, projection: Projection) -> Floats:
    """Per user: 1, the log of their activity, their tastes, and how often they like."""
    items = projection.items
    counts = np.diff(ratings.indptr)
    tastes = _paired(ratings, items.pair_weights) @ projection.directions
    liking = ratings @ np.ones(ratings.shape[1]) / (counts + summary.LIKING_PRIOR)
    raw = np.c_[np.ones(len(counts)), np.log(_activity(ratings, items.weights)), tastes, liking]
    return np.asarray(sp.csr_array(raw) @ projection.transform)


def _activity(ratings: Sparse, weights: Floats) -> Floats:
    return np.asarray(1 + abs(ratings) @ weights**2)


def _paired(ratings: Sparse, weights: Floats) -> Sparse:
    return _shortened(abs(ratings[:, : len(weights)]) @ sp.diags_array(weights))


# The steps' vectors, in the order of `summarise`.


def _scale_votes(shard: Shard) -> Vectors:
    """A vote for the mark at or below the user's lowest rating, and one for their highest."""
    ratings = shard.ratings
    starts = ratings.indptr[:-1][ratings.per_user() > 0]
    lowest = scales.mark_below(np.minimum.reduceat(ratings.values, starts))
    highest = scales.mark_above(np.maximum.reduceat(ratings.values, starts))
    return totalled(sp.hstack([_one_hot(marks, len(scales.MARKS)) for marks in (lowest, highest)]))


def _active_after(shard: Shard, time: float) -> Vectors:
    ratings = shard.ratings
    times = np.full(len(ratings), np.nan) if ratings.times is None else ratings.times
    return totalled(_table(shard, np.where(times > time, 0, -1), 1))


def _item_counts(shard: Shard, coding: Coding) -> Vectors:
    return totalled(_table(shard, coding.rows[shard.ratings.items], coding.n_items))


def _bounded_item_counts(shard: Shard, coding: Coding) -> Vectors:
    """The threshold's δ grows with the number of items that one user can bring."""
    return _item_counts(shard.take(np.flatnonzero(shard.ratings.per_user() <= MAX_ITEMS)), coding)


def _activity_bins(users: _Users, weights: Floats) -> Vectors:
    bins = summary.LENGTH_EDGES.searchsorted(_activity(users.ratings, weights), "right") - 1
    return totalled(_one_hot(bins, len(summary.LENGTH_EDGES)))


def _item_pairs(users: _Users, weights: Floats) -> Vectors:
    rows = _paired(users.ratings, weights)
    return rows, rows


def _state_products(users: _Users, projection: Projection) -> Vectors:
    states = states_of(users.ratings, projection) * projection.even_weights
    return states, states


def _by_state(
    users: _Users,
    projection: Projection,
    weights: Floats,
    left: Callable[..., Sparse],
    *public: object,
) -> Vectors:
    states = states_of(users.ratings, projection) * weights
    return left(users, *public), states[:, weights > 0]


def _nearest_centres(users: _Users, projection: Projection, clusters: Clusters) -> Sparse:
    closeness = sp.csr_array(states_of(users.ratings, projection)) @ clusters.discriminants()
    return _one_hot(closeness.argmax(axis=1), closeness.shape[1])


def _weighted_items(users: _Users, weights: Floats) -> Sparse:
    return abs(users.ratings) @ sp.diags_array(weights)


def _self_overlaps(users: _Users, projection: Projection) -> Vectors:
    """For each paired item, how much of its raters' states is owed to the item itself."""
    items = projection.items
    lengths = np.linalg.norm(states_of(users.ratings, projection) * projection.seen_weights, axis=1)
    seen = _shortened(_weighted_items(users, items.weights))[:, : len(items.pair_weights)]
    parts = seen.multiply(_paired(users.ratings, items.pair_weights))
    return totalled(sp.diags_array(1 / np.maximum(lengths, 1)) @ parts)


def _rating_counts(shard: Shard, levels: Floats) -> Vectors:
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, shard.ratings.values)
    return totalled(_table(shard, nearest, len(levels)))


def _signed_items(users: _Users) -> Sparse:
    return users.ratings


def _class_counts(shard: Shard, cells: Mapping[str, Sequence[Cell]]) -> Vectors:
    columns = [_one_hot(shard.labels[name], len(cells[name])) for name in cells]
    return totalled(sp.hstack(columns))


def _class_indicators(
    users: _Users, columns: list[ClassList], cells: Mapping[str, Sequence[Cell]]
) -> Sparse:
    tables = []
    for column in columns:
        codes = np.array([*map(column.code, cells[column.name]), -1])
        labels = np.nan_to_num(users.labels[column.name], nan=-1).astype(int)
        tables.append(_one_hot(codes[labels], len(column.classes)))
    return sp.hstack(tables) / math.sqrt(len(columns))
