"""Leave ratings out until no group rates an item more often than chance would have it.

Rating (u, j) goes with probability 1 − exp(−ease·max(0, z_u·λ_j + s_uj)), where z_u is the user's
group. The price λ_j of each item moves by Newton steps until the item's groups agree, s evens out
the spread of tastes, and the ease is high for ratings that a recommender would not miss. Each
rating draws its lot once, so a later round can take back a removal that is no longer needed.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.defences.release.chance import Balance
from reticent.defences.release.groups import Groups
from reticent.defences.release.histories import (
    at_cells,
    directions,
    opinions,
    spread_over,
    summed_per_user,
    surprises,
    unit_entries,
)
from reticent.defences.release.spread import Spread
from reticent.defences.release.worth import Worth
from reticent.progress import stage

TASTES = 48
ROUNDS, ROUNDS_THAT_WEIGH, NEWTON_STEPS = 8, 6, 2
EXPECTED_POWER, SURPRISE_WEIGHT = 4, 1.0
WORTH_WEIGHT, WORTH_OFFSET, LEAST_EASE = 5, 3, 0.004
IDLE_CURVATURE = 0.1
"""How much a rating that is under no pressure yet counts towards the length of a step."""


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
        self.groups = Groups.of(attributes, tastes)
        self._ratings = ratings
        self._balances = [Balance.along(axes, ratings, 1.0, self.groups.known, rng)]
        if opinions_too:
            leaning = opinions(ratings)
            leaning /= leaning.std() or 1
            self._balances.append(Balance.of(ratings, leaning, self.groups.known, rng))
        self._spread = Spread(ratings, self.groups, axes)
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
        worth, spreading = np.zeros((2, len(kept)), np.float32)
        with stage("Evening out the groups", ROUNDS) as advance:
            for turn in range(ROUNDS):
                if turn < ROUNDS_THAT_WEIGH:
                    worth += (self._worth.given(kept) - worth) / (turn + 1)
                    ease = self._ease * (LEAST_EASE + expit(-WORTH_WEIGHT * worth - WORTH_OFFSET))
                    ease /= ease.mean()
                if turn:
                    spreading += self._spread.pressure(kept, strength)
                for _ in range(NEWTON_STEPS):
                    self._reprice(prices, self._pressure(prices, spreading), ease, strength)
                kept = ease * self._pressure(prices, spreading) <= self._lots
                advance()
        return kept

    def _pressure(self, prices: Sequence[Floats], spreading: Floats) -> Floats:
        pressure = spreading.copy()
        for balance, price in zip(self._balances, prices, strict=True):
            pressure += balance.weights * at_cells(self._ratings, self.groups.assumed, price)
        return pressure

    def _reprice(
        self, prices: Sequence[Floats], pressure: Floats, ease: Floats, strength: float
    ) -> None:
        """One Newton step per item, on the differences that the present prices would leave."""
        ratings, known = self._ratings, self.groups.known
        stays = np.exp(-ease * np.maximum(pressure, 0))
        goes = 1 - stays
        # A kept rating weighs 1 / √length, and users who lose every rating leave the comparison.
        entries = stays / np.sqrt(spread_over(ratings, summed_per_user(ratings, stays)) + goes)
        present = 1 - np.exp(summed_per_user(ratings, np.log(goes + 1e-9)))
        known = known - present @ known / (present.sum() + 1e-9)
        slopes = entries * ease * np.where(pressure > 0, np.float32(1), np.float32(IDLE_CURVATURE))
        for balance, price in zip(self._balances, prices, strict=True):
            gaps = ratings.matrix(entries * balance.weights).T @ known - balance.aim(strength)
            curvature = ratings.matrix(slopes * balance.weights**2).T @ known**2
            reach = 0.5 + np.abs(price)
            price += np.clip(gaps / (curvature + 1e-9), -reach, reach)
