"""What people volunteer before any question, and how simulated users choose it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.draws import draw_per_rating
from reticent.data.ratings import Ratings
from reticent.data.schema import Schema


class Openings(NamedTuple):
    """Each table has a row per user, padded with -1."""

    favourites: Ints
    categories: Ints

    @classmethod
    def empty(cls, users: int) -> "Openings":
        return cls(*np.empty((2, users, 0), np.int64))

    @classmethod
    def single(cls, favourites: Sequence[int], categories: Sequence[int]) -> "Openings":
        return cls(np.array([favourites], np.int64), np.array([categories], np.int64))

    def take(self, users: Ints | slice | int) -> "Openings":
        return Openings(self.favourites[users], self.categories[users])


def simulate_openings(
    keys: Ints,
    ratings: Ratings,
    schema: Schema,
    like_rates: Floats,
    n_favourites: int,
    n_categories: int,
    seed: int,
) -> Openings:
    """Favourites are drawn from a user's best ratings, and categories are those that they favour.

    `like_rates` says how often each item is liked in training, in any unit.
    """
    likes = ratings.keep(schema.scale.liked(ratings.values))
    return Openings(
        draw_favourites(keys, likes, n_favourites, seed),
        favoured_categories(likes, schema, like_rates, n_categories),
    )


def favoured_categories(likes: Ratings, schema: Schema, like_rates: Floats, count: int) -> Ints:
    """Per user, the categories whose share of their likes is most above the usual, by z-score."""
    usual = like_rates @ schema.categories / (like_rates.sum() or 1)
    expected = likes.per_user()[:, None] * usual
    excess = (likes.matrix() @ schema.categories).toarray() - expected
    z_scores = excess / np.sqrt(np.maximum(expected * (1 - usual), 1e-9))
    best = np.argsort(-z_scores, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(excess, best, axis=1) > 1e-6, best, -1)


def draw_favourites(keys: Ints, likes: Ratings, count: int, seed: int) -> Ints:
    favourites, users = np.full((likes.n_users, count), -1), likes.users()
    order = np.lexsort([draw_per_rating(keys, likes, "favourites", seed), -likes.values, users])
    ranks = np.arange(len(likes)) - likes.indptr[users]
    named = ranks < count
    favourites[users[named], ranks[named]] = likes.items[order[named]]
    return favourites
