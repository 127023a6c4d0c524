"""How hard to edit, going by what attackers reach at each strength. Few are tried."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

STRENGTHS = tuple(tenths / 10 for tenths in range(11))
GENTLE, USUAL, FULL = 0.4, 0.7, 1.0
MIN_GAIN = 0.01
"""About how far an AUC moves with the luck of the edits and the folds."""


@dataclass(frozen=True)
class Trial:
    """What one strength leaves and takes."""

    aucs: Sequence[float]
    """One per hidden attribute."""
    removed: float = 0.0

    @property
    def cost(self) -> float:
        """AUC plus the share of NDCG lost, which on MovieLens is about removed²."""
        return sum(self.aucs) + self.removed**2

    def beats(self, gentler: "Trial") -> bool:
        return self.cost + MIN_GAIN < gentler.cost


def best_trade(trial: Callable[[float], Trial]) -> float:
    """The usual strength, unless another is clearly better, or none beats leaving the data be."""
    if not trial(USUAL).beats(trial(0)):
        return GENTLE if trial(GENTLE).beats(trial(0)) else 0
    if trial(GENTLE).beats(trial(USUAL)):
        return GENTLE
    # Each step gains less than the one before, so the last is tried only if that one paid.
    return FULL if trial(USUAL).beats(trial(GENTLE)) and trial(FULL).beats(trial(USUAL)) else USUAL


def gentlest_within(limit: float, trial: Callable[[float], Trial]) -> float:
    """The lowest strength that meets the limit, or else the one that comes closest."""

    def worst(strength: float) -> float:
        return max(trial(strength).aucs)

    # Strong edits can leave more of a signature than they hide, so the leak may rise again.
    for strength in (0, GENTLE, USUAL, FULL):
        if worst(strength) <= limit:
            lower = STRENGTHS[: STRENGTHS.index(strength)]
            return STRENGTHS[bisect_left(lower, True, key=lambda each: worst(each) <= limit)]
    return min(0, GENTLE, USUAL, FULL, key=worst)
