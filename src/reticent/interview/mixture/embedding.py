"""From ratings to each training user's state, and the features that k-means groups them by.

Ratings are modelled as item offset + loadings · factors, by EM with standard normal user factors.
Unlike plain ALS, this knows how unsure each user's factors are, which the interview needs.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Floats, Ints, Sparse
from reticent.data.linalg import truncated_svd
from reticent.data.scale import Scale
from reticent.data.shards import Shards
from reticent.data.train_set import Shard
from reticent.interview.factors import rows_of
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.mixture.config import MixtureConfig


@dataclass(frozen=True, eq=False)
class RatingMatrices:
    """A shard's ratings as matrices over the frequent items."""

    shard: Shard
    weights: Floats
    """How much each user counts, which is less than 1 if their ratings are old."""
    seen: Sparse
    """1 for each rating, or the strength of each event."""
    liked: Sparse
    residuals: Sparse
    """Ratings less their items' means, in units of the spread."""
    recency: Sparse
    favoured: Sparse
    """How much likelier each like is to be named as a favourite: 1 for a user's best ratings."""
    implicit: bool

    @classmethod
    def of(
        cls, shard: Shard, items: ItemMeans, frequent: Ints, scale: Scale, config: MixtureConfig
    ) -> "RatingMatrices":
        positions = rows_of(frequent, shard.ratings.n_items)
        kept = positions[shard.ratings.items] < len(frequent)
        ratings = shard.ratings.keep(kept)
        layout = positions[ratings.items], ratings.indptr.astype(np.int32)

        def matrix(entries: Array) -> Sparse:
            shape = ratings.n_users, len(frequent)
            return sp.csr_array((entries.astype(np.float32, copy=False), *layout), shape)

        seen = matrix(shard.strengths()[kept])
        liked = scale.liked(ratings.values)
        best = np.full(ratings.n_users, -np.inf, ratings.values.dtype)
        np.maximum.at(best, ratings.users(), ratings.values)
        residuals = (ratings.values - items.means[ratings.items]) / items.spread
        if scale.implicit:  # an event's strength is no rating, and no answer will tell one
            residuals = np.zeros_like(residuals)
        return cls(
            shard,
            # The floor keeps a short half-life from resting the model on a handful of users.
            np.maximum(shard.user_weights(), 1e-3).astype(np.float32),
            seen,
            matrix(liked * seen.data),
            matrix(residuals),
            seen if shard.recency is None else matrix(shard.weights()[kept]),
            matrix(
                liked
                * seen.data
                * np.where(ratings.values == best[ratings.users()], 1, config.lesser_favourite)
            ),
            scale.implicit,
        )

    def take(self, users: Ints) -> "RatingMatrices":
        matrices = self.seen, self.liked, self.residuals, self.recency, self.favoured
        seen, liked, residuals, recency, favoured = (matrix[users] for matrix in matrices)
        return RatingMatrices(
            self.shard.take(users),
            self.weights[users],
            seen,
            liked,
            residuals,
            recency,
            favoured,
            self.implicit,
        )

    @property
    def lengths(self) -> Floats:
        """One more than each user's number of ratings."""
        return np.asarray(np.diff(self.seen.indptr) + 1, np.float32)

    def scaled(self, matrix: Sparse, per_user: Floats) -> Sparse:
        """One of the matrices, with each user's row multiplied by a number."""
        entries = matrix.data * np.repeat(per_user.astype(np.float32), np.diff(matrix.indptr))
        return sp.csr_array((entries, matrix.indices, matrix.indptr), matrix.shape)

    def recent(self, matrix: Sparse) -> Sparse:
        """One of the matrices, with each rating weighted by its age."""
        if self.recency is self.seen:
            return matrix
        return sp.csr_array(
            (matrix.data * self.recency.data / self.seen.data, matrix.indices, matrix.indptr),
            matrix.shape,
        )


@dataclass(frozen=True, eq=False)
class RatingFactors:
    offsets: Floats
    loadings: Floats
    """Items × factors. The first factor is the user's bias, which moves all items alike."""
    config: MixtureConfig

    @property
    def typical(self) -> Floats:
        """The loadings of an item that nothing is known of."""
        return np.where(np.arange(self.loadings.shape[1]) == 0, self.config.bias_loading, 0)

    def users(self, matrices: RatingMatrices) -> tuple[Floats, Floats]:
        """The mean and covariance of each user's factors."""
        loadings = self.loadings
        size = self.loadings.shape[1]
        noise = self.config.rating_noise
        terms = np.c_[self.offsets, loadings]
        sums = _summed(matrices.recency, terms[:, :, None] * terms[:, None])[:, 1:] / noise
        covariances = np.linalg.inv(sums[..., 1:] + np.eye(size, dtype=np.float32))
        totals = matrices.recent(matrices.residuals) @ loadings / noise - sums[..., 0]
        return (covariances @ totals[..., None])[..., 0], covariances


