"""What several private outputs cost together.

Models and copies have Gaussian noise, which composes in zero-concentrated differential privacy
(zCDP): their ρ add up, and OpenDP converts the sum to (ε, δ). The ε of statistics is added to that.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import lru_cache
from typing import Any

from opendp import combinators, domains, measurements, metrics, mod

from reticent.privacy.guarantee import DEFAULT_DELTA

MIN_EPSILON = 1e-6
MIN_DELTA = 1e-12
THRESHOLD_SHARE = Decimal("0.1")
"""The part of a release's δ that its thresholds may use. The conversion from zCDP has the rest."""
# OpenDP's conversion overflows not far beyond these. A larger ε gets the noise of this one.
MAX_EPSILON = Decimal(1000)
MAX_RHO = 10_000


@dataclass(frozen=True)
class PrivacyLoss:
    """An ε and a δ. They are decimals, so that ten queries at 0.1 come to exactly 1."""

    epsilon: Decimal = Decimal(0)
    delta: Decimal = Decimal(0)

    def __add__(self, other: "PrivacyLoss") -> "PrivacyLoss":
        return PrivacyLoss(self.epsilon + other.epsilon, self.delta + other.delta)

    def __sub__(self, other: "PrivacyLoss") -> "PrivacyLoss":
        return PrivacyLoss(self.epsilon - other.epsilon, self.delta - other.delta)

    def within(self, budget: "PrivacyLoss") -> bool:
        return self.epsilon <= budget.epsilon and self.delta <= budget.delta

    def __str__(self) -> str:
        return f"ε = {self.epsilon:f}" + (f" and δ = {float(self.delta):g}" if self.delta else "")


@dataclass(frozen=True)
class Cost:
    """What one output costs: its `loss` when it stands alone, and the same in zCDP if known."""

    loss: PrivacyLoss
    rho: Decimal = Decimal(0)
    """0 for an output whose ε and δ can only be added up."""
    threshold_delta: Decimal = Decimal(0)
    """The chance, on top of `rho`, that a name which only one user has passes a threshold."""

    @classmethod
    def of_release(cls, loss: PrivacyLoss) -> "Cost":
        """The cost of a model or a copy, which also sets its noise."""
        rho = largest_rho(loss.epsilon, loss.delta * (1 - THRESHOLD_SHARE))
        # In step with ρ, so that many small releases use no more δ than one large one.
        threshold_delta = loss.delta * THRESHOLD_SHARE * min(rho, Decimal(1))
        return cls(loss, rho, _rounded_down(threshold_delta, 3))


def total_loss(costs: Sequence[Cost], budget: PrivacyLoss) -> PrivacyLoss:
    """An (ε, δ) that holds for all of the outputs together, and is within `budget` if it can be."""
    bounds = [added_up(costs)]
    if composed := _composed(costs, budget):
        bounds.append(composed)
    return min(bounds, key=lambda loss: (loss.delta > budget.delta, loss.epsilon))


def added_up(costs: Iterable[Cost]) -> PrivacyLoss:
    """Basic composition."""
    return sum((cost.loss for cost in costs), PrivacyLoss())


def affordable(costs: Sequence[Cost], budget: PrivacyLoss) -> bool:
    return total_loss(costs, budget).within(budget)


def release_share(costs: Sequence[Cost], budget: PrivacyLoss, releases: int) -> PrivacyLoss | None:
    """The most that each of so many more releases may use, or None if they can't be paid for."""
    left = budget.delta - total_loss(costs, budget).delta
    delta = min(_rounded_down(left / releases, 2), Decimal(repr(DEFAULT_DELTA)))
    if float(delta) < MIN_DELTA:
        return None

    def fits(epsilon: Decimal) -> bool:
        cost = Cost.of_release(PrivacyLoss(epsilon, delta))
        return affordable([*costs, *[cost] * releases], budget)

    epsilon = _largest(fits, Decimal(repr(MIN_EPSILON)), budget.epsilon, digits=3)
    return None if epsilon is None else PrivacyLoss(epsilon, delta)


@lru_cache
def largest_rho(epsilon: Decimal, delta: Decimal) -> Decimal:
    """The largest ρ, to four digits, that OpenDP converts to within (ε, δ)."""

    def fits(rho: Decimal) -> bool:
        return bool(_profile([rho]).delta(float(min(epsilon, MAX_EPSILON))) <= delta)

    rho = _largest(fits, Decimal("1e-16"), MAX_EPSILON, digits=4)
    assert rho is not None
    return rho


def _composed(costs: Sequence[Cost], budget: PrivacyLoss) -> PrivacyLoss | None:
    """The total with the releases composed in zCDP. None if there are none, or no δ for them."""
    rhos = [cost.rho for cost in costs if cost.rho]
    fixed = added_up(cost for cost in costs if not cost.rho)
    fixed += PrivacyLoss(delta=sum((cost.threshold_delta for cost in costs), Decimal(0)))
    left = budget - fixed
    if not 0 < sum(rhos) < MAX_RHO or left.epsilon <= 0 or left.delta <= 0:
        return None
    # Any δ gives a true bound. This one grows with ρ, so that ε and δ run out together.
    used = min(sum(rhos, Decimal(0)) / largest_rho(left.epsilon, left.delta), Decimal(1))
    delta = _rounded_down(left.delta * used, 4)
    epsilon = Context(4, ROUND_CEILING).create_decimal(_profile(rhos).epsilon(float(delta)))
    return fixed + PrivacyLoss(epsilon, delta)


def _profile(rhos: Sequence[Decimal]) -> Any:
    """OpenDP's curve of ε against δ, for Gaussian mechanisms with these ρ."""
    composed = combinators.make_composition([_gaussian(rho) for rho in rhos])
    return combinators.make_zCDP_to_approxDP(composed).map(1)


@lru_cache
def _gaussian(rho: Decimal) -> Any:
    mod.enable_features("contrib")
    space = domains.atom_domain(T="i64"), metrics.absolute_distance(T="i64")
    return measurements.make_gaussian(*space, scale=float(2 * rho) ** -0.5)


def _largest(
    fits: Callable[[Decimal], bool], low: Decimal, high: Decimal, digits: int
) -> Decimal | None:
    """The largest number of so many digits that fits, from the power of ten `low` up to `high`."""
    first: int = 10 ** (digits - 1)

    def number(index: int) -> Decimal:
        decade, step = divmod(index, 9 * first)
        return (low * (first + step) / first).scaleb(decade).normalize()

    decades = high.adjusted() - low.adjusted() + 1
    count = bisect_left(
        range(9 * first * decades), True, key=lambda at: number(at) > high or not fits(number(at))
    )
    return number(count - 1) if count else None


def _rounded_down(number: Decimal, digits: int) -> Decimal:
    return Context(digits, ROUND_FLOOR).plus(number)
