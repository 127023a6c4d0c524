"""The arguments of an audit, checked before any slow work."""

from dataclasses import dataclass
from math import inf
from numbers import Integral, Real

from reticent.errors import ReticentError
from reticent.options import flag
from reticent.straddlers.defaults import MIN_CROWD, WIDTH

MAX_UNIQUE = 0.1
"""The share of users that a release may leave singled out, unless another is stated."""
LIMITS = ("max_auc", "max_unique", "min_crowd", "max_membership")
_RANGES: dict[str, tuple[type, float, float, str]] = {
    "max_auc": (Real, 0.5, 1, "an AUC from 0.5 (chance) to 1"),
    "max_membership": (Real, 0.5, 1, "an AUC from 0.5 (chance) to 1"),
    "max_unique": (Real, 0, 1, "a share from 0 to 1, such as 0.05 for 5%"),
    "min_crowd": (Integral, 2, inf, "a whole number of people, 2 or more"),
    "width": (Integral, 1, inf, "a whole number of items, 1 or more"),
    "seed": (Integral, 0, 2**32, "a whole number, 0 or more"),
}


@dataclass(frozen=True)
class AuditSettings:
    attacks: tuple[str, ...] = ()
    attributes: tuple[str, ...] | None = None
    max_auc: float | None = None
    max_unique: float | None = None
    min_crowd: int | None = None
    domain_column: str | None = None
    width: int = WIDTH
    seed: int = 0
    max_membership: float | None = None
    strict: bool = False
    synthetic: bool = False

    def __post_init__(self) -> None:
        for name, (kind, low, high, advice) in _RANGES.items():
            value = getattr(self, name)
            valid = isinstance(value, kind) and low <= getattr(self, name) <= high
            if not valid and not (value is None and name in LIMITS):
                raise ReticentError(f"{name} ({flag(name)}) can't be {value!r:.60}. Give {advice}.")
        if self.strict and not self.stated_limits:
            raise ReticentError(
                "--strict tightens limits, and there is none. Add one, such as --max-auc."
            )

    @property
    def crowd(self) -> int:
        """Straddlers in a smaller crowd are exposed."""
        return self.min_crowd or MIN_CROWD

    @property
    def stated_limits(self) -> list[str]:
        return [name for name in LIMITS if getattr(self, name) is not None]
