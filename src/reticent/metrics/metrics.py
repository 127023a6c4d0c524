"""The accuracy of ratings, rankings and attribute guesses, and the calibration of guesses."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import ndtri

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.metrics.estimate import Bootstrap, Estimate, Resampled, proportion

TOP = 10
_DISCOUNTS = (1 / np.log2(np.arange(TOP) + 2)).tolist()

Item = TypeVar("Item")

BINS = 10
MIN_CASES = 20
COVERAGES = (0.3, 0.5, 0.7, 0.9)


class NumberErrors(NamedTuple):
    mae: Resampled
    rmse: Resampled
    mape: Resampled
    """As a fraction. Users whose true value is 0 are left out."""


class Detection(NamedTuple):
    precision: Resampled
    recall: Resampled
    f: Resampled


def ndcg(ranked: Iterable[Item], liked: Collection[Item]) -> float:
    """One user's NDCG@10, or NaN if they liked nothing."""
    if not liked:
        return float("nan")
    gain = sum(
        discount for discount, item in zip(_DISCOUNTS, ranked, strict=False) if item in liked
    )
    return float(gain / sum(_DISCOUNTS[: len(liked)]))


def rmse(users: Bootstrap, squared_errors: Floats, counts: Array) -> Resampled:
    """Over all ratings, from each user's summed squared error and number of ratings."""
    return (users.total(squared_errors) / users.total(counts)).map(np.sqrt)


def number_errors(users: Bootstrap, truth: Floats, guesses: Floats) -> NumberErrors:
    """Users whose truth is NaN are left out."""
    error = np.abs(guesses - truth)
    relative = error / np.where(truth == 0, np.nan, np.abs(truth))
    return NumberErrors(users.mean(error), users.mean(error**2).map(np.sqrt), users.mean(relative))


def class_detection(users: Bootstrap, truth: Floats, guesses: Array) -> Detection:
    """Precision, recall and F of each class that occurs, averaged with equal weights.

    Equal weights keep "always the largest class" from looking good. A class that is never guessed
    has precision 0. Users whose truth is NaN are left out.
    """
    known = ~np.isnan(truth)
    per_class = [
        _detection(users, truth == label, known & (guesses == label))
        for label in np.unique(truth[known])
    ]
    if not per_class:
        return Detection(*[users.mean(truth)] * 3)
    return Detection(*map(Resampled, np.mean(per_class, axis=0)))


def most_raised(probabilities: Floats) -> Ints:
    """Per user, the class whose probability is highest against its average over users.

    A few answers seldom make a minority the likeliest class, so that guess would hide what they
    tell. Ties go to the larger class.
    """
    average = probabilities.mean(axis=0)
    raised = np.round(probabilities / np.maximum(average, 1e-12), 6)
    return np.asarray((raised + 1e-7 * average).argmax(axis=1))


def accuracy(users: Bootstrap, truth: Floats, guesses: Array) -> Resampled:
    return users.mean(np.where(np.isnan(truth), np.nan, truth == guesses))


def _detection(users: Bootstrap, members: Mask, claimed: Mask) -> Floats:
    hits, actual, claims = (users.total(m).values for m in (members & claimed, members, claimed))
    return np.asarray(hits / np.maximum([claims, actual, (claims + actual) / 2], 0.5))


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
