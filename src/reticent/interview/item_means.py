"""What is known of each item before any question is asked."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.scale import Scale
from reticent.data.train_set import Shard, TrainSet

TINY = 1e-12
# How many ratings the overall mean and variance count for in an item's own.
PRIOR_RATINGS = 5.0
# The share of its raters' biases that is taken out of an item's mean.
DEBIAS = 0.8


@dataclass(frozen=True, eq=False)
class ItemMeans:
    """Items with too few raters share one value of each figure, so none is a person's own."""

    users: int
    user_weight: float
    """The users' total weight, which is their number unless old ratings count for less."""
    rating_weight: float
    overall: float
    spread: float
    """The standard deviation of ratings around their items' means. 1 if they don't vary."""
    like_gap: float
    """The mean of the ratings that are likes, less the mean of the rest. 0 if either is rare."""
    raters: Ints
    """Exact counts, for choosing among items. Not for a model file."""
    pooled: Mask
    means: Floats
    variances: Floats
    like_rates: Floats

    @property
    def ratings_per_user(self) -> float:
        return self.rating_weight / max(self.users, 1)

    def most_rated(self, count: int, among: Mask | bool = True) -> Ints:
        """Items that are not pooled, from the most rated down, with ties by index."""
        items = np.flatnonzero(~self.pooled & among)
        return items[np.argsort(-self.raters[items], kind="stable")[:count]]


class _Totals(NamedTuple):
    users: int
    user_weight: float
    raters: Ints
    per_item: Floats
    """Weighted sums of 1, r, r², like and like·r, with r measured from the scale's low end."""


def fit_item_means(train_set: TrainSet, min_group: int) -> ItemMeans:
    totals = train_set.shards.sum(_totals, train_set.scale)
    pooled = totals.raters < min_group
    everything = totals.per_item.sum(axis=1)
    all_weight = max(everything[0], TINY)
    overall = everything[1] / all_weight

    weight, total, squares, likes, liked_total = totals.per_item

    def shrunk(sums: Floats, prior: float) -> Floats:
        # A pool of few ratings would itself be somebody's rating.
        pool = pooled & (totals.raters[pooled].sum() >= min_group)
        sums, counts = (np.where(pooled, each[pool].sum(), each) for each in (sums, weight))
        return (sums + PRIOR_RATINGS * prior) / (counts + PRIOR_RATINGS)

    plain = shrunk(total, overall)
    scatter = np.maximum(squares - plain * (2 * total - plain * weight), 0)
    variance = scatter.sum() / all_weight
    rater_biases = train_set.shards.sum(_rater_biases, plain + train_set.scale.low)
    means = shrunk(
        total - DEBIAS * (rater_biases - weight * rater_biases.sum() / all_weight), overall
    )
    return ItemMeans(
        users=totals.users,
        user_weight=max(totals.user_weight, TINY),
        rating_weight=all_weight,
        overall=overall + train_set.scale.low,
        spread=float(np.sqrt(variance)) if variance > TINY else 1.0,
        like_gap=_gap(likes.sum(), liked_total.sum(), all_weight, total.sum(), min_group),
        raters=totals.raters,
        pooled=pooled,
        means=means + train_set.scale.low,
        variances=shrunk(scatter, variance),
        like_rates=np.minimum(likes * ~pooled / max(totals.user_weight, TINY), 1),
    )


def _gap(likes: float, liked_total: float, weight: float, total: float, min_group: int) -> float:
    if min(likes, weight - likes) < min_group:
        return 0.0
    return liked_total / likes - (total - liked_total) / (weight - likes)


def _rater_biases(shard: Shard, means: Floats) -> Floats:
    """Per item, the sum of its raters' biases: a mean from few raters is partly about them."""
    ratings = shard.ratings
    weights = shard.weights()
    users = shard.ratings.users()
    above = np.bincount(users, weights * (ratings.values - means[ratings.items]), ratings.n_users)
    biases = above / (np.bincount(users, weights, ratings.n_users) + PRIOR_RATINGS)
    return np.bincount(ratings.items, weights * biases[users], ratings.n_items).astype(np.float64)


def _totals(shard: Shard, scale: Scale) -> _Totals:
    ratings = shard.ratings
    weights = shard.weights()
    above = ratings.values.astype(np.float64) - scale.low
    liked = scale.liked(ratings.values)
    per_item = [
        np.bincount(ratings.items, weights * term, ratings.n_items)
        for term in (1.0, above, above**2, liked, liked * above)
    ]
    return _Totals(
        len(shard.keys),
        float(shard.user_weights().sum()),
        ratings.per_item(),
        np.array(per_item, np.float64),
    )
