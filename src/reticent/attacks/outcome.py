"""The result that every attack shares."""

from dataclasses import dataclass

from scipy.stats import binomtest

from reticent.measures.estimate import Estimate


@dataclass(frozen=True)
class Outcome:
    """How well an attack did, beside two ways of doing nothing. Higher is worse for users."""

    attack: Estimate
    control: Estimate
    """The same attack where there is nothing to find, as with shuffled labels."""
    baseline: float
    """What a blind guess scores."""
    trials: int

    @property
    def found(self) -> bool:
        """Whether the whole interval lies above both the control and the baseline."""
        return self.attack.low > max(self.control.value, self.baseline)


def success_rate(successes: int, trials: int) -> Estimate:
    """A share with Wilson's interval."""
    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return Estimate(successes / trials, float(low), float(high))
