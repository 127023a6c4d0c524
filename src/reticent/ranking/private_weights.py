"""The ranker's weights, by gradient descent on noisy sums of users' gradients.

Noise leaves room for few numbers. So each signal's weights are a fixed start, times a factor whose
log is a smooth function of the grid. The factor's coefficients are what is fitted.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.ranking.signals import Signal
from reticent.ranking.tables import Tables
from reticent.ranking.weights import (
    GRID,
    LEAST_WEIGHTS,
    LEVEL,
    LIKE_COUNTS,
    N_POINTS,
    Example,
    by_signal,
    cross_entropy,
    gains_of,
    rectified,
    usual_weights,
)

# Per signal, its weight with no likes and the power of 1 + likes that this grows by. They are in
# the units of `USUAL_WEIGHTS`, and near what private tables of seven public catalogues fit.
START = {
    Signal.POPULARITY: (2.5, -0.1),
    Signal.INTERVIEW: (0.8, 0.0),
    Signal.CATEGORIES: (1.5, 0.0),
    Signal.BROAD_TASTES: (2.0, 0.3),
    Signal.FINE_TASTES: (0.7, 0.8),
    Signal.LINKS: (2.0, 0.8),
    Signal.POPULAR_TEXT: (1.0, 0.4),
    Signal.RARE_LIKE_TEXT: (14.0, 0.2),
    Signal.RARE_PICK_TEXT: (4.0, 0.1),
    Signal.VECTORS: (1.5, 0.4),
}
LEARNING_RATE = 0.7
# A step shortens once its gradient is under so many deviations of noise.
NOISE_FLOOR = 4.0
MAX_LOG_FACTOR = 4.0
# So that few users' tallies are clipped.
TALLY_SCALE = 0.2

_LOG_LIKES = np.tile(np.log1p(LIKE_COUNTS), GRID[0])
_ASKED = np.repeat([-0.5, 0.5], GRID[1])
_BASIS = np.column_stack([np.ones(N_POINTS), (_LOG_LIKES - 2) / 1.5, 2 * _ASKED])
_STARTS = np.column_stack([start * np.exp(power * _LOG_LIKES) for start, power in START.values()])
_LEAST_FACTORS = np.minimum(by_signal(LEAST_WEIGHTS) / _STARTS, 1)


class UserExamples(NamedTuple):
    """Many users' examples, laid out for `cross_entropy`.

    Products are sparse, so that no user's result is rounded differently for the users beside them.
    """

    owners: Sparse
    """Users × examples."""
    positions: Sparse
    signals: Floats
    gains: Floats
    starts: Ints

    @classmethod
    def of(cls, by_user: Sequence[Sequence[Example]]) -> Self:
        examples = [example for own in by_user for example in own]
        firsts = np.cumsum([0, *map(len, by_user)])
        cells = np.ones(len(examples)), np.arange(len(examples)), firsts
        return cls(
            sp.csr_array(cells, (len(by_user), len(examples))),
            sp.csr_array(np.reshape([example.position for example in examples], (-1, N_POINTS))),
            np.hstack([np.empty((LEVEL, 0)), *(each.signals for each in examples)], dtype="f4"),
            np.hstack([np.empty(0), *map(gains_of, examples)]),
            np.cumsum([0, *(len(example.liked) for example in examples)]),
        )

    def gradients(self, weights: Floats) -> Floats:
        """Per user, the gradient of their loss in the coefficients."""
        own = weights[:, :LEVEL]
        _, slopes = cross_entropy(self.positions @ own, self.signals, self.gains, self.starts)
        terms = [slopes * (self.positions @ (own * term[:, None])) for term in _BASIS.T]
        return np.asarray(self.owners @ np.hstack(terms))

    def tallies(self, weights: Floats, share: float) -> Floats:
        """Per user and point of the grid: the likes found, and then the likes that were expected.

        `share` is the odds that a like was kept back.
        """
        homes = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        own = self.positions @ weights
        sums = np.zeros(len(homes))
        for signal, values in enumerate(self.signals):
            sums += own[homes, signal] * values
        tallies = self.gains > 0, own[homes, LEVEL] * rectified(sums, share)
        by_example = (np.bincount(homes, each, len(own))[:, None] for each in tallies)
        by_point = sp.hstack([self.positions.multiply(each) for each in by_example])
        return np.asarray(TALLY_SCALE * (self.owners @ by_point).toarray())


def first_weights(tables: Tables) -> Floats:
    """They owe nothing to the data but the top like rate."""
    top_rate = tables.top_rate
    weights = usual_weights(tables)
    weights[:, :LEVEL] = _STARTS / top_rate
    weights[:, LEVEL] = top_rate / rectified(_STARTS[:, Signal.POPULARITY].copy(), 1.0)
    return weights


def descend(
    first: Floats, noisy_gradients: Sequence[Callable[[Floats], Floats]], deviation: float
) -> Floats:
    """AdaGrad, averaged over its second half. Each function gives one step's sum of `gradients`."""
    coefficients = np.zeros((_BASIS.shape[1], LEVEL))
    squares = np.full(coefficients.shape, (NOISE_FLOOR * deviation) ** 2)
    path = []
    for noisy_gradient in noisy_gradients:
        gradient = noisy_gradient(_weights_at(first, coefficients)).reshape(coefficients.shape)
        squares += gradient**2
        coefficients = coefficients - LEARNING_RATE * gradient / np.sqrt(squares)
        path.append(coefficients)
    return _weights_at(first, np.mean(path[len(path) // 2 :], axis=0))


def calibrated(weights: Floats, tallies: Floats, deviation: float) -> Floats:
    """With the levels at which the odds add up to the likes found, by the noisy `tallies`."""
    found, expected = np.split(np.maximum(tallies, 0), 2)
    prior = NOISE_FLOOR * deviation
    overall = (found.sum() + prior) / (expected.sum() + prior)
    weights = weights.copy()
    weights[:, LEVEL] *= (found + prior * overall) / (expected + prior)
    return weights.astype(np.float32).astype(float)


def _weights_at(first: Floats, coefficients: Floats) -> Floats:
    factors = np.exp((_BASIS @ coefficients).clip(-MAX_LOG_FACTOR, MAX_LOG_FACTOR))
    weights = first.copy()
    weights[:, :LEVEL] *= np.maximum(factors, _LEAST_FACTORS)
    return weights
