"""No group should like an item more than chance would have it. Nudges or removals see to that."""

from dataclasses import replace

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.defences.release.chance import Balance
from reticent.defences.release.groups import Groups
from reticent.defences.release.histories import (
    at_cells,
    item_means,
    kept_lengths,
    opinions,
    spread_over,
    unit_entries,
    user_means,
)

STEPS = 2
"""The second makes up for what the ends of the scale held back."""
MOST_TILT = 0.3


class OpinionsByRemoval:
    """Where values may not change, a group that likes an item more loses its higher ratings."""

    def __init__(self, ratings: Ratings, groups: Groups, rng: np.random.Generator) -> None:
        self._ratings, self._groups = ratings, groups
        self._leaning = opinions(ratings)
        self._leaning /= self._leaning.std() or 1
        self._balance = Balance.of(ratings, self._leaning, groups.known, rng)

    def tilts(self, kept: Mask, strength: float) -> Floats:
        """Per rating, the change in its chance of removal that brings the means closer."""
        ratings, known, leaning = self._ratings, self._groups.known, self._leaning
        entries = kept * spread_over(ratings, kept_lengths(ratings, kept) ** -0.5)
        gaps = ratings.matrix(entries * leaning).T @ known - self._balance.aim(strength)
        steps = gaps / (ratings.matrix(entries * leaning**2).T @ known**2 + 1e-9)
        return leaning * at_cells(ratings, self._groups.assumed, steps.clip(-MOST_TILT, MOST_TILT))


def even_opinions(
    source: Ratings,
    kept: Mask,
    scale: Scale,
    groups: Groups,
    strength: float,
    rng: np.random.Generator,
) -> Ratings:
    """The kept ratings, with each group's shifted on each item and rounded onto the scale."""
    ratings = source.keep(kept)
    entries, leaning = unit_entries(ratings), opinions(ratings)
    curvature = ratings.matrix(entries).T @ groups.known**2 + 1e-9
    reach = (scale.high - scale.low) / 4

    def excess(weights: Floats, balance: Balance) -> Floats:
        gaps = ratings.matrix(entries * weights).T @ groups.known - balance.aim(strength)
        return np.clip(at_cells(ratings, groups.assumed, gaps / curvature), -reach, reach)

    distance = np.abs(leaning) - np.abs(leaning).mean()
    distance -= item_means(ratings, distance)[ratings.items]
    narrowing = excess(distance, Balance.of(ratings, distance, groups.known, rng))
    values = ratings.values + _drift(source, kept, ratings) - np.sign(leaning) * narrowing
    values = np.clip(values, scale.low, scale.high)
    balance = Balance.of(ratings, leaning, groups.known, rng)
    for _ in range(STEPS):
        values -= excess(leaning + values - ratings.values, balance)
        values = np.clip(values, scale.low, scale.high)
    return replace(ratings, values=_onto_levels(values, np.unique(source.values), rng))


def _drift(source: Ratings, kept: Mask, ratings: Ratings) -> Floats:
    """What would give each user, and then each item, the mean that it had before the removals."""
    before = opinions(source)
    left = before[kept]
    drift = (user_means(source, before) - user_means(ratings, left))[ratings.users()]
    return np.asarray(
        drift + (item_means(source, before) - item_means(ratings, left + drift))[ratings.items]
    )


def _onto_levels(values: Floats, levels: Floats, rng: np.random.Generator) -> Floats:
    """Round up or down to a value that occurs, with the odds that keep the mean.

    Any other value would show which way the rating was pushed, and so the user's group.
    """
    places = np.interp(values, levels, np.arange(len(levels))) + rng.random(len(values))
    return np.asarray(levels[np.minimum(places, len(levels) - 1).astype(np.int64)])
