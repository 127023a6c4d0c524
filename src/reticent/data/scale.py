"""What a rating means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.errors import ReticentError

MOST_LEVELS = 21
NOT_RATED_MARKS = (-1, 99, -99, 999, -999)
USUAL_ENDS = [(0, 1), (-1, 1), (1, 5), (0.5, 5), (0, 5), (1, 10), (0, 10), (-10, 10), (0, 100)]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    like_above: float
    levels: tuple[float, ...] = ()
    """The values that ratings take, or nothing where the scale is continuous."""

    @property
    def implicit(self) -> bool:
        """Clicks, plays or purchases: every event is a like, and no rating can be predicted."""
        return self.low == self.high

    def liked(self, ratings: Floats) -> Mask:
        return ratings > self.like_above

    def liking_above(self, threshold: float | None) -> "Scale":
        """The same scale with the user's own threshold, if they gave one."""
        if threshold is None:
            return self
        if not self.low <= threshold < self.high:
            raise ReticentError(
                f"--like-above {threshold:g} does not part likes from dislikes: "
                f"the data has {self}."
            )
        return replace(self, like_above=_as_stored(threshold))

    def __str__(self) -> str:
        return "no ratings" if self.implicit else f"ratings from {self.low:g} to {self.high:g}"


IMPLICIT = Scale(low=1.0, high=1.0, like_above=0.0, levels=(1.0,))
STRENGTHS = Scale(low=0.0, high=1.0, like_above=0.5)
FIVE_STARS = Scale(low=1.0, high=5.0, like_above=3.0, levels=(1.0, 2.0, 3.0, 4.0, 5.0))


def infer_scale(values: Floats, counts: Ints, ends: tuple[float, float] | None = None) -> Scale:
    """The scale of these distinct, ascending values, each seen so many times."""
    if ends is None:
        if len(values) == 1:
            return IMPLICIT
        _refuse_not_rated(values, counts)
        _refuse_counts(values, counts)
        ends = _usual_ends(float(values[0]), float(values[-1]))
    return scale_between(*ends, values)


def shared_scale(scales: Sequence[Scale]) -> Scale:
    """One that holds them all."""
    if len(set(scales)) == 1:
        return scales[0]
    levels = np.unique([level for scale in scales for level in scale.levels])
    merged = scale_between(
        min(scale.low for scale in scales), max(scale.high for scale in scales), levels
    )
    return merged if all(scale.levels for scale in scales) else replace(merged, levels=())


def scale_between(low: float, high: float, values: Floats) -> Scale:
    """The scale with these ends, whose levels are whole or half steps if the values fit them."""
    # People read 3 of 5 stars as neutral, whether the scale starts at 0, ½ or 1.
    middle = 3 if high == 5 and 0 <= low <= 1 else (low + high) / 2
    levels = values
    for step in (0.5, 1):
        if high - low < step * MOST_LEVELS:
            grid = np.arange(low, high + step / 2, step)
            if grid[-1] == high and np.isin(values, grid).all():
                levels = grid
    stored = tuple(map(_as_stored, levels)) if len(levels) <= MOST_LEVELS else ()
    return Scale(_as_stored(low), _as_stored(high), _as_stored(middle), stored)


def _as_stored(value: float) -> float:
    """Ratings are float32, and must equal their level in either precision."""
    return float(np.float32(value))


def _usual_ends(least: float, most: float) -> tuple[float, float]:
    """Data with no 1-star rating is still on a scale from 1 to 5."""
    for low, high in USUAL_ENDS:
        if low <= least and high - max(1, high / 10) < most <= high:
            return low, high
    return least, most


def _refuse_not_rated(values: Floats, counts: Ints) -> None:
    """A usual mark for "not rated" that stands apart from the ratings would stretch their scale."""
    for at, rest in ((0, values[1:]), (-1, values[:-1])):
        mark = float(values[at])
        if mark == -1:
            apart = rest[0] >= 0 and rest[-1] >= 3
        else:
            apart = np.abs(rest).max() <= 10 and counts[at] > counts.sum() / 20
        if mark in NOT_RATED_MARKS and apart:
            raise ReticentError(
                f"{mark:g} stands apart from the other values, which run from {rest[0]:g} to "
                f'{rest[-1]:g}. If it means "not rated", give: --not-rated {mark:g}\n'
                f"If it is a rating, give: --scale {values[0]:g} {values[-1]:g}"
            )


def _refuse_counts(values: Floats, counts: Ints) -> None:
    """Ratings fill their scale. Plays and totals crowd its foot, under a long thin tail."""
    least = float(values[0])
    most = float(values[-1])
    shares = np.cumsum(counts) / counts.sum()
    median, ninetieth = values[np.searchsorted(shares, [0.5, 0.9])]
    foot = least + (most - least) / 4
    crowded = ninetieth <= math.ceil(foot) and median <= 1
    tailed = median < foot if most > 10 else crowded
    if most > 100 or (most > 5 and tailed):
        raise ReticentError(
            f"the values run from {least:g} to {most:g} with a median of {median:g}, like counts "
            "or totals and unlike ratings. Use --implicit to count every row as a like, or state "
            "the ratings' ends with --scale LOW HIGH."
        )
