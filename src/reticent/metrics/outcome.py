"""The result that every attack gives, and the verdict on it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, Self, TypeAlias

from reticent.arrays import Ints, Mask, Sparse
from reticent.data.attribute import Attribute
from reticent.metrics.attackers import Attacker
from reticent.metrics.estimate import Estimate, proportion
from reticent.metrics.leak import Leak, measure_leak, shuffled
from reticent.metrics.tail import Tail, tail_of

Verdict: TypeAlias = Literal["leak", "inconclusive", "clear"]

# The sizes from which a leak is medium and high: AUCs of 0.6 and 0.7, or 1% and 10% of people.
# A count of exposed people is exact, and one is enough.
GRADES = {"auc": (0.2, 0.4), "share": (0.01, 0.1), "count": (1.0, 1.0)}
# On fewer, attackers may learn nothing at all, and their constant guess has no spread.
MIN_USERS_TO_CLEAR = 200
# An AUC under 0.5 is flipped, so noise of either sign counts. This keeps false alarms rare.
AUC_TOLERANCE = 0.01


@dataclass(frozen=True)
class Outcome:
    """How well an attack did, beside two ways of doing nothing. Higher is worse for users."""

    attack: Estimate
    control: Estimate
    """The same attack where there is nothing to find, as with shuffled labels."""
    baseline: float
    """What a blind guess scores."""
    trials: int
    metric: Literal["auc", "share", "count"] = "share"
    tail: Tail | None = None
    verdict: Verdict = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "verdict", self._verdict())

    @classmethod
    def of_successes(cls, attack: Mask, control: Mask, baseline: float) -> Self:
        """From whether the attack, and its control, worked on each target."""
        return cls(proportion(attack), proportion(control), baseline, len(attack))

    @classmethod
    def of_leak(
        cls, leak: Leak, control: Leak, lengths: Ints, secret_classes: Collection[str] = ()
    ) -> Self | None:
        """None if there were too few labels to measure an AUC. See `tail_of` for the rest."""
        if leak.auc is None or control.auc is None:
            return None
        tail = tail_of(leak, lengths, secret_classes)
        return cls(leak.auc, control.auc, 0.5, leak.users, "auc", tail)

    @property
    def found(self) -> bool:
        return self.verdict == "leak"

    def size(self, figure: float) -> float:
        """How far a figure gets from a blind guess (0) to certainty (1)."""
        return min((figure - self.baseline) / (1 - self.baseline), 1.0)

    def _verdict(self) -> Verdict:
        # A control is noisy too, so it raises the bar only if it is itself above chance.
        bar = self.control.value if self.control.low > self.baseline else self.baseline
        if self.attack.low > bar + (AUC_TOLERANCE if self.metric == "auc" else 0):
            return "leak"
        low_upper_end = self.size(self.attack.high) < GRADES[self.metric][0]
        too_few = self.metric == "auc" and self.trials < MIN_USERS_TO_CLEAR
        exposes_some = self.tail is not None and self.tail.stands_out
        return "clear" if low_upper_end and not too_few and not exposes_some else "inconclusive"


@dataclass(frozen=True, eq=False)
class Observation:
    """Something that is seen of each user, other than their history, and who attacks it."""

    features: Sparse
    attackers: Mapping[str, Attacker]
    name: str = ""
    predictors: Mapping[str, Attacker] = field(default_factory=dict)
    """A model's own attacker, for each attribute that it has one for."""


def attack_features(
    features: Sparse,
    secret: Attribute,
    lengths: Ints,
    attackers: Mapping[str, Attacker],
    seed: int,
    secret_classes: Collection[str] = (),
) -> tuple[Outcome | None, Leak]:
    """Guess a secret from users × features. The control gives the winner shuffled labels."""
    leak = measure_leak(features, secret, seed=seed, attackers=attackers)
    if leak.auc is None:
        return None, leak
    winner = {leak.attacker: attackers[leak.attacker]}
    control = measure_leak(features, shuffled(secret, seed), seed=seed, attackers=winner)
    return Outcome.of_leak(leak, control, lengths, secret_classes), leak
