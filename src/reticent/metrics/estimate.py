"""A measured figure with its confidence interval."""

from dataclasses import dataclass

from reticent.arrays import Mask

Z_95 = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def proportion(successes: Mask) -> Estimate:
    """The share of trials that succeeded, with Wilson's interval."""
    from scipy.stats import binomtest  # slow to import, and loading a model should not wait

    test = binomtest(int(successes.sum()), max(len(successes), 1))
    return Estimate(float(test.statistic), *map(float, test.proportion_ci(method="wilson")))
