"""The rating scale of a private output: the stated one, or a usual one that noisy votes choose.

The reader guesses a scale from the lowest and the highest rating of all, which one user can set.
So that guess is not used. Each user votes for their own lowest and highest rating instead.
"""

import logging
from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.dataset import Dataset
from reticent.data.scale import (
    FIVE_STARS,
    IMPLICIT,
    MOST_LEVELS,
    USUAL_ENDS,
    Scale,
    scale_between,
)
from reticent.errors import ReticentError

MARKS = np.array([-10, -1, 0, 0.5, *range(1, 11), 100])
"""What users vote for. They include the ends of every usual scale."""
# A mark counts if it stands so many deviations out of the noise, and has this share of the votes.
MIN_SIGNAL = 4.5
MIN_SHARE = 0.01
STRENGTHS = np.linspace(0.05, 1, 20, dtype=np.float32)
STRONG_ABOVE = 0.5


@dataclass(frozen=True)
class UnknownScale:
    like_above: float | None
    """The threshold for a like, if that was stated."""
    constant: float | None
    """The rating that every row has, if the reader found just one and put 1 in its place."""

    def choose(self, votes: Floats, deviation: float) -> Scale:
        """From the noisy votes for each mark as a lowest rating, and then as a highest."""
        floor = max(MIN_SIGNAL * deviation, MIN_SHARE * votes.sum() / 2)
        lowest, highest = (MARKS[half > floor] for half in np.split(votes, 2))
        if not len(highest):  # noise hides the votes, so take the commonest scale
            lowest = np.array([FIVE_STARS.low])
            highest = np.array([FIVE_STARS.high])
        marks = np.r_[lowest, highest]
        if len(lowest) and marks.min() == marks.max() and self.like_above is None:
            return IMPLICIT
        allowed = [
            (low, high)
            for low, high in USUAL_ENDS
            if self.like_above is None or low <= self.like_above < high
        ]
        holding = (ends for ends in allowed if ends[0] <= marks.min() and marks.max() <= ends[1])
        ends = next(holding, allowed[-1])
        return scale_between(*ends, np.array(ends)).liking_above(self.like_above)


def public_scale(data: Dataset) -> Scale | UnknownScale:
    """What flags and the files' columns say of the scale, without a look at any rating."""
    scale = data.scale
    if "scale" not in data.guessed:
        return scale
    if scale.implicit:
        constant, *others = set(data.guessed["levels"].split())
        if others:
            raise ReticentError("Each file has one rating, but not the same. Give --implicit.")
        return UnknownScale(None, float(constant))
    if (scale.low, scale.high) not in USUAL_ENDS:
        raise ReticentError(
            f"The ends of the scale, {scale.low:g} and {scale.high:g}, are ratings that users "
            "gave, and a private output would show them. State them with --scale LOW HIGH."
        )
    return UnknownScale(None if "like_above" in data.guessed else scale.like_above, None)


def warn_if_misread(chosen: Scale, guessed: Scale) -> None:
    """Tell the operator when the votes' scale gives ratings another meaning than the reader's."""
    if (chosen.implicit, chosen.high) != (guessed.implicit, guessed.high):
        logging.getLogger("reticent").warning(
            f"The scale was chosen with noise, and came out as {chosen}, though the data seems to "
            f"have {guessed}. If that is wrong, state --scale LOW HIGH or --implicit."
        )


def mark_below(ratings: Floats) -> Ints:
    return np.asarray(np.maximum(MARKS.searchsorted(ratings, "right") - 1, 0))


def mark_above(ratings: Floats) -> Ints:
    return np.asarray(np.minimum(MARKS.searchsorted(ratings), len(MARKS) - 1))


def with_grid(scale: Scale) -> Scale:
    """With the values that made-up ratings may take as its levels.

    They follow from the ends. The reader's levels are values that users gave, and are not used.
    """
    if scale.implicit:
        return replace(IMPLICIT, like_above=STRONG_ABOVE, levels=tuple(STRENGTHS.tolist()))
    halves = float(2 * (scale.high - scale.low))
    count = int(halves) + 1 if halves.is_integer() and 4 <= halves < MOST_LEVELS else MOST_LEVELS
    grid = np.linspace(scale.low, scale.high, count).astype(np.float32)
    return replace(scale, levels=tuple(grid.tolist()))


def without_unused_levels(grid: Scale, used: Mask) -> Scale:
    """The scale of a copy whose ratings take these levels of the grid."""
    if grid.implicit:
        return IMPLICIT
    scale = scale_between(grid.low, grid.high, np.array(grid.levels, np.float32)[used])
    return replace(scale, like_above=grid.like_above)
