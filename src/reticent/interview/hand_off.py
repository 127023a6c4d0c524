"""A person's vector in the team's own recommender, from the history that the ranker expects.

A user's vector is about linear in their likes, and exactly so for plain ALS. That map is learnt
from the training users, and applied to the likes that were given and the chances of all the rest.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reticent.arrays import Array, Floats, Ints, Sparse
from reticent.data.scale import Scale
from reticent.data.stored import as_stored, stored_floats, stored_ints
from reticent.data.train_set import Shard, TrainSet
from reticent.ranking.ranker import Ranking

# Chances are raised to this power, or the many unlikely items would drown the few given ones.
SHARPNESS = 1.5
RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class HandOff:
    items: Ints
    loadings: Floats
    """What a like of each of `items` adds."""
    intercept: Floats
    mean: Floats

    def vector(self, ranking: Ranking, seen: list[int]) -> Floats:
        """`seen` are the items that were liked or disliked."""
        history = (ranking.odds / (1 + ranking.odds)) ** SHARPNESS
        history[seen] = 0
        history[ranking.likes.rows] = ranking.likes.strengths
        return np.asarray(self.intercept + np.einsum("i,id->d", history[self.items], self.loadings))

    def arrays(self) -> dict[str, Array]:
        return as_stored(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_items: int) -> Self:
        items = stored_ints(arrays, "items", range(n_items), None)
        mean = stored_floats(arrays, "mean", None)
        loadings = stored_floats(arrays, "loadings", len(items), len(mean))
        return cls(items, loadings, stored_floats(arrays, "intercept", len(mean)), mean)


class _Moments(NamedTuple):
    """Sums over the users who have a vector."""

    users: int
    likers: Floats
    likes: Floats
    vectors: Floats
    squares: Floats
    products: Floats
    """Items × the vector's size."""


def fit_hand_off(train_set: TrainSet, items: Ints, min_group: int) -> HandOff:
    """The regression is on a few sums of likes, one for each dimension."""
    sums = train_set.shards.sum(_moments, train_set.scale, items)
    if sums.users < min_group:  # the mean would be somebody's own vector
        nothing = np.zeros(len(sums.vectors))
        return HandOff(items[:0], np.zeros((0, len(nothing))), nothing, nothing)
    mean = sums.vectors / sums.users
    rates = sums.likes / sums.users
    covariance = sums.squares / sums.users - np.outer(mean, mean)
    cross = sums.products / sums.users - np.outer(rates, mean)
    cross[sums.likers < min_group] = 0
    # These are ALS's item vectors, up to a rotation.
    directions = _solved(covariance, cross.T).T
    squares = train_set.shards.sum(_projected_squares, train_set.scale, items, directions)
    centre = rates @ directions
    spread = squares / sums.users - np.outer(centre, centre)
    loadings = directions @ _solved(spread, directions.T @ cross)
    fitted = HandOff(items, loadings, mean - rates @ loadings, mean)
    return HandOff.from_arrays(fitted.arrays(), train_set.n_items)


def _solved(covariance: Floats, targets: Floats) -> Floats:
    ridge = RIDGE * max(covariance.diagonal().mean(), 1e-12)
    return np.linalg.solve(covariance + ridge * np.eye(len(covariance)), targets)


def _likes(shard: Shard, scale: Scale, items: Ints) -> tuple[Sparse, Floats]:
    shard = shard.take(np.flatnonzero(np.isfinite(shard.vectors).any(axis=1)))
    ratings = shard.ratings
    likes = ratings.matrix(shard.strengths() * scale.liked(ratings.values))
    return likes[:, items].astype(float), shard.vectors.astype(float)


def _moments(shard: Shard, scale: Scale, items: Ints) -> _Moments:
    likes, vectors = _likes(shard, scale, items)
    return _Moments(
        users=len(vectors),
        likers=likes.sign().sum(axis=0),
        likes=likes.sum(axis=0),
        vectors=vectors.sum(axis=0),
        squares=vectors.T @ vectors,
        products=likes.T @ vectors,
    )


def _projected_squares(shard: Shard, scale: Scale, items: Ints, directions: Floats) -> Floats:
    projected = _likes(shard, scale, items)[0] @ directions
    return np.asarray(projected.T @ projected)
