"""What is known of each item before any question is asked."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.cohort import Cohort, Shard
from reticent.data.scale import Scale

TINY = 1e-12
# How many ratings the overall mean and variance count for in an item's own.
PRIOR_RATINGS = 5.0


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
    raters: Ints
    """Exact counts, for choosing among items. Not for a model file."""
    pooled: Mask
    means: Floats
    variances: Floats
    like_rates: Floats

    def most_rated(self, count: int, among: Mask | bool = True) -> Ints:
        """Items that are not pooled, from the most rated down, with ties by index."""
        items = np.flatnonzero(~self.pooled & among)
        return items[np.argsort(-self.raters[items], kind="stable")[:count]]


class _Totals(NamedTuple):
    users: int
    user_weight: float
    raters: Ints
    per_item: Floats
    """Weighted sums of 1, the rating above the scale's low end, its square, and likes."""


def fit_item_means(cohort: Cohort, min_group: int) -> ItemMeans:
    totals = cohort.shards.sum(_totals, cohort.scale)
    pooled = totals.raters < min_group
    everything = totals.per_item.sum(axis=1)
    all_weight = max(everything[0], TINY)
    overall = everything[1] / all_weight

    weight, total, squares, likes = totals.per_item.copy()
    likes[pooled] = 0
    # A pool of few ratings would itself be somebody's rating.
    shared = totals.per_item[:3, pooled].sum(axis=1) * (totals.raters[pooled].sum() >= min_group)
    weight[pooled], total[pooled], squares[pooled] = shared
    means = (total + PRIOR_RATINGS * overall) / (weight + PRIOR_RATINGS)

    explained = means @ (2 * totals.per_item[1] - means * totals.per_item[0])
    variance = max(everything[2] - explained, 0) / all_weight
    scatter = np.maximum(squares - means * (2 * total - means * weight), 0)
    return ItemMeans(
        users=totals.users,
        user_weight=max(totals.user_weight, TINY),
        rating_weight=all_weight,
        overall=overall + cohort.scale.low,
        spread=float(np.sqrt(variance)) if variance > TINY else 1.0,
        raters=totals.raters,
        pooled=pooled,
        means=means + cohort.scale.low,
        variances=(scatter + PRIOR_RATINGS * variance) / (weight + PRIOR_RATINGS),
        like_rates=np.minimum(likes / max(totals.user_weight, TINY), 1),
    )


def user_weights(shard: Shard) -> Floats:
    """The mean weight of each user's ratings."""
    if shard.recency is None:
        return np.ones(len(shard.keys))
    totals = np.bincount(shard.ratings.users(), shard.weights(), len(shard.keys))
    return totals / np.maximum(shard.ratings.per_user(), 1)


def _totals(shard: Shard, scale: Scale) -> _Totals:
    ratings, weights = shard.ratings, shard.weights()
    above = ratings.values.astype(np.float64) - scale.low
    per_item = [
        np.bincount(ratings.items, weights * term, ratings.n_items)
        for term in (1.0, above, above**2, scale.liked(ratings.values))
    ]
    return _Totals(
        len(shard.keys),
        float(user_weights(shard).sum()),
        ratings.per_item(),
        np.array(per_item, np.float64),
    )
