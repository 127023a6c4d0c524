"""Whether, of the people told "70%", about 70% are."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from reticent.arrays import Floats, Mask
from reticent.metrics.estimate import Estimate, proportion

BINS = 10
MIN_CASES = 20
COVERAGES = (0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class CalibrationBin:
    """Of `cases` statements made with about this confidence, the share that were true."""

    stated: float
    observed: Estimate
    cases: int


def class_calibration(truth: Floats, probabilities: Floats) -> tuple[CalibrationBin, ...]:
    """Bins of stated probability. Of two classes only the first counts: the other mirrors it."""
    known = ~np.isnan(truth)
    classes = np.arange(probabilities.shape[1] if probabilities.shape[1] > 2 else 1)
    stated = probabilities[known][:, classes]
    true = truth[known, None] == classes
    bins = np.minimum(stated * BINS, BINS - 1).astype(int)
    filled = [bins == index for index in range(BINS) if np.sum(bins == index) >= MIN_CASES]
    return tuple(_bin(stated[inside].mean(), true[inside]) for inside in filled)


def number_calibration(truth: Floats, means: Floats, stds: Floats) -> tuple[CalibrationBin, ...]:
    """How often the truth lies in the central range that a normal law gives each coverage."""
    known = ~np.isnan(truth)
    if known.sum() < MIN_CASES:
        return ()
    error = np.abs(truth - means)[known]
    spread = stds[known]
    return tuple(_bin(share, error <= ndtri(0.5 + share / 2) * spread) for share in COVERAGES)


def _bin(stated: float, true: Mask) -> CalibrationBin:
    return CalibrationBin(float(stated), proportion(true), len(true))
