"""Bring the groups' mean ratings of each item together, by changing values or by removals."""

from dataclasses import replace

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.metrics.linear_models import (
    at_cells,
    item_biases,
    item_residuals,
    per_rating,
    unit_entries,
    user_biases,
    user_sums,
)
from reticent.release.groups import Contrasts
from reticent.release.target_gaps import TargetGaps

STEPS = 2
"""The second makes up for what the ends of the scale held back."""
MAX_SHIFT = 0.3


class MeanMatching:
    """Where values may not change, a group that likes an item more loses its higher ratings."""

    def __init__(self, ratings: Ratings, contrasts: Contrasts, rng: np.random.Generator) -> None:
        self._ratings, self._contrasts = ratings, contrasts
        self._residuals = item_residuals(ratings)
        self._residuals /= self._residuals.std() or 1
        rows = ratings.matrix(unit_entries(ratings) * self._residuals)
        self._target = TargetGaps(rows, contrasts.known, rng)

    def shifts(self, kept: Mask, strength: float) -> Floats:
        """Per rating, the change in its probability of removal that brings the means closer."""
        ratings, known, left = self._ratings, self._contrasts.known, self._residuals
        entries = kept * per_rating(ratings, np.maximum(user_sums(ratings, kept), 1) ** -0.5)
        gaps = ratings.matrix(entries * left).T @ known - self._target.at(strength)
        steps = gaps / (ratings.matrix(entries * left**2).T @ known**2 + 1e-9)
        return left * at_cells(ratings, self._contrasts.imputed, steps.clip(-MAX_SHIFT, MAX_SHIFT))


def match_values(
    source: Ratings,
    kept: Mask,
    scale: Scale,
    contrasts: Contrasts,
    strength: float,
    rng: np.random.Generator,
) -> Ratings:
    """The kept ratings, with each group's shifted on each item and rounded onto the scale."""
    ratings, known = source.keep(kept), contrasts.known
    entries, left = unit_entries(ratings), item_residuals(ratings)
    curvature = ratings.matrix(entries).T @ known**2 + 1e-9
    reach = (scale.high - scale.low) / 4

    def excess(weights: Floats, target: TargetGaps) -> Floats:
        gaps = ratings.matrix(entries * weights).T @ known - target.at(strength)
        return np.clip(at_cells(ratings, contrasts.imputed, gaps / curvature), -reach, reach)

    deviations = np.abs(left) - np.abs(left).mean()
    deviations -= item_biases(ratings, deviations)[ratings.items]
    narrowing = excess(deviations, TargetGaps(ratings.matrix(entries * deviations), known, rng))
    values = ratings.values + _drift(source, kept, ratings) - np.sign(left) * narrowing
    values = np.clip(values, scale.low, scale.high)
    target = TargetGaps(ratings.matrix(entries * left), known, rng)
    for _ in range(STEPS):
        values -= excess(left + values - ratings.values, target)
        values = np.clip(values, scale.low, scale.high)
    return replace(ratings, values=_round_at_random(values, np.unique(source.values), rng))


def _drift(source: Ratings, kept: Mask, ratings: Ratings) -> Floats:
    """What would give each user, and then each item, the mean that it had before the removals."""
    before = item_residuals(source)
    after = before[kept]
    drift = per_rating(ratings, user_biases(source, before) - user_biases(ratings, after))
    by_item = item_biases(source, before) - item_biases(ratings, after + drift)
    return np.asarray(drift + by_item[ratings.items])


def _round_at_random(values: Floats, levels: Floats, rng: np.random.Generator) -> Floats:
    """Round up or down to a value that occurs, with the odds that keep the mean.

    Any other value would show which way the rating was pushed, and so the user's group.
    """
    positions = np.interp(values, levels, np.arange(len(levels))) + rng.random(len(values))
    return np.asarray(levels[np.minimum(positions, len(levels) - 1).astype(np.int64)])
