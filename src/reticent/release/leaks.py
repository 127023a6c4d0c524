"""What a release tells of an attribute, as `protect` prints it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from reticent.auditing.attacks.attributes import ALL_KINDS, AttributeAttack
from reticent.data.attribute import Attribute
from reticent.metrics.estimate import Estimate
from reticent.metrics.release import Release
from reticent.progress import stage
from reticent.release.settings import ProtectSettings


@dataclass(frozen=True)
class HighestLeak:
    """An AUC is None where too few users have a label."""

    auc: Estimate | None = None
    longest: Estimate | None = None
    """On the quarter of users with the longest histories in the source."""
    attacker: str = ""
    unaware: Estimate | None = None
    """That of the strongest attacker who does not look for edits."""

    @property
    def value(self) -> float:
        return self.auc.value if self.auc else 0.5

    @property
    def unaware_value(self) -> float:
        return self.unaware.value if self.unaware else 0.5


def highest_leak(
    release: Release, attribute: Attribute, seed: int, kinds: Collection[str] = ALL_KINDS
) -> HighestLeak:
    """The audit's AUC, or any one attacker's if higher. Near 0.5, that errs on the safe side."""
    attack = AttributeAttack(release, attribute, seed)
    leak = attack.leak(kinds)
    if leak.auc is None or leak.predictions is None:
        return HighestLeak()
    figures = [(leak.attacker, leak.auc), *leak.by_attacker.items()]
    attacker, auc = max(figures, key=lambda named: named[1].value)
    lengths = release.original.per_user()[attack.users]
    longest = leak.predictions.auc_among(lengths > np.quantile(lengths, 0.75))
    others = (each for name, each in leak.by_attacker.items() if name != "edit-aware")
    unaware = max(others, key=lambda each: each.value, default=None)
    return HighestLeak(auc, longest, attacker, auc if release.unchanged else unaware)


def hidden_leaks(release: Release, settings: ProtectSettings) -> dict[str, HighestLeak]:
    seed = settings.limits.seed
    with stage("Attacking the hidden attributes"):
        return {each.name: highest_leak(release, each, seed) for each in settings.hidden}
