"""How far the groups should differ on each item: as far as they would under shuffled labels.

Making groups exactly equal leaks too. If women's sum must equal men's, then whatever some of the
women have more of, the rest have less of. An attacker who learns from the first is then reliably
wrong about the rest, and only has to flip the guess.
"""

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.metrics.linear_models import svd_factors

SHUFFLES = 16
RANK, FACTORS_PER_BAND = 16, 8
EDIT_NOISE = 0.2
"""The share of the null variance that the edits bring by themselves, as they fall at random."""


class TargetGaps:
    """Items × contrasts: the groups' differences in the column sums of `rows`."""

    def __init__(
        self, rows: Sparse, contrasts: Floats, rng: np.random.Generator, axes: Floats | None = None
    ) -> None:
        axes = svd_factors(rows, RANK, rng) if axes is None else axes
        self.observed: Floats = rows.T @ contrasts
        self._null = _null_gaps(rows, contrasts, axes, rng)

    def at(self, strength: float) -> Floats:
        return self.observed + np.float32(strength) * (self._null - self.observed)


def _null_gaps(rows: Sparse, contrasts: Floats, axes: Floats, rng: np.random.Generator) -> Floats:
    """A draw from the posterior of the noise in the gaps, given that they are signal plus noise.

    Real differences gather in the leading factors and in popular items. So bands of factors, and
    then bands of popularity, each have their own share of noise.
    """
    raters = np.bincount(rows.indices, minlength=rows.shape[1])
    by_popularity = np.log2(raters + 1).astype(np.int64)
    by_factor = np.arange(axes.shape[1]) // FACTORS_PER_BAND
    bands = np.concatenate([by_factor, by_factor.max() + 1 + by_popularity])

    def gaps(columns: Floats) -> Floats:
        per_item = rows.T @ (columns - columns.mean(axis=0))
        along = axes.T @ per_item
        return np.vstack([along, per_item - axes @ along])

    def shuffled() -> Floats:
        return gaps(contrasts * rng.choice(np.array([-1, 1], np.float32), (len(contrasts), 1)))

    observed = gaps(contrasts)
    noise = sum(_band_squares(shuffled(), bands) for _ in range(SHUFFLES)) / SHUFFLES
    share = np.minimum(noise / _band_squares(observed, bands), 1)[bands]
    null = share * observed + np.sqrt(np.maximum(1 - share - EDIT_NOISE, 0)) * shuffled()
    along, across = np.split(null.astype(np.float32), [axes.shape[1]])
    return np.asarray(axes @ along + across)


def _band_squares(gaps: Floats, bands: Ints) -> Floats:
    return np.column_stack([np.bincount(bands, column**2) for column in gaps.T]) + 1e-12
