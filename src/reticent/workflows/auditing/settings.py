"""The arguments of an audit, checked before any slow work."""

from dataclasses import dataclass
from numbers import Integral, Real

from reticent.errors import ReticentError, listing
from reticent.graph.crossings import MIN_CROWD, WIDTH

ATTACKS = (
    *("attributes", "reidentification", "straddlers", "probing", "trackers"),
    *("transcripts", "membership"),
)


@dataclass(frozen=True)
class AuditSettings:
    attacks: tuple[str, ...] = ATTACKS
    attributes: tuple[str, ...] | None = None
    max_auc: float | None = None
    max_unique: float | None = None
    min_crowd: int | None = None
    domain_column: str | None = None
    width: int = WIDTH
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.attacks or not set(self.attacks) <= set(ATTACKS):
            raise ReticentError(
                f"attacks (--attacks) can't be {listing(self.attacks)}. "
                f"Choose from: {listing(ATTACKS)}."
            )
        self._check("max_auc", Real, 0.5, 1, "an AUC from 0.5 (chance) to 1")
        self._check("max_unique", Real, 0, 1, "a share from 0 to 1, such as 0.05 for 5%")
        self._check("min_crowd", Integral, 2, float("inf"), "a whole number of people, 2 or more")
        self._check("width", Integral, 1, float("inf"), "a whole number of items, 1 or more")
        self._check("seed", Integral, 0, 2**32, "a whole number, 0 or more")

    @property
    def crowd(self) -> int:
        """Straddlers in a smaller crowd are exposed."""
        return self.min_crowd or MIN_CROWD

    def _check(self, name: str, kind: type, low: float, high: float, advice: str) -> None:
        value = getattr(self, name)
        is_a_limit = name.startswith(("max", "min"))
        if value is None and is_a_limit:
            return
        if not isinstance(value, kind) or not low <= getattr(self, name) <= high:
            flag = name.replace("_", "-")
            raise ReticentError(f"{name} (--{flag}) can't be {value!r:.60}. Give {advice}.")
