"""Suppress and coarsen ratings, so that a few known ones find fewer people."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.ratings import Ratings
from reticent.metrics.release import Release

TIME_UNITS = {"year": "Y", "month": "M", "day": "D"}
LENGTH_EXPONENT = 1 / 3
"""At 0 only the most popular items are left, and at 1 short histories lose nearly everything."""
LEAST_KEPT = 0.05
SHRINK = 0.96
"""Each step keeps this share of what the step before it kept."""
FEWEST_LIKES = 0.25
"""Where a smaller share of the ratings are likes, they would make too thin a copy."""


@dataclass(frozen=True)
class Generalisation:
    kept: float = 1.0
    """The share of the ratings to keep. The most telling ones go first."""
    levels: int | None = None
    """3 leaves dislike, like and love. 2 leaves dislike and like. 1 leaves no values."""
    likes_only: bool = False

    def apply(self, release: Release) -> Release:
        ratings = release.ratings
        count = max(round(self.kept * len(ratings)), 1)
        if self.levels:
            values = _coarsened(ratings.values, release.scale.like_above, self.levels)
            ratings = replace(ratings, values=values)
        if self.likes_only:
            ratings = ratings.keep(release.scale.liked(release.ratings.values))
        if count < len(ratings):
            ratings = ratings.keep(_least_telling(ratings, release.original, count))
        return replace(release, ratings=ratings)


def hierarchy(release: Release, *, remove_only: bool) -> list[list[Generalisation]]:
    """Runs of ever stronger steps, in the order to try them. The first step changes nothing.

    Coarse values cost only predictions of stars, so they come before much suppression. Dislikes
    help an attacker as much as likes do and a ranker far less, so they go before half is lost.
    """
    if release.scale.implicit:
        return [_steps(Generalisation(), LEAST_KEPT)]
    if remove_only:
        runs = []
        last = Generalisation()
    else:
        runs = [_steps(Generalisation(), 0.9), _steps(Generalisation(levels=3), 0.9)]
        last = Generalisation(levels=2)
    likes = float(release.scale.liked(release.ratings.values).mean())
    if likes < FEWEST_LIKES:
        return [*runs, _steps(last, LEAST_KEPT)]
    likes_only = Generalisation(likes, None if remove_only else 1, likes_only=True)
    return [*runs, _steps(last, 0.5), _steps(likes_only, LEAST_KEPT)]


def with_coarse_times(ratings: Ratings, times: str) -> Ratings:
    """Each time becomes the start of its year, month or day in UTC, unless `times` is "drop"."""
    if times == "drop" or ratings.times is None:
        return replace(ratings, times=None)
    starts = ratings.times.astype("datetime64[s]").astype(f"datetime64[{TIME_UNITS[times]}]")
    return replace(ratings, times=(starts - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _steps(first: Generalisation, least_kept: float) -> list[Generalisation]:
    count = int(np.log(least_kept / first.kept) / np.log(SHRINK)) + 1
    return [replace(first, kept=first.kept * SHRINK**step) for step in range(count)]


def _least_telling(ratings: Ratings, source: Ratings, count: int) -> Mask:
    """A known rating points to its record the more, the rarer the item and the shorter the history.

    Ratings that tie are kept together, so more than `count` may be.
    """
    by_length = np.repeat(source.per_user() ** LENGTH_EXPONENT, ratings.per_user())
    cover = source.per_item()[ratings.items] * by_length
    return np.asarray(cover >= np.partition(cover, -count)[-count])


def _coarsened(values: Floats, like_above: float, levels: int) -> Floats:
    """Each rating becomes the mean of its band, so that predictions stay unbiased."""
    if levels == 1:
        return np.ones_like(values)
    bands = (values > like_above).astype(np.int8)
    if levels > 2 and bands.any():
        bands += values > values[bands > 0].mean()
    means = np.bincount(bands, values) / np.maximum(np.bincount(bands), 1)
    return np.array([f"{mean:.3g}" for mean in means], np.float32)[bands]
