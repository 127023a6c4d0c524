"""Small linear models of a ratings table: biases, a truncated SVD and EASE (Steck 2019)."""

import numpy as np
import scipy.linalg
from sklearn.utils.extmath import randomized_svd

from reticent.arrays import Array, Floats, Sparse
from reticent.data.ratings import Ratings
from reticent.threads import blocks, in_order

SVD_RATINGS = 3_000_000
BIAS_PRIOR = 5
"""A bias is shrunk as if it also had this many ratings of 0."""
GRAM_BLOCK = 1024
DENSE_FROM = 0.02


def per_rating(ratings: Ratings, per_user: Array) -> Floats:
    """Each rating takes its user's number."""
    return np.repeat(per_user.astype(np.float32), ratings.per_user())


def user_sums(ratings: Ratings, entries: Array) -> Floats:
    return np.asarray(ratings.matrix(entries) @ np.ones(ratings.n_items, np.float32))


def unit_entries(ratings: Ratings) -> Floats:
    """1 / √length per rating, which gives every user's row a norm of 1."""
    return per_rating(ratings, np.maximum(ratings.per_user(), 1) ** -0.5)


def user_biases(ratings: Ratings, centred: Floats) -> Floats:
    return (user_sums(ratings, centred) / (ratings.per_user() + BIAS_PRIOR)).astype(np.float32)


def item_biases(ratings: Ratings, centred: Floats) -> Floats:
    sums = np.bincount(ratings.items, centred, ratings.n_items)
    return (sums / (ratings.per_item() + BIAS_PRIOR)).astype(np.float32)


def item_residuals(ratings: Ratings) -> Floats:
    """Each rating less its item's mean."""
    centred = ratings.values - ratings.values.mean()
    return np.asarray(centred - item_biases(ratings, centred)[ratings.items])


def residuals(ratings: Ratings) -> Floats:
    """Each rating less its item's mean and its user's bias."""
    left = item_residuals(ratings)
    return left - per_rating(ratings, user_biases(ratings, left))


def svd_factors(rows: Sparse, rank: int, rng: np.random.Generator, iterations: int = 3) -> Floats:
    """Items × rank: the leading right singular vectors, from a sample if there are many rows."""
    sample = rows[rng.random(rows.shape[0]) * rows.nnz < SVD_RATINGS]
    rank = min(rank, *sample.shape)
    state = int(rng.integers(2**31))
    vectors = randomized_svd(sample, rank, n_iter=iterations, random_state=state)[2]
    return np.ascontiguousarray(vectors.T, np.float32)


def at_cells(ratings: Ratings, user_factors: Floats, item_factors: Floats) -> Floats:
    """Per rating, its user's vector times its item's."""
    return np.asarray(
        np.einsum("ij,ij->i", user_factors[ratings.users()], item_factors[ratings.items])
    )


def ease(inputs: Sparse, penalty: float) -> Floats:
    """Items × items: ridge regression of each item on the others.

    The ridge is `penalty` × √(ratings per item).
    """
    size = inputs.shape[1]
    identity = np.eye(size, dtype=np.float32)
    ridge = np.float32(penalty * np.sqrt(max(inputs.nnz / size, 1)))
    inverse = scipy.linalg.inv(_gram(inputs) + ridge * identity)
    return np.ascontiguousarray(identity - inverse / np.diag(inverse), np.float32)


def _gram(rows: Sparse) -> Floats:
    """rowsᵀ · rows. Dense blocks are several times quicker, unless rows are nearly empty."""
    if rows.nnz < DENSE_FROM * rows.shape[0] * rows.shape[1]:
        return np.asarray((rows.T @ rows).toarray())

    def of_block(block: slice) -> Floats:
        dense = rows[block].toarray()
        return np.asarray(dense.T @ dense)

    zeros = np.zeros((rows.shape[1], rows.shape[1]), np.float32)
    return sum(in_order(of_block, blocks(rows.shape[0], GRAM_BLOCK)), zeros)
