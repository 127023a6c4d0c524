"""How hard to edit, going by what attackers reach at each strength. Few are tried."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from reticent.release.leaks import HighestLeak

STRENGTHS = tuple(tenths / 10 for tenths in range(11))
GENTLE, USUAL, FULL = 0.4, 0.7, 1.0
MIN_GAIN = 0.01
"""About how far an AUC moves with the luck of the edits and the folds."""
MAX_RISE = 0.02
"""Edits that help the strongest attacker by more than this are never made by default."""


@dataclass(frozen=True)
class Trial:
    """What one strength leaves and takes."""

    aucs: Sequence[float]
    """Per hidden attribute, the strongest attacker's."""
    unaware_aucs: Sequence[float]
    """The same among attackers who don't look for the edits."""
    removed: float = 0.0

    @classmethod
    def of(cls, leaks: Collection[HighestLeak], removed: float = 0.0) -> "Trial":
        return cls([leak.value for leak in leaks], [leak.unaware_value for leak in leaks], removed)

    @property
    def cost(self) -> float:
        """The mean of the two AUCs, plus the share of NDCG lost: about removed² on MovieLens."""
        return (sum(self.aucs) + sum(self.unaware_aucs)) / 2 + self.removed**2

    def beats(self, unedited: "Trial") -> bool:
        rise = max(new - old for new, old in zip(self.aucs, unedited.aucs, strict=True))
        return self.cost + MIN_GAIN < unedited.cost and rise <= MAX_RISE


def best_trade(trial: Callable[[float], Trial]) -> float:
    """Edits beyond the usual strength cost ratings, and only leave a clearer signature."""
    return next((strength for strength in (USUAL, GENTLE) if trial(strength).beats(trial(0))), 0)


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
