"""Which items each list asks."""

import numpy as np

from reticent.arrays import Array, Ints
from reticent.data.cohort import Cohort, Shard
from reticent.data.scale import Scale
from reticent.interview.item_means import ItemMeans
from reticent.interview.lists.regression import Examples, regress
from reticent.interview.method import Plan
from reticent.interview.targets import Targets, first_attribute

MOST_WEIGHED_ITEMS = 4_000
# As a share of the users. Without a strong penalty, the largest weights go to the rarest items.
WEIGHT_PENALTY = 0.1


def choose_items(cohort: Cohort, plan: Plan, items: ItemMeans, targets: Targets) -> Ints:
    """The best items by the method's measure. Among equals, the most rated come first."""
    candidates = items.most_rated(cohort.n_items, plan.askable)
    merits: Array
    if plan.method == "weight":
        candidates = candidates[:MOST_WEIGHED_ITEMS]
        span = targets.spans[first_attribute(cohort, plan.method)]
        examples = cohort.shards.map(_rating_examples, candidates, cohort.scale, targets, span)
        centre = items.raters[candidates] / items.users
        penalty = WEIGHT_PENALTY * items.users
        weights = regress(examples, centre, targets.base[span], False, penalty)
        merits = np.linalg.norm(weights[:-1], axis=1)
    else:
        measures: dict[str, Array] = {
            "mean": items.means,
            "variance": items.variances,
            "popular": items.raters,
        }
        merits = measures[plan.method][candidates]
    return candidates[np.argsort(-merits, kind="stable")[: plan.questions * plan.per_screen]]


def _rating_examples(
    shard: Shard, candidates: Ints, scale: Scale, targets: Targets, span: slice
) -> Examples:
    """Ratings from 0.2 to 1, as five stars would be, with 0 for an item that was not rated."""
    shortfalls = (scale.high - shard.ratings.values.astype(float)) / (scale.high - scale.low or 1)
    counts, values = targets.counted(targets.rows(shard))
    features = shard.ratings.matrix(1 - 0.8 * shortfalls)[:, candidates]
    return Examples(features, counts[:, span.start] > 0, values[:, span].copy())