def fit_rating_factors(
    matrices: Shards[RatingMatrices], n_items: int, implicit: bool, config: MixtureConfig, seed: int
) -> RatingFactors:
    offsets = np.zeros(n_items, np.float32)
    if implicit:
        return RatingFactors(offsets, np.zeros((n_items, 0), np.float32), config)
    shape = n_items, config.n_rating_factors
    directions = truncated_svd(matrices.map(_residuals), shape, passes=2, seed=seed)
    tastes = directions[:, 1:]  # the user's bias takes the place of the first
    start = np.c_[np.full(n_items, config.bias_loading), 0.12 * np.sqrt(n_items) * tastes]
    factors = RatingFactors(offsets, start.astype(np.float32), config)
    penalties = np.full(2 + tastes.shape[1], config.factor_penalty)
    penalties[:2] = config.offset_penalty, config.bias_penalty
    for _ in range(config.em_iterations):
        grams, totals = matrices.sum(_item_equations, factors)
        totals = totals + penalties * np.r_[0, factors.typical]
        solved = np.linalg.solve(grams + np.diag(penalties), totals[..., None]).astype(np.float32)
        factors = RatingFactors(solved[:, 0, 0], solved[:, 1:, 0], config)
    return factors


def _residuals(matrices: RatingMatrices) -> Sparse:
    return matrices.scaled(matrices.residuals, matrices.weights**0.5)


def _item_equations(matrices: RatingMatrices, factors: RatingFactors) -> tuple[Floats, Floats]:
    means, covariances = factors.users(matrices)
    means = np.c_[np.ones(len(means), np.float32), means]
    products = means[:, :, None] * means[:, None]
    products[:, 1:, 1:] += covariances
    return _summed(matrices.recency.T, products), matrices.recent(matrices.residuals).T @ means


def _summed(matrix: Sparse, blocks: Floats) -> Floats:
    """Per row of the matrix, the weighted sum of one small symmetric matrix per column."""
    rows, columns = np.triu_indices(blocks.shape[1])
    places = np.empty(blocks.shape[1:], np.int64)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return np.asarray(matrix @ blocks[:, rows, columns])[:, places]


@dataclass(frozen=True, eq=False)
class UserStates:
    matrices: RatingMatrices
    states: Floats
    features: Floats
    factor_covariance: Floats
    """The summed covariance of the users' rating factors."""

    def among(self, keys: Ints) -> "UserStates":
        users = np.flatnonzero(np.isin(self.matrices.shard.keys, keys))
        covariance = self.factor_covariance * len(users) / max(len(self.states), 1)
        return UserStates(
            self.matrices.take(users), self.states[users], self.features[users], covariance
        )


@dataclass(frozen=True, eq=False)
class Embedding:
    users: Shards[UserStates]
    mean_factors: Floats
    rating_metric: Floats
    """M such that |Mᵀ factors|² is the mean squared effect of the factors on a rating."""


def embed(
    matrices: Shards[RatingMatrices],
    raters: Ints,
    factors: RatingFactors,
    config: MixtureConfig,
    seed: int,
) -> Embedding:
    damped = matrices.map(_damped, config.length_damping)
    directions = truncated_svd(damped, (len(raters), config.n_tastes), passes=3, seed=seed)
    size = factors.loadings.shape[1]
    effects = factors.loadings.T @ (factors.loadings * raters[:, None]) / max(raters.sum(), 1)
    metric = np.linalg.cholesky(effects + 1e-9 * np.eye(size))
    raw = matrices.map(_describe, directions, factors, metric, config)

    weight, states, features = raw.sum(_moments)
    state_mean, state_variance = _mean_and_variance(states, weight)
    feature_mean, feature_variance = _mean_and_variance(features, weight)
    state_variance[:size] = 1
    blocks = np.split(feature_variance, [size, size + 1])
    importances = config.cluster_rating_weight, config.cluster_activity_weight, 1
    feature_scales = [
        np.full(len(block), importance / np.sqrt(block.sum() + TINY))
        for block, importance in zip(blocks, importances, strict=True)
    ]
    scales = state_variance**-0.5, np.concatenate(feature_scales)
    return Embedding(
        raw.map(_centred, (state_mean, feature_mean), scales), state_mean[:size], metric
    )


def _damped(matrices: RatingMatrices, length_damping: float) -> Sparse:
    return matrices.scaled(matrices.seen, matrices.weights**0.5 * matrices.lengths**-length_damping)


def _describe(
    matrices: RatingMatrices,
    directions: Floats,
    factors: RatingFactors,
    metric: Floats,
    config: MixtureConfig,
) -> UserStates:
    lengths = matrices.lengths[:, None]
    tastes = matrices.seen @ directions * lengths**-config.length_damping
    ratings, covariances = factors.users(matrices)
    activity = lengths ** (1 - config.length_damping)
    features = ratings @ metric, np.log(lengths), tastes[:, : config.n_cluster_tastes]
    return UserStates(
        matrices,
        np.hstack([ratings, activity, tastes]),
        np.hstack(features, dtype=np.float32),
        np.tensordot(matrices.weights, covariances, 1),
    )


def _moments(users: UserStates) -> tuple[float, Floats, Floats]:
    weights = users.matrices.weights.astype(np.float64)
    states, features = (
        np.array([weights @ table, weights @ np.square(table, dtype=np.float64)])
        for table in (users.states, users.features)
    )
    return weights.sum(), states, features


def _mean_and_variance(moments: Floats, weight: float) -> tuple[Floats, Floats]:
    mean, mean_square = moments / weight
    return mean, np.maximum(mean_square - mean**2, 0) + 1e-6


def _centred(
    users: UserStates, means: tuple[Floats, Floats], scales: tuple[Floats, Floats]
) -> UserStates:
    return replace(
        users,
        states=((users.states - means[0]) * scales[0]).astype(np.float32),
        features=((users.features - means[1]) * scales[1]).astype(np.float32),
    )
