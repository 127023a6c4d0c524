"""A measured figure with its confidence interval, by formula or by resampling users."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Array, Floats, Mask

Z_95 = 1.959964

RESAMPLES = 1000
MOST_GROUPS = 2000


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


@dataclass(frozen=True, eq=False)
class Resampled:
    """A figure on the real users, then on each resample. Arithmetic keeps figures paired."""

    values: Floats

    def __sub__(self, other: "Resampled | float") -> "Resampled":
        return Resampled(self.values - (other.values if isinstance(other, Resampled) else other))

    def __truediv__(self, other: "Resampled") -> "Resampled":
        with np.errstate(divide="ignore", invalid="ignore"):
            return Resampled(self.values / other.values)

    def map(self, function: Callable[[Floats], Floats]) -> "Resampled":
        return Resampled(function(self.values))

    def estimate(self) -> Estimate | None:
        """The percentile interval, or None if the figure is undefined, as for no users."""
        value = float(self.values[0])
        resamples = self.values[1:][np.isfinite(self.values[1:])]
        if not np.isfinite(value) or not len(resamples):
            return None
        low, high = np.quantile(resamples, [0.025, 0.975]).tolist()
        return Estimate(value, min(low, value), max(high, value))


class Bootstrap:
    """Figures from one Bootstrap are paired: they share resamples.

    Many users are resampled in random groups, which costs less and gives the same spread.
    """

    def __init__(self, n_users: int, *, seed: int) -> None:
        rng = np.random.default_rng(seed)
        groups = max(1, min(n_users, MOST_GROUPS))
        self._group = rng.permutation(n_users) % groups
        draws = rng.multinomial(groups, np.full(groups, 1 / groups), RESAMPLES)
        self._counts = np.vstack([np.ones(groups), draws])

    def total(self, per_user: Array) -> Resampled:
        """The sum over users, leaving out NaN."""
        sums = np.bincount(self._group, np.nan_to_num(per_user), self._counts.shape[1])
        return Resampled(np.einsum("rg,g->r", self._counts, sums))

    def mean(self, per_user: Array) -> Resampled:
        return self.total(per_user) / self.total(~np.isnan(per_user))
