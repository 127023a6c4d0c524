"""Leave ratings out until no group rates an item more often than it would under shuffled labels.

A rating goes with probability 1 − exp(−hazard), where hazard = propensity × multiplier. The
propensity is high for ratings that a recommender would not miss. Each class has a Lagrange
multiplier for each item, which Newton steps move until the classes agree. Shifts then move the
removals within a class, to even out what else differs. Each rating draws its random threshold
once, so a later round can take back a removal that is no longer needed.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.metrics.importance import Importance
from reticent.metrics.linear_models import (
    at_cells,
    per_rating,
    svd_factors,
    unit_entries,
    user_sums,
)
from reticent.progress import stage
from reticent.release.covariance import CovarianceMatching
from reticent.release.groups import Contrasts, Indicators
from reticent.release.target_gaps import TargetGaps
from reticent.release.values import MeanMatching

RANK = 48
ROUNDS, IMPORTANCE_ROUNDS, NEWTON_STEPS = 8, 6, 2
EXPECTED_POWER = 4
IMPORTANCE_WEIGHT, IMPORTANCE_OFFSET, MIN_PROPENSITY = 7, 3, 0.002
SHIFT_GAIN, SHIFT_FLOOR = 8, 0.15
SOFT_MULTIPLIER, MAX_MULTIPLIER = 20, 2000
"""As a multiplier passes the soft limit, a gap of up to one standard error is left open."""
MIN_RATE = 0.25
"""A class that never rates an item can't take it below this share of its rate for the rest."""


class Parity:
    """Prepared once, to be solved at any number of strengths."""

    def __init__(
        self,
        ratings: Ratings,
        scale: Scale,
        attributes: Sequence[Attribute],
        rng: np.random.Generator,
        *,
        match_means: bool,
    ) -> None:
        """With `match_means`, removals also even out the groups' mean ratings."""
        rows = ratings.matrix(unit_entries(ratings))
        axes = svd_factors(rows, RANK, rng)
        user_factors = rows @ axes
        self._ratings = ratings
        self._classes = [Indicators(attribute, user_factors) for attribute in attributes]
        self.contrasts = Contrasts(self._classes)
        self._targets = [TargetGaps(rows, each.centred, rng, axes) for each in self._classes]
        self._min_rates = MIN_RATE * rows.mean(axis=0)[:, None]
        self._standard_errors = np.sqrt((rows**2).sum(axis=0))[:, None] / ratings.n_users
        self._imputed = np.hstack([each.imputed for each in self._classes])
        self._shifts = [CovarianceMatching(ratings, self.contrasts, axes).shifts]
        if match_means:
            self._shifts.append(MeanMatching(ratings, self.contrasts, rng).shifts)
        self._importance = Importance(ratings, scale, rng)
        self._thresholds = rng.standard_exponential(len(ratings), np.float32)

        # The absence of an item that nearly all such users rated would be a signature.
        expected = np.clip(at_cells(ratings, user_factors, axes) / rows.data, 0, 0.9)
        self._propensity = (1 - expected) ** EXPECTED_POWER

    def kept(self, strength: float) -> Mask:
        """Strength 0 leaves the groups as they are, and 1 as far apart as shuffled labels would."""
        multipliers = [np.zeros_like(target.observed) for target in self._targets]
        kept = np.ones(len(self._ratings), bool)
        importance, shifts = np.zeros((2, len(kept)), np.float32)
        with stage("Evening out the groups", ROUNDS) as advance:
            for turn in range(ROUNDS):
                if turn < IMPORTANCE_ROUNDS:
                    latest = self._importance.given(self._ratings, kept)
                    importance += (latest - importance) / (turn + 1)
                    needless = expit(-IMPORTANCE_WEIGHT * importance - IMPORTANCE_OFFSET)
                    propensity = self._propensity * (MIN_PROPENSITY + needless)
                    propensity /= propensity.mean()
                for shifts_given in self._shifts if turn else ():
                    shifts += shifts_given(kept, strength)
                # A shift scales the hazard, and adds to it so as to reach items with no multiplier.
                slopes = propensity * np.exp(np.clip(SHIFT_GAIN * shifts, -6, 6))
                floors = propensity * SHIFT_FLOOR * shifts
                for which in [*range(len(multipliers))] * NEWTON_STEPS:
                    hazards = slopes * self._per_rating(multipliers) + floors
                    multipliers[which] = self._newton_step(
                        which, multipliers[which], hazards, slopes, strength
                    )
                kept = slopes * self._per_rating(multipliers) + floors <= self._thresholds
                advance()
        return kept

    def _per_rating(self, multipliers: Sequence[Floats]) -> Floats:
        return at_cells(self._ratings, self._imputed, np.hstack(multipliers))

    def _newton_step(
        self, which: int, multipliers: Floats, hazards: Floats, slopes: Floats, strength: float
    ) -> Floats:
        """For one attribute: each class comes down to the lowest class's rate of each item."""
        ratings, one_hot = self._ratings, self._classes[which].one_hot
        stays = np.exp(-np.maximum(hazards, 0))
        goes = 1 - stays
        # A kept rating weighs 1 / √length, and users who lose every rating leave the comparison.
        entries = stays / np.sqrt(per_rating(ratings, user_sums(ratings, stays)) + goes)
        sizes = (1 - np.exp(user_sums(ratings, np.log(goes + 1e-9)))) @ one_hot + 1e-9
        rates = (ratings.matrix(entries).T @ one_hot - self._targets[which].at(strength)) / sizes
        falls = ratings.matrix(entries * slopes).T @ one_hot / sizes + 1e-12
        unedited = rates + multipliers * falls
        level = np.maximum(unedited.min(axis=1, keepdims=True), self._min_rates)
        soft = multipliers + SOFT_MULTIPLIER
        slack = self._standard_errors * np.sqrt(len(sizes)) / soft
        steps = (rates - level - slack * multipliers) / (falls + slack * SOFT_MULTIPLIER / soft)
        highest = np.minimum(10 * multipliers + 5, MAX_MULTIPLIER)
        return np.asarray(np.clip(multipliers + steps, multipliers / 4, highest), np.float32)
