"""Equation 11 at one node: add to its screen the item, and the sign, that lower the loss most."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.trees.objective import Objective
from reticent.interview.trees.structure import AGAINST, FOR, NEITHER, SIDES

# Gains closer than this share of the best are equal, so that rounding never picks a question.
TIE = 1e-7


@dataclass(frozen=True, eq=False)
class SplitInfo:
    items: tuple[int, ...]
    signs: tuple[int, ...]
    sides: Floats
    """The sums of each side's users. Column 0 counts them."""
    gain: float

    @classmethod
    def empty(cls, sums: Floats) -> "SplitInfo":
        sides = np.zeros((len(SIDES), len(sums)))
        sides[NEITHER] = sums
        return cls((), (), sides, 0.0)


@dataclass(frozen=True, eq=False)
class Splitter:
    objective: Objective
    min_group: int
    information: Floats
    """What each item's answer says about the protected attributes."""
    penalty: float

    def extend(self, split: SplitInfo, profile: Floats, items: Ints, answers: Floats) -> SplitInfo:
        """The best split with one more of `items`, given their `answer_sums`, or else `split`."""
        # Turning the first sign only swaps two children.
        signs = np.array([1, -1] if split.items else [1])
        sides = np.concatenate([_moved(split.sides, answers[:, :, ::sign]) for sign in signs])
        items, signs = np.tile(items, len(signs)), np.repeat(signs, len(items))
        screens = np.column_stack([np.tile(np.array(split.items, int), (len(items), 1)), items])

        children, destinations = merge_small_sides(sides, self.min_group)
        gains = self.objective.gains(children[:, :, 1:], profile, screens).sum(axis=1)
        divides = destinations.min(axis=1) < destinations.max(axis=1)
        useful = np.flatnonzero(divides & (gains > split.gain * (1 + TIE) + TIE))
        if not len(useful):
            return split
        benefit, leak = gains[useful] - split.gain, self.information[items[useful]]
        scores = benefit / benefit.max() - self.penalty * leak / (leak.max() or 1)
        tied = useful[scores >= scores.max() - TIE]
        best = tied[np.argmin(items[tied])]
        return SplitInfo(
            (*split.items, int(items[best])),
            (*split.signs, int(signs[best])),
            sides[best].copy(),
            float(gains[best]),
        )


def merge_small_sides(sides: Floats, min_group: int) -> tuple[Floats, Ints]:
    """Splits × sides, after each side with too few users has joined another, and which that is.

    It joins the undecided users if they are enough, and else the largest side.
    """
    users = sides[:, :, 0]
    small = users < min_group
    fallbacks = np.where(small[:, NEITHER], users.argmax(axis=1), NEITHER)
    destinations = np.where(small, fallbacks[:, None], SIDES)
    joins = destinations[:, None, :] == np.array(SIDES)[:, None]
    return joins.astype(float) @ sides, destinations


def _moved(sides: Floats, answers: Floats) -> Floats:
    """The sides' sums once each candidate's vote is added to its raters' scores."""
    down, up = answers[:, :, 0], answers[:, :, 1]
    zero = answers.shape[1] // 2
    moved = np.empty((len(answers), *sides.shape))
    moved[:, AGAINST] = sides[AGAINST] + down[:, zero]
    moved[:, FOR] = sides[FOR] + up[:, zero]
    if zero:
        moved[:, AGAINST] -= up[:, zero - 1]
        moved[:, FOR] -= down[:, zero + 1]
    moved[:, NEITHER] = sides.sum(axis=0) - moved[:, AGAINST] - moved[:, FOR]
    return moved
