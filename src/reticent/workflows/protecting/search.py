"""How hard to edit, going by what attackers reach at each strength."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

from reticent.measures.estimate import Z_95, Estimate

# Strengths are counted in steps. FULL leaves groups as far apart as shuffled labels would.
GENTLEST, FULL, STRONGEST = 16, 20, 26
TARGET_AUC = 0.555
"""The default search pays nothing to get closer to this AUC than one standard error."""
AUC_PER_STEP = 0.007
"""What a step must take off the leak to pay for its edits."""
SUSPICIOUS = 0.6
"""An AUC above this at FULL may come from the edits themselves."""


class StrengthSearch:
    """Each attack takes long, so as few strengths are tried as can be."""

    def __init__(self, leaks: Callable[[int], Sequence[Estimate]], gentlest: int) -> None:
        """`leaks` gives the AUC of each hidden attribute after a number of steps."""
        self._leaks, self._gentlest = cache(leaks), gentlest

    def default(self) -> int:
        if self._backfires():
            return min(0, FULL // 2, key=lambda steps: self._worst(steps) + AUC_PER_STEP * steps)
        return self._downhill(self._excess, AUC_PER_STEP)

    def within(self, limit: float) -> int:
        """The fewest steps that meet the limit, or else those that come closest."""
        if self._worst(FULL) <= limit:
            return bisect_left(range(FULL), True, key=lambda steps: self._worst(steps) <= limit)
        if self._backfires():
            return 0 if self._worst(0) <= limit else min(0, FULL // 2, key=self._worst)
        return self._downhill(self._worst, 0)

    def _backfires(self) -> bool:
        """Where tastes form sharp clusters, an edited history stands out within its cluster."""
        return self._worst(FULL) > SUSPICIOUS and self._worst(FULL) > self._worst(0)

    def _worst(self, steps: int) -> float:
        return max((auc.value for auc in self._leaks(steps)), default=0.5)

    def _excess(self, steps: int) -> float:
        aucs = [auc.value - (auc.high - auc.value) / Z_95 for auc in self._leaks(steps)]
        return max([TARGET_AUC, *aucs]) - TARGET_AUC

    def _downhill(self, leak: Callable[[int], float], penalty: float) -> int:
        """Walk from FULL to the lowest sum of the leak, never negative, and a penalty per step.

        Upwards, one step that does not pay is passed over, since an attack has its luck too.
        """

        def cost(steps: int) -> float:
            return leak(steps) + penalty * steps

        best = FULL
        while best > self._gentlest and cost(best - 1) < cost(best):
            best -= 1
        for steps in range(FULL + 1, STRONGEST + 1):
            if steps > best + 2 or leak(best) <= penalty * (steps - best):
                break
            best = min(best, steps, key=cost)
        return best
