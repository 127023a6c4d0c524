"""What the ranker knows of items from other people: popularity, tastes and links.

`sum_users` adds up the users, and `exact_tables` turns those sums into tables. Nothing else here
reads a rating, so noise on the sums is enough to make the tables private.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask, Sparse
from reticent.data.linalg import largest, products_and_overlaps, rounded
from reticent.data.scale import Scale
from reticent.data.stored import stored_floats, stored_ints
from reticent.data.train_set import Shard, TrainSet
from reticent.threads import blocks, in_order

# Bounds the Gram matrix, which is dense.
MAX_PAIRED_ITEMS = 4000
N_TASTES = 64
N_LINKS = 40
# People who saw the same items are alike, though less so than those who liked them.
DISLIKE_ENTRY = 0.5
# A history is divided by this power of its length, or long ones would rule.
LENGTH_DAMPING = 0.18
# Added to each item's degree, so that the pairs of a rare item count for less.
DEGREE_SMOOTHING = 2.0
POWER_ITERATIONS = 4
OVERSAMPLING = 24
# Rows of the Gram matrix that a thread takes at a time.
BLOCK = 256


class Sums(NamedTuple):
    """Sums over users. Those of two groups of users add up, with `shards.add`."""

    users: float
    likes: Floats
    """Per item of the catalogue."""
    pairs: Floats
    """`products_and_overlaps` of X, which is users × paired items, as `histories` gives it."""


@dataclass(frozen=True, eq=False)
class Tables:
    like_rates: Floats
    """Per item of the catalogue, the share of users who like it."""
    items: Ints
    """The items that have a row in each of the tables below."""
    scales: Floats
    """Each one's degree to the power -½. The Gram matrix is scaled by these on both sides."""
    tastes: Floats
    """The leading eigenvectors of that matrix but the first, which is only popularity."""
    eigenvalues: Floats
    link_positions: Ints
    """Positions in `items`."""
    link_strengths: Floats
    """What a like of one item adds to the chance of liking another, beyond the tastes."""

    @property
    def top_rate(self) -> float:
        return float(self.like_rates.max(initial=1e-9))

    def arrays(self) -> dict[str, Array]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        types = {"items": np.int32, "link_positions": np.int32}
        halves = {"tastes": np.float16, "link_strengths": np.float16}
        return {
            name: array.astype((types | halves).get(name, np.float32))
            for name, array in arrays.items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_items: int) -> Self:
        items = stored_ints(arrays, "items", range(n_items), None)
        eigenvalues = stored_floats(arrays, "eigenvalues", None)
        strengths = stored_floats(arrays, "link_strengths", len(items), None)
        tables = cls(
            like_rates=stored_floats(arrays, "like_rates", n_items),
            items=items,
            scales=stored_floats(arrays, "scales", len(items)),
            tastes=stored_floats(arrays, "tastes", len(items), len(eigenvalues)),
            eigenvalues=eigenvalues,
            link_positions=stored_ints(
                arrays, "link_positions", range(len(items)), *strengths.shape
            ),
            link_strengths=strengths,
        )
        sizes = tables.like_rates, tables.scales, eigenvalues, strengths
        if any((table < 0).any() for table in sizes) or not tables.scales.all():
            raise ValueError("the ranker's tables hold negative sizes")
        return tables


def count_raters(train_set: TrainSet) -> Ints:
    return train_set.shards.sum(_count_raters)


def paired_items(raters: Ints, min_group: int) -> Ints:
    """The most rated items, from the top down."""
    most_rated = np.argsort(-raters, kind="stable")[:MAX_PAIRED_ITEMS]
    return most_rated[raters[most_rated] >= min_group]


def sum_users(train_set: TrainSet, items: Ints) -> Sums:
    return train_set.shards.sum(_sums, train_set.scale, items)


