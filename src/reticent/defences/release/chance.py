"""How far groups would differ on each item if the labels meant nothing.

Making groups exactly equal leaks too. If women's sum must equal men's, then whatever a part of the
women have more of, the rest have less of, and an attacker who learns from the part is reliably
wrong about the rest. So the aim is a difference of the size that chance leaves.
"""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.ratings import Ratings
from reticent.defences.release.histories import directions, unit_entries

SHUFFLES = 16
OWN_DIRECTIONS, DIRECTIONS_PER_BAND = 16, 8
EDIT_NOISE = 0.2
"""The share of chance's variance that the edits bring by themselves, as they fall at random."""


@dataclass(frozen=True, eq=False)
class Balance:
    """The groups' differences in the sum, over each item, of one weight per rating."""

    original: Floats
    """Items × contrasts."""
    chance: Floats

    @classmethod
    def along(
        cls,
        axes: Floats,
        ratings: Ratings,
        weights: Floats | float,
        known: Floats,
        rng: np.random.Generator,
    ) -> "Balance":
        rows = ratings.matrix(unit_entries(ratings) * weights)
        return cls(rows.T @ known, _by_chance(rows, known, axes, rng))

    @classmethod
    def of(
        cls, ratings: Ratings, weights: Floats, known: Floats, rng: np.random.Generator
    ) -> "Balance":
        axes = directions(ratings.matrix(unit_entries(ratings) * weights), OWN_DIRECTIONS, rng)
        return cls.along(axes, ratings, weights, known, rng)

    def aim(self, strength: float) -> Floats:
        return self.original + np.float32(strength) * (self.chance - self.original)


def _by_chance(rows: Sparse, known: Floats, axes: Floats, rng: np.random.Generator) -> Floats:
    """A draw from the posterior of the noise in rowsᵀ·known, given that it is signal plus noise.

    Real differences gather in the main directions of taste and in popular items. So bands of
    directions, and then bands of popularity, each have their own share of noise.
    """
    raters = np.bincount(rows.indices, minlength=rows.shape[1])
    by_popularity = np.log2(raters + 1).astype(np.int64)
    by_direction = np.arange(axes.shape[1]) // DIRECTIONS_PER_BAND
    bands = np.concatenate([by_direction, by_direction.max() + 1 + by_popularity])

    def differences(contrasts: Floats) -> Floats:
        per_item = rows.T @ (contrasts - contrasts.mean(axis=0))
        along = axes.T @ per_item
        return np.vstack([along, per_item - axes @ along])

    def shuffled() -> Floats:
        return differences(known * rng.choice(np.array([-1, 1], np.float32), (len(known), 1)))

    observed = differences(known)
    noise = sum(_energy(shuffled(), bands) for _ in range(SHUFFLES)) / SHUFFLES
    share = np.minimum(noise / _energy(observed, bands), 1)[bands]
    aim = share * observed + np.sqrt(np.maximum(1 - share - EDIT_NOISE, 0)) * shuffled()
    along, across = np.split(aim.astype(np.float32), [axes.shape[1]])
    return np.asarray(axes @ along + across)


def _energy(differences: Floats, bands: Ints) -> Floats:
    return np.column_stack([np.bincount(bands, column**2) for column in differences.T]) + 1e-12
