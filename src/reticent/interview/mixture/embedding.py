"""Each training user's state, and their place in the space that prototypes are found in."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.execution.shards import Shards
from reticent.interview.item_means import TINY
from reticent.interview.mixture.directions import leading_directions
from reticent.interview.mixture.histories import Histories
from reticent.interview.mixture.rating_factors import RatingFactors

TASTES = 36
PLACE_TASTES = 24
# Long histories and famous items would otherwise decide every direction.
LENGTH_DAMPING, FAME_DAMPING = 0.35, 0.1
# Likes are ratings × activity, so this many rating factors also enter the state multiplied by it.
ACTIVE_FACTORS = 3
# How much activity and ratings count beside taste, when users are grouped.
ACTIVITY_WEIGHT, RATING_WEIGHT = 0.4, 0.35


@dataclass(frozen=True, eq=False)
class Embedded:
    histories: Histories
    states: Floats
    places: Floats
    doubt: Floats
    """The summed covariance of the users' rating factors."""


@dataclass(frozen=True, eq=False)
class Embedding:
    users: Shards[Embedded]
    mean_factors: Floats
    rating_metric: Floats
    """M such that |Mᵀ factors|² is the mean squared effect of the factors on a rating."""


def embed(
    histories: Shards[Histories], raters: Ints, factors: RatingFactors, seed: int
) -> Embedding:
    fame = (raters**-FAME_DAMPING).astype(np.float32)
    shape = len(raters), TASTES
    directions = leading_directions(histories, partial(_damped, fame=fame), shape, 3, seed)
    size = factors.loadings.shape[1]
    effects = factors.loadings.T @ (factors.loadings * raters[:, None]) / max(raters.sum(), 1)
    metric = np.linalg.cholesky(effects + 1e-9 * np.eye(size))
    raw = histories.map(_describe, fame[:, None] * directions, factors, metric)

    weight, states, places = raw.sum(_moments)
    (state_mean, state_variance), (place_mean, place_variance) = (
        (sums / weight, np.maximum(squares / weight - (sums / weight) ** 2, 0) + 1e-6)
        for sums, squares in (states, places)
    )
    state_variance[:size] = 1
    blocks = np.split(place_variance, [size, size + 1])
    place_scales = [
        np.full(len(block), importance / np.sqrt(block.sum() + TINY))
        for block, importance in zip(blocks, (RATING_WEIGHT, ACTIVITY_WEIGHT, 1), strict=True)
    ]
    scales = state_variance**-0.5, np.concatenate(place_scales)
    return Embedding(raw.map(_centred, (state_mean, place_mean), scales), state_mean[:size], metric)


def _damped(histories: Histories, fame: Floats) -> Sparse:
    seen = histories.seen.copy()
    seen.data = fame[seen.indices] * np.repeat(
        histories.lengths**-LENGTH_DAMPING, np.diff(seen.indptr)
    )
    return seen


def _describe(
    histories: Histories, directions: Floats, factors: RatingFactors, metric: Floats
) -> Embedded:
    lengths = histories.lengths[:, None]
    tastes = histories.seen @ directions * lengths**-LENGTH_DAMPING
    ratings, covariances = factors.users(histories)
    activity = lengths ** (1 - LENGTH_DAMPING)
    return Embedded(
        histories,
        np.hstack([ratings, activity * ratings[:, :ACTIVE_FACTORS], activity, tastes]),
        np.hstack([ratings @ metric, np.log(lengths), tastes[:, :PLACE_TASTES]], dtype=np.float32),
        np.tensordot(histories.weights, covariances, 1),
    )


def _moments(users: Embedded) -> tuple[float, Floats, Floats]:
    weights = users.histories.weights.astype(np.float64)
    states, places = (
        np.array([weights @ table, weights @ np.square(table, dtype=np.float64)])
        for table in (users.states, users.places)
    )
    return weights.sum(), states, places


def _centred(
    users: Embedded, means: tuple[Floats, Floats], scales: tuple[Floats, Floats]
) -> Embedded:
    return replace(
        users,
        states=((users.states - means[0]) * scales[0]).astype(np.float32),
        places=((users.places - means[1]) * scales[1]).astype(np.float32),
    )
