"""Which items each list asks."""

from functools import partial

import numpy as np

from reticent.arrays import Array, Ints, Sparse
from reticent.data.cohort import Cohort, Shard
from reticent.data.scale import Scale
from reticent.interview.item_means import ItemMeans
from reticent.interview.lists.config import ListConfig
from reticent.interview.lists.regression import Examples, regress
from reticent.interview.settings import Settings
from reticent.interview.targets import Targets, first_attribute


def choose_items(
    cohort: Cohort, settings: Settings, items: ItemMeans, targets: Targets, config: ListConfig
) -> Ints:
    """The best items by the method's measure. Among equals, the most rated come first."""
    candidates = items.most_rated(cohort.n_items, cohort.askable)
    scores: Array
    if settings.method == "weight":
        candidates = candidates[: config.max_selection_items]
        span = targets.spans[first_attribute(cohort, settings.method)]
        features = partial(_scaled_ratings, items=candidates, scale=cohort.scale)
        examples = cohort.shards.map(Examples.of, features, targets, span)
        centre = items.raters[candidates] / items.users
        penalty = config.selection_penalty * items.users
        weights = regress(examples, centre, targets.base[span], False, penalty, config.max_passes)
        scores = np.linalg.norm(weights[:-1], axis=1)
    else:
        measures: dict[str, Array] = {
            "mean": items.means,
            "variance": items.variances,
            "popular": items.raters,
        }
        scores = measures[settings.method][candidates]
    return candidates[np.argsort(-scores, kind="stable")[: settings.length]]


def _scaled_ratings(shard: Shard, items: Ints, scale: Scale) -> Sparse:
    """Ratings from 0.2 to 1, as five stars would be, with 0 for an item that was not rated."""
    shortfalls = (scale.high - shard.ratings.values.astype(float)) / (scale.high - scale.low or 1)
    return shard.ratings.matrix(1 - 0.8 * shortfalls)[:, items]
