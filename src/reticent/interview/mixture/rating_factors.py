"""Ratings as item offset + loadings · factors, by EM with standard normal user factors.

Unlike plain ALS, this knows how unsure each user's factors are, which the interview needs.
"""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Sparse
from reticent.execution.shards import Shards
from reticent.interview.mixture.directions import leading_directions
from reticent.interview.mixture.histories import Histories
from reticent.interview.mixture.posterior import RATING_NOISE

FACTORS = 8
SWEEPS = 5
# The first factor is the user's generosity, which moves all items by about this many spreads.
GENEROSITY = 0.43
OFFSET_PENALTY, GENEROSITY_PENALTY, TASTE_PENALTY = 15.0, 150.0, 25.0


@dataclass(frozen=True, eq=False)
class RatingFactors:
    offsets: Floats
    loadings: Floats

    @property
    def typical(self) -> Floats:
        """The loadings of an item that nothing is known of."""
        return np.where(np.arange(self.loadings.shape[1]) == 0, GENEROSITY, 0)

    def users(self, histories: Histories) -> tuple[Floats, Floats]:
        """The mean and covariance of each user's factors."""
        loadings, size = self.loadings, self.loadings.shape[1]
        products = loadings[:, :, None] * np.c_[self.offsets, loadings][:, None]
        sums = _summed(histories.recency, products) / RATING_NOISE
        covariances = np.linalg.inv(sums[..., 1:] + np.eye(size, dtype=np.float32))
        pulls = histories.recent(histories.residuals) @ loadings / RATING_NOISE - sums[..., 0]
        return (covariances @ pulls[..., None])[..., 0], covariances


def fit_rating_factors(
    histories: Shards[Histories], n_items: int, implicit: bool, seed: int
) -> RatingFactors:
    offsets = np.zeros(n_items, np.float32)
    if implicit:
        return RatingFactors(offsets, np.zeros((n_items, 0), np.float32))
    tastes = leading_directions(histories, _residuals, (n_items, FACTORS), 2, seed)[:, 1:]
    start = np.c_[np.full(n_items, GENEROSITY), 0.12 * np.sqrt(n_items) * tastes]
    factors = RatingFactors(offsets, start.astype(np.float32))
    penalties = np.r_[OFFSET_PENALTY, GENEROSITY_PENALTY, np.full(tastes.shape[1], TASTE_PENALTY)]
    for _ in range(SWEEPS):
        grams, totals = histories.sum(_item_equations, factors)
        totals = totals + penalties * np.r_[0, factors.typical]
        solved = np.linalg.solve(grams + np.diag(penalties), totals[..., None]).astype(np.float32)
        factors = RatingFactors(solved[:, 0, 0], solved[:, 1:, 0])
    return factors


def _residuals(histories: Histories) -> Sparse:
    return histories.residuals


def _item_equations(histories: Histories, factors: RatingFactors) -> tuple[Floats, Floats]:
    means, covariances = factors.users(histories)
    means = np.c_[np.ones(len(means), np.float32), means]
    products = means[:, :, None] * means[:, None]
    products[:, 1:, 1:] += covariances
    return _summed(histories.recency.T, products), histories.recent(histories.residuals).T @ means


def _summed(matrix: Sparse, blocks: Floats) -> Floats:
    """Per row of the matrix, the weighted sum of one small matrix per column."""
    count, height, width = blocks.shape
    sums = matrix @ blocks.reshape(count, height * width)
    return np.asarray(sums).reshape(matrix.shape[0], height, width)
