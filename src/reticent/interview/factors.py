"""Alternating least squares, as sums over shards of users.

Ratings are fitted as residuals from their items' means, in units of their spread. Implicit data
has no residuals, so there every user × item cell is fitted: 1 or 0, less the item's like-rate.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.linalg import outer_products, solve_ridge, triangle
from reticent.data.ratings import Ratings
from reticent.data.shards import Shards
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.item_means import ItemMeans
from reticent.progress import stage

# Bounds the model file and the bytes that a sweep moves, whatever the catalogue's size.
MAX_FREQUENT_ITEMS = 20_000
SWEEPS = 5
USER_PENALTY = 5.0
ITEM_PENALTY = 20.0
IMPLICIT_ITEM_PENALTY = 0.1


@dataclass(frozen=True, eq=False)
class Residuals:
    """A shard's ratings, with a column per frequent item and a last one for all the rest."""

    weights: Sparse
    weighted: Sparse
    user_weights: Floats
    like_rates: Floats | None
    """Each column's mean, if the data is implicit."""

    @classmethod
    def of(cls, shard: Shard, items: ItemMeans, frequent: Ints, implicit: bool) -> "Residuals":
        ratings = shard.ratings
        weights = shard.weights().astype(np.float64)
        counted = by_column(ratings, frequent, weights)
        if implicit:
            counted.data[counted.indices == len(frequent)] = 0
            return cls(counted, counted, shard.user_weights(), np.r_[items.like_rates[frequent], 0])
        residuals = (ratings.values - items.means[ratings.items]) / items.spread
        layout = counted.indices, counted.indptr
        weighted = sp.csr_array((weights * residuals, *layout), counted.shape)
        return cls(counted, weighted, shard.user_weights(), None)

    def damped(self, most: float) -> "Residuals":
        """With each user's ratings weighing less than `most` in all.

        One person's ratings are not independent, and a few people give thousands.
        """
        scales = most / (most + self.weights.sum(axis=1))

        def scaled(matrix: Sparse) -> Sparse:
            entries = matrix.data * np.repeat(scales, np.diff(matrix.indptr))
            return sp.csr_array((entries, matrix.indices, matrix.indptr), matrix.shape)

        weights = scaled(self.weights)
        weighted = scaled(self.weighted)
        return Residuals(weights, weighted, scales * self.user_weights, self.like_rates)

    def user_equations(self, factors: Floats) -> Floats:
        """Each user's Σvvᵀ and Σrv, laid out for `solve_ridge`."""
        products = outer_products(factors)
        totals = self.weighted @ factors
        if self.like_rates is None:
            return np.hstack([self.weights @ products, totals])
        shared = np.r_[products.sum(axis=0), -self.like_rates @ factors]
        equations = np.multiply.outer(self.user_weights, shared, dtype=np.float32)
        equations[:, -factors.shape[1] :] += totals
        return equations

    def item_equations(self, profiles: Floats) -> Floats:
        """Each column's Σuuᵀ and Σru, given a profile per user."""
        totals = self.weighted.T @ profiles
        if self.like_rates is None:
            return np.hstack([self.weights.T @ outer_products(profiles), totals])
        totals -= np.outer(self.like_rates, self.user_weights @ profiles)
        gram = (profiles.T * self.user_weights @ profiles)[triangle(profiles.shape[1])]
        return np.hstack([np.tile(gram, (len(totals), 1)), totals])

    def user_profiles(self, factors: Floats) -> Floats:
        if self.like_rates is None:
            origin = np.zeros(factors.shape[1])
            return solve_ridge(self.user_equations(factors), origin, USER_PENALTY)[0]
        # Every user's Σvvᵀ is a multiple of one matrix, which is diagonal on these axes.
        sizes, axes = np.linalg.eigh(factors.T @ factors)
        turned = factors @ axes
        weights = self.user_weights[:, None]
        pulls = self.weighted @ turned - weights * (self.like_rates @ turned)
        return np.asarray(pulls / (weights * sizes + USER_PENALTY) @ axes.T)


def rows_of(chosen: Ints, n_items: int) -> Ints:
    """Each item's place among the chosen, or the place after them all."""
    rows = np.full(n_items, len(chosen), np.int32)
    rows[chosen] = np.arange(len(chosen))
    return rows


def by_column(ratings: Ratings, chosen: Ints, entries: Floats) -> Sparse:
    """Users × the chosen items and then all the rest, holding one entry per rating."""
    columns = rows_of(chosen, ratings.n_items)[ratings.items]
    indptr = ratings.indptr.astype(np.int32)
    return sp.csr_array((entries, columns, indptr), (ratings.n_users, len(chosen) + 1))


def fit_factors(train_set: TrainSet, items: ItemMeans, size: int, seed: int) -> tuple[Ints, Floats]:
    """The frequent items, and a vector for each, then one more that all other items share.

    With ratings, the first factor stays near 1, so that it carries the user's bias.
    """
    frequent = items.most_rated(MAX_FREQUENT_ITEMS)
    implicit = train_set.scale.implicit
    residuals: Shards[Residuals] = train_set.shards.map(Residuals.of, items, frequent, implicit)
    prior = np.zeros(size)
    prior[0] = not implicit
    factors: Floats = np.random.default_rng(seed).normal(prior, 0.1, (len(frequent) + 1, size))
    penalty = IMPLICIT_ITEM_PENALTY if implicit else ITEM_PENALTY
    with stage("Factorising the ratings", SWEEPS) as advance:
        for _ in range(SWEEPS):
            factors = solve_ridge(residuals.sum(_sweep, factors), prior, penalty)[0]
            advance()
    return frequent, factors


def _sweep(residuals: Residuals, factors: Floats) -> Floats:
    return residuals.item_equations(residuals.user_profiles(factors))