def histories(shard: Shard, scale: Scale, items: Ints) -> Sparse:
    """Users × these items: each rating by its strength and age, damped by the user's total."""
    liked = scale.liked(shard.ratings.values)
    entries = shard.weights() * np.where(liked, 1, DISLIKE_ENTRY).astype(np.float32)
    matrix = shard.ratings.matrix(entries)[:, items]
    damping = np.maximum(matrix.sum(axis=1), 1) ** -LENGTH_DAMPING
    matrix.data *= np.repeat(damping, np.diff(matrix.indptr))
    return matrix


def exact_tables(sums: Sums, items: Ints, raters: Ints, min_group: int) -> Tables:
    """A rate or a link that fewer than `min_group` users are behind would give their likes away."""
    rates = like_rates(sums, raters < min_group)
    below = np.tri(len(items), k=-1, dtype=bool)
    may_link = below & (sums.pairs >= min_group)
    gram = np.where(below, sums.pairs.T, sums.pairs)
    return _tables(rates, items, gram, may_link | may_link.T)


def like_rates(sums: Sums, pooled: Mask) -> Floats:
    """The pooled items, which have too few raters for a figure of their own, share one rate."""
    # The added half keeps a catalogue's first new item above zero.
    shared = (sums.likes[pooled].sum() + 0.5) / (pooled.sum() + 1)
    return np.asarray(np.where(pooled, shared, sums.likes) / max(sums.users, 1e-9))


def _tables(rates: Floats, items: Ints, gram: Floats, may_link: Mask) -> Tables:
    """`gram` is over `items`, and so is `may_link`, which marks the pairs that may be links."""
    scales = (np.maximum(gram.diagonal(), 0) + DEGREE_SMOOTHING).astype(np.float32) ** -0.5
    scaled = gram * scales
    scaled *= scales[:, None]
    # A small catalogue has few tastes, and its other directions are noise.
    eigenvalues, tastes = leading_eigenvectors(scaled, min(1 + N_TASTES, len(items) // 2))
    linked = np.zeros((len(items), min(N_LINKS, len(items))), np.int64)
    strengths = np.zeros(linked.shape)

    def links_of(rows: slice) -> tuple[Ints, Floats]:
        rest = scaled[rows] - tastes[rows] * eigenvalues @ tastes.T
        rest *= may_link[rows]
        np.fill_diagonal(rest[:, rows], 0)
        return largest(rest, linked.shape[1])

    parts = blocks(len(items), BLOCK)
    for rows, found in zip(parts, in_order(links_of, parts), strict=True):
        linked[rows], strengths[rows] = found
    tables = Tables(
        like_rates=rates,
        items=items,
        scales=scales,
        tastes=rounded(tastes[:, 1:]),
        eigenvalues=eigenvalues[1:],
        link_positions=linked,
        link_strengths=rounded(strengths * scales[:, None] / scales[linked]),
    )
    return Tables.from_arrays(tables.arrays(), len(rates))


def leading_eigenvectors(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Of a symmetric matrix, by subspace iteration: the values, and the vectors as columns."""

    def times(basis: Floats) -> Floats:
        parts = in_order(lambda rows: matrix[rows] @ basis, blocks(len(matrix), BLOCK))
        return np.vstack([basis[:0], *parts])

    start = np.random.default_rng(0).normal(size=(len(matrix), count + OVERSAMPLING))
    product = times(start.astype(matrix.dtype))
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(product)[0]
        product = times(basis)
    values, vectors = np.linalg.eigh(basis.T @ product)
    return values[::-1][:count].clip(0), basis @ vectors[:, ::-1][:, :count]


def _count_raters(shard: Shard) -> Ints:
    return shard.ratings.per_item()


def _sums(shard: Shard, scale: Scale, items: Ints) -> Sums:
    ratings = shard.ratings
    likes = shard.weights() * scale.liked(ratings.values)
    return Sums(
        users=float(shard.user_weights().sum()),
        likes=np.bincount(ratings.items, likes, ratings.n_items).astype(float),
        pairs=products_and_overlaps(histories(shard, scale, items)),
    )
