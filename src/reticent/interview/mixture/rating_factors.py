"""Ratings as item offset + loadings · factors, by EM with standard normal user factors.

Unlike plain ALS, this knows how unsure each user's factors are, which the interview needs.
"""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Sparse
from reticent.data.shards import Shards
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.matrices import RatingMatrices
from reticent.interview.svd import truncated_svd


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
        loadings, size, noise = self.loadings, self.loadings.shape[1], self.config.rating_noise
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
    tastes = truncated_svd(matrices.map(_residuals), (n_items, config.n_rating_factors), 2, seed)[
        :, 1:
    ]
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
