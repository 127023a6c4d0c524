"""Histories as an attacker's model sees them: rows of unit length, and their main directions."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from reticent.arrays import Array, Floats, Mask, Sparse
from reticent.data.ratings import Ratings
from reticent.kernels.thinning import cell_products

RATINGS_FOR_DIRECTIONS = 3_000_000
SURE_AFTER = 5


def spread_over(ratings: Ratings, per_user: Array) -> Floats:
    """Each rating takes its user's number."""
    return np.repeat(per_user.astype(np.float32), ratings.per_user())


def summed_per_user(ratings: Ratings, per_rating: Floats) -> Floats:
    return np.asarray(ratings.matrix(per_rating) @ np.ones(ratings.n_items, np.float32))


def at_cells(ratings: Ratings, of_users: Floats, of_items: Floats) -> Floats:
    """Per rating, its user's vector times its item's."""
    vectors = (np.ascontiguousarray(side, np.float32) for side in (of_users, of_items))
    return cell_products(ratings.indptr, ratings.items, *vectors)


def unit_entries(ratings: Ratings) -> Floats:
    return spread_over(ratings, np.maximum(ratings.per_user(), 1) ** -0.5)


def kept_lengths(ratings: Ratings, kept: Mask) -> Floats:
    """How many ratings each user keeps, or 1 if none."""
    return np.maximum(summed_per_user(ratings, kept.astype(np.float32)), 1)


def directions(rows: Sparse, count: int, rng: np.random.Generator) -> Floats:
    """Items × directions: the leading right singular vectors, from a sample if there are many."""
    sample = rows[rng.random(rows.shape[0]) * rows.nnz < RATINGS_FOR_DIRECTIONS]
    vectors = randomized_svd(
        sample, min(count, *sample.shape), n_iter=3, random_state=int(rng.integers(2**31))
    )[2]
    return np.ascontiguousarray(vectors.T, np.float32)


def user_means(ratings: Ratings, centred: Floats) -> Floats:
    """Means shrunk towards 0, as a few ratings say little."""
    return (summed_per_user(ratings, centred) / (ratings.per_user() + SURE_AFTER)).astype("f")


def item_means(ratings: Ratings, centred: Floats) -> Floats:
    sums = np.bincount(ratings.items, centred, ratings.n_items)
    return (sums / (ratings.per_item() + SURE_AFTER)).astype("f")


def opinions(ratings: Ratings) -> Floats:
    """How far each rating lies from its item's mean."""
    centred = ratings.values - ratings.values.mean()
    return np.asarray(centred - item_means(ratings, centred)[ratings.items])


def surprises(ratings: Ratings) -> Floats:
    """What neither the item's mean nor the user's habit explains, in standard deviations."""
    left = opinions(ratings)
    left -= spread_over(ratings, user_means(ratings, left))
    return np.asarray(left / (left.std() or 1))
