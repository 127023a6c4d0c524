"""The result that every attack gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

from reticent.arrays import Mask, Sparse
from reticent.data.attribute import Attribute
from reticent.measures.attackers import ALL_ATTACKERS, Attacker
from reticent.measures.estimate import Estimate, proportion
from reticent.measures.leak import Leak, measure_leak, shuffled


@dataclass(frozen=True)
class Outcome:
    """How well an attack did, beside two ways of doing nothing. Higher is worse for users."""

    attack: Estimate
    control: Estimate
    """The same attack where there is nothing to find, as with shuffled labels."""
    baseline: float
    """What a blind guess scores."""
    trials: int
    metric: Literal["auc", "share"] = "share"

    @classmethod
    def of_successes(cls, attack: Mask, control: Mask, baseline: float) -> Self:
        """From whether the attack, and its control, worked on each target."""
        return cls(proportion(attack), proportion(control), baseline, len(attack))

    @classmethod
    def of_leak(cls, leak: Leak, control: Leak) -> Self | None:
        """None if there were too few labels to measure an AUC."""
        if leak.auc is None or control.auc is None:
            return None
        return cls(leak.auc, control.auc, 0.5, leak.users, "auc")

    @property
    def found(self) -> bool:
        """Whether the whole interval lies above both the control and the baseline."""
        return self.attack.low > max(self.control.value, self.baseline)


def attack_features(
    features: Sparse,
    secret: Attribute,
    seed: int,
    attackers: Mapping[str, Attacker] = ALL_ATTACKERS,
) -> tuple[Outcome | None, Leak]:
    """Guess a secret from users × features, with shuffled labels as the control."""
    leak, control = (
        measure_leak(features, labels, seed=seed, attackers=attackers)
        for labels in (secret, shuffled(secret, seed))
    )
    return Outcome.of_leak(leak, control), leak
