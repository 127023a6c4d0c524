"""The opening: the categories and favourites that a person gives before any question.

Training decides what can be chosen, and simulated users choose from their own ratings.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.catalogue import Catalogue
from reticent.data.draws import draw_per_rating
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.schema import Schema
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.settings import Settings
from reticent.interview.taste_clusters import cluster_names, taste_clusters

MAX_OFFERED = 30
MIN_ITEMS = 3
# A category that nearly everything is in says nothing about a person.
MAX_SHARE = 0.9
# How many (categories, favourites) a user is taken to choose when a leak is measured.
USUAL_CHOICES = (3, 3)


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
    favourites = np.full((likes.n_users, count), -1)
    users = likes.users()
    order = np.lexsort([draw_per_rating(keys, likes, "favourites", seed), -likes.values, users])
    ranks = np.arange(len(likes)) - likes.indptr[users]
    named = ranks < count
    favourites[users[named], ranks[named]] = likes.items[order[named]]
    return favourites


def choose_opening(
    catalogue: Catalogue, train_set: TrainSet, sensitive: Mask, settings: Settings
) -> tuple[Catalogue, TrainSet]:
    """Decide on the opening. Where the items have no categories, taste clusters stand in."""
    raters, likes = train_set.shards.sum(_counts, train_set.scale)
    if not catalogue.categories:
        clusters = taste_clusters(train_set, settings.min_group)
        names = cluster_names(catalogue, clusters.members, likes, clusters.typical)
        catalogue = replace(catalogue, categories=names, clustered=True)
        train_set = replace(
            train_set, schema=replace(train_set.schema, categories=clusters.members)
        )
    members = train_set.schema.categories
    liked = train_set.askable * likes @ members
    worthy = worth_offering(members, train_set.askable, sensitive, likes)
    worthy &= liked >= settings.min_group
    most_liked = np.argsort(-liked, kind="stable")
    offered = most_liked[worthy[most_liked]][:MAX_OFFERED]
    # The order of rare items would tell of their few raters.
    best_known = np.argsort(-raters * (raters >= settings.min_group), kind="stable")
    searchable = best_known[train_set.askable[best_known]]
    return replace(catalogue, offered=tuple(offered.tolist()), searchable=searchable), train_set


def worth_offering(members: Sparse, askable: Mask, sensitive: Mask, likes: Floats | Ints) -> Mask:
    """The categories with a few items, not nearly all likes, and not mostly sensitive items."""
    return np.asarray(
        (askable.astype(np.float32) @ members >= MIN_ITEMS)
        & (askable * likes @ members <= MAX_SHARE * (askable @ likes))
        & (2 * (sensitive.astype(np.float32) @ members) < members.sum(axis=0))
    )


def simulate_choices(
    keys: Ints,
    ratings: Ratings,
    schema: Schema,
    catalogue: Catalogue,
    counts: tuple[int, int],
    seed: int,
    like_rates: Floats | None = None,
) -> Openings:
    """Each user picks up to so many (categories, favourites), among those on offer.

    Categories are favoured against `like_rates`, or else against these users' own likes.
    """
    likes = ratings.keep(schema.scale.liked(ratings.values))
    rates: Floats = likes.per_item().astype(float) if like_rates is None else like_rates
    offered = np.array(catalogue.offered, np.int64)
    choosable = replace(schema, categories=schema.categories[:, offered])
    picked = favoured_categories(likes, choosable, rates, counts[0])
    findable = np.zeros(schema.n_items, bool)
    findable[catalogue.searchable] = counts[1] > 0
    named = draw_favourites(keys, likes.keep(findable[likes.items]), counts[1], seed)
    return Openings(named, np.append(offered, -1)[picked])


def _counts(shard: Shard, scale: Scale) -> tuple[Ints, Ints]:
    ratings = shard.ratings
    return ratings.per_item(), ratings.keep(scale.liked(ratings.values)).per_item()
