"""Leave ratings out until no group rates an item more often than chance would have it.

Rating (u, j) goes with probability 1 − exp(−ease × price), where the ease is high for ratings that
a recommender would not miss, and each class has a price for each item. Newton steps move the prices
until the classes agree, and tilts shift the removals within a class to even out what else differs.
Each rating draws its lot once, so a later round can take back a removal that is no longer needed.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.defences.release.chance import Balance
from reticent.defences.release.groups import Classes, Groups
from reticent.defences.release.histories import (
    at_cells,
    directions,
    spread_over,
    summed_per_user,
    surprises,
    unit_entries,
)
from reticent.defences.release.opinions import OpinionsByRemoval
from reticent.defences.release.spread import Spread
from reticent.defences.release.worth import Worth
from reticent.progress import stage

TASTES = 48
ROUNDS, ROUNDS_THAT_WEIGH, NEWTON_STEPS = 8, 6, 2
EXPECTED_POWER, SURPRISE_WEIGHT = 4, 1.0
WORTH_WEIGHT, WORTH_OFFSET, LEAST_EASE = 7, 3, 0.002
TILT_GAIN, TILT_FLOOR = 8, 0.15
SLACK, DEAR, MOST_PRICE = 1.0, 20, 2000
"""As a price passes DEAR, a gap of up to SLACK standard errors is no longer worth closing."""
LEAST_RATE = 0.25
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
        opinions_too: bool,
    ) -> None:
        """With `opinions_too`, removals also even out the groups' mean ratings."""
        rows = ratings.matrix(unit_entries(ratings))
        axes = directions(rows, TASTES, rng)
        tastes = rows @ axes
        self._ratings = ratings
        self._classes = [Classes.of(attribute, tastes) for attribute in attributes]
        self.groups = Groups.of(self._classes)
        self._balances = [
            Balance.along(axes, ratings, 1.0, classes.contrasts, rng) for classes in self._classes
        ]
        self._least_rate = LEAST_RATE * rows.mean(axis=0)[:, None]
        self._slack = SLACK * np.sqrt((rows**2).sum(axis=0))[:, None] / ratings.n_users
        self._assumed = np.hstack([classes.assumed for classes in self._classes])
        self._tilters: list[Spread | OpinionsByRemoval] = [Spread(ratings, self.groups, axes)]
        if opinions_too:
            self._tilters.append(OpinionsByRemoval(ratings, self.groups, rng))
        self._worth = Worth(ratings, scale, rng)
        self._lots = rng.standard_exponential(len(ratings), np.float32)

        # The absence of an item that nearly all such users rated would be a signature, and a
        # rating that its item's and its user's means already predict teaches least.
        expected = np.clip(at_cells(ratings, tastes, axes) / rows.data, 0, 0.9)
        surprise = np.minimum(np.abs(surprises(ratings)), 3)
        self._ease = (1 - expected) ** EXPECTED_POWER * np.exp(-SURPRISE_WEIGHT * surprise)

    def kept(self, strength: float) -> Mask:
        """Strength 0 leaves the groups as they are, and 1 as far apart as chance would."""
        prices = [np.zeros_like(balance.original) for balance in self._balances]
        kept = np.ones(len(self._ratings), bool)
        worth, tilts = np.zeros((2, len(kept)), np.float32)
        with stage("Evening out the groups", ROUNDS) as advance:
            for turn in range(ROUNDS):
                if turn < ROUNDS_THAT_WEIGH:
                    worth += (self._worth.given(kept) - worth) / (turn + 1)
                    ease = self._ease * (LEAST_EASE + expit(-WORTH_WEIGHT * worth - WORTH_OFFSET))
                    ease /= ease.mean()
                if turn:
                    for tilter in self._tilters:
                        tilts += tilter.tilts(kept, strength)
                # A tilt scales the hazard, and adds to it so as to reach items with no price.
                slopes = ease * np.exp(np.clip(TILT_GAIN * tilts, -6, 6))
                floors = ease * TILT_FLOOR * tilts
                for which in [*range(len(prices))] * NEWTON_STEPS:
                    hazards = slopes * self._per_rating(prices) + floors
                    prices[which] = self._repriced(which, prices[which], hazards, slopes, strength)
                kept = slopes * self._per_rating(prices) + floors <= self._lots
                advance()
        return kept

    def _per_rating(self, prices: Sequence[Floats]) -> Floats:
        return at_cells(self._ratings, self._assumed, np.hstack(prices))

    def _repriced(
        self, which: int, prices: Floats, hazards: Floats, slopes: Floats, strength: float
    ) -> Floats:
        """One Newton step for one attribute: each class comes down to the lowest class's rate."""
        ratings, members = self._ratings, self._classes[which].members
        stays = np.exp(-np.maximum(hazards, 0))
        goes = 1 - stays
        # A kept rating weighs 1 / √length, and users who lose every rating leave the comparison.
        entries = stays / np.sqrt(spread_over(ratings, summed_per_user(ratings, stays)) + goes)
        sizes = (1 - np.exp(summed_per_user(ratings, np.log(goes + 1e-9)))) @ members + 1e-9
        rates = (ratings.matrix(entries).T @ members - self._balances[which].aim(strength)) / sizes
        falls = ratings.matrix(entries * slopes).T @ members / sizes + 1e-12
        level = np.maximum((rates + prices * falls).min(axis=1, keepdims=True), self._least_rate)
        slack = self._slack * np.sqrt(len(sizes)) / (prices + DEAR)
        steps = (rates - level - slack * prices) / (falls + slack * DEAR / (prices + DEAR))
        highest = np.minimum(10 * prices + 5, MOST_PRICE)
        return np.asarray(np.clip(prices + steps, prices / 4, highest), np.float32)
