"""Each training user's state, and the features that k-means groups them by."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.shards import Shards
from reticent.interview.item_means import TINY
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.matrices import RatingMatrices
from reticent.interview.mixture.rating_factors import RatingFactors
from reticent.interview.svd import truncated_svd


@dataclass(frozen=True, eq=False)
class UserStates:
    matrices: RatingMatrices
    states: Floats
    features: Floats
    factor_covariance: Floats
    """The summed covariance of the users' rating factors."""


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
    directions = truncated_svd(damped, (len(raters), config.n_tastes), 3, seed)
    size = factors.loadings.shape[1]
    effects = factors.loadings.T @ (factors.loadings * raters[:, None]) / max(raters.sum(), 1)
    metric = np.linalg.cholesky(effects + 1e-9 * np.eye(size))
    raw = matrices.map(_describe, directions, factors, metric, config)

    weight, states, features = raw.sum(_moments)
    (state_mean, state_variance), (feature_mean, feature_variance) = (
        (sums / weight, np.maximum(squares / weight - (sums / weight) ** 2, 0) + 1e-6)
        for sums, squares in (states, features)
    )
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


def _centred(
    users: UserStates, means: tuple[Floats, Floats], scales: tuple[Floats, Floats]
) -> UserStates:
    return replace(
        users,
        states=((users.states - means[0]) * scales[0]).astype(np.float32),
        features=((users.features - means[1]) * scales[1]).astype(np.float32),
    )
