"""The ranker's weights, by gradient descent on noisy sums of users' gradients.

Noise leaves room for few numbers. So each signal's weights are a fixed start, times a factor whose
log is a smooth function of the grid. The factor's coefficients are what is fitted.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.ranking.signals import Signal
from reticent.ranking.tables import Tables
from reticent.ranking.weights import (
    BENEFIT_OF_DOUBT,
    GRID,
    LEAST_WEIGHTS,
    LEVEL,
    LIKE_COUNTS,
    N_POINTS,
    Example,
    by_signal,
    cross_entropy,
    gains_of,
    popularity_alone,
    rectified,
    trusted,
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

    def improvements(self, weights: Floats) -> Floats:
        """Per user: the log likelihood that the weights add to popularity, and their likes."""
        ratios = self._chances(weights) / self._chances(popularity_alone(weights))
        by_example = [self._totals(self.gains * np.log(ratios)), self._totals(self.gains)]
        return np.asarray(TALLY_SCALE * (self.owners @ np.column_stack(by_example)))

    def tallies(self, weights: Floats, share: float) -> Floats:
        """Per user and point of the grid: the likes found, and then the likes that were expected.

        `share` is the odds that a like was kept back.
        """
        by_example = self._totals(self.gains > 0), share * self._totals(self._odds(weights))
        by_point = sp.hstack([self.positions.multiply(each[:, None]) for each in by_example])
        return np.asarray(TALLY_SCALE * (self.owners @ by_point).toarray())

    @property
    def _homes(self) -> Ints:
        """Per rival, its example."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def _totals(self, by_rival: Floats | Mask) -> Floats:
        return np.bincount(self._homes, by_rival, len(self.starts) - 1).astype(float)

    def _chances(self, weights: Floats) -> Floats:
        odds = self._odds(weights)
        return np.asarray(odds / self._totals(odds)[self._homes])

    def _odds(self, weights: Floats) -> Floats:
        own = (self.positions @ weights)[self._homes]
        sums = np.zeros(len(own))
        for signal, values in enumerate(self.signals):
            sums += own[:, signal] * values
        return np.asarray(own[:, LEVEL] * rectified(sums, 1.0))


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


def trusted_privately(weights: Floats, improvement: Floats, deviation: float) -> Floats:
    """By the noisy sum of `improvements`. The more noise, the more benefit of the doubt."""
    gain, likes = improvement
    doubt = TALLY_SCALE * BENEFIT_OF_DOUBT + deviation
    return trusted(weights, popularity_alone(weights), (gain + doubt) / max(likes, deviation))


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
