"""What every attack measures, and the verdict on it.

An average hides the people who are fully exposed, so an AUC comes with its tail: the true-positive
rate at a low false-positive rate (Carlini et al. 2022), and the AUC by length of history.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.attribute import Attribute
from reticent.metrics.attackers import Attacker
from reticent.metrics.estimate import Estimate, proportion
from reticent.metrics.leak import FOLDS, CrossPredictions, cross_predict

Verdict: TypeAlias = Literal["leak", "inconclusive", "clear"]
Metric: TypeAlias = Literal["auc", "accuracy", "share", "count"]
"""An accuracy is the share of guesses that are right. A share and a count are of people."""

# The sizes from which a leak is medium and high: AUCs of 0.6 and 0.7, or 1% and 10% of people.
# A count of exposed people is exact, and one is enough.
GRADES = {"auc": (0.2, 0.4), "accuracy": (0.2, 0.4), "share": (0.01, 0.1), "count": (1.0, 1.0)}
# On fewer, attackers may learn nothing at all, and their constant guess has no spread.
MIN_USERS_TO_CLEAR = 200
# An AUC under 0.5 is flipped, so noise of either sign counts. This keeps false alarms rare.
AUC_TOLERANCE = 0.01
FALSE_POSITIVE_RATE = 0.01


@dataclass(frozen=True)
class LengthGroup:
    """The users whose histories hold from `shortest` to `longest` ratings."""

    shortest: int
    longest: int
    users: int
    auc: Estimate


@dataclass(frozen=True)
class Tail:
    true_positive_rate: Estimate | None
    """The share of people found in their own class by an attacker who, for each class, wrongly
    names 1% of the others. None with too few users to set such a threshold."""
    by_class: Mapping[str, Estimate]
    by_length: tuple[LengthGroup, ...]
    """Up to four equally large groups, each against the attacker who is strongest on it."""

    @property
    def stands_out(self) -> bool:
        """Whether some people are clearly exposed, whatever the average."""
        rate = self.true_positive_rate
        confident = rate is not None and rate.low > 2 * FALSE_POSITIVE_RATE
        return confident or any(group.auc.low > 0.55 for group in self.by_length)


@dataclass(frozen=True)
class Outcome:
    """How well an attack did, beside two ways of doing nothing. Higher is worse for users."""

    attack: Estimate
    control: Estimate
    """The same attack where there is nothing to find, as with shuffled labels."""
    baseline: float
    """What a blind guess scores."""
    trials: int
    metric: Metric = "share"
    tail: Tail | None = None
    classes: tuple[str, ...] = ()
    """For an AUC, the classes that were told apart."""
    by_attacker: Mapping[str, Estimate] = field(default_factory=dict)
    can_clear: bool = True
    """False where a failed attack proves too little to be called clear."""
    held_out_control: bool = False
    """The control is other people, on whom the attack works too. Only the gap is a leak."""
    verdict: Verdict = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "verdict", self._verdict())

    @classmethod
    def of_successes(cls, attack: Mask, control: Mask, baseline: float) -> Self:
        """From whether the attack, and its control, worked on each target."""
        return cls(proportion(attack), proportion(control), baseline, len(attack))

    @classmethod
    def of_count(cls, exposed: int, users: int) -> Self:
        """From an exact count of the people who are exposed."""
        return cls(Estimate(exposed, exposed, exposed), Estimate(0, 0, 0), 0.0, users, "count")

    @classmethod
    def of_predictions(
        cls,
        predictions: CrossPredictions,
        control: Estimate,
        lengths: Ints,
        secret_classes: Collection[str] = (),
    ) -> Self:
        """`lengths` has each user's number of ratings. By default every class is a secret."""
        return cls(
            attack=predictions.auc,
            control=control,
            baseline=0.5,
            trials=int(np.count_nonzero(predictions.labels >= 0)),
            metric="auc",
            tail=_tail(predictions, lengths, secret_classes or predictions.classes),
            classes=predictions.classes,
            by_attacker=predictions.by_attacker,
        )

    @property
    def found(self) -> bool:
        return self.verdict == "leak"

    def size(self, figure: float) -> float:
        """How far a figure gets from a blind guess or a held-out control (0) to certainty (1)."""
        floor = max(self.control.value, self.baseline) if self.held_out_control else self.baseline
        return min((figure - floor) / (1 - floor), 1.0) if floor < 1 else 0.0

    @property
    def _bar(self) -> float:
        """What a leak must lie above."""
        if self.held_out_control:
            return max(self.control.high, self.baseline)
        # A control is noisy too, so it raises the bar only if it is itself above chance.
        return self.control.value if self.control.low > self.baseline else self.baseline

    def _verdict(self) -> Verdict:
        if self.attack.low > self._bar + (AUC_TOLERANCE if self.metric == "auc" else 0):
            return "leak"
        low_upper_end = self.size(self.attack.high) < GRADES[self.metric][0]
        too_few = self.metric == "auc" and self.trials < MIN_USERS_TO_CLEAR
        exposes_some = self.tail is not None and self.tail.stands_out
        if self.can_clear and low_upper_end and not too_few and not exposes_some:
            return "clear"
        return "inconclusive"


def attack_features(
    features: Sparse,
    secret: Attribute,
    lengths: Ints,
    attackers: Mapping[str, Attacker],
    seed: int,
    secret_classes: Collection[str] = (),
) -> Outcome | None:
    """Guess a secret from users × features. None if too few users have a label."""
    predictions = cross_predict(features, secret, seed=seed, attackers=attackers)
    if predictions is None:
        return None
    winner = {predictions.attacker: attackers[predictions.attacker]}
    control = shuffled_control(features, secret, winner, seed, FOLDS)
    return Outcome.of_predictions(predictions, control, lengths, secret_classes)


def shuffled_control(
    features: Sparse, secret: Attribute, attackers: Mapping[str, Attacker], seed: int, folds: int
) -> Estimate:
    """The AUC with the same labels on the wrong users, where there is nothing to find."""
    shuffled = replace(secret, values=np.random.default_rng(seed).permutation(secret.values))
    predictions = cross_predict(features, shuffled, seed=seed, attackers=attackers, folds=folds)
    assert predictions, "the attack ran on the same labels"
    return predictions.auc


def _tail(predictions: CrossPredictions, lengths: Ints, secret_classes: Collection[str]) -> Tail:
    labels = predictions.labels
    ranks = predictions.ranks()
    found = {}
    for label, name in enumerate(predictions.classes):
        others = (labels >= 0) & (labels != label)
        if name in secret_classes and others.sum() * FALSE_POSITIVE_RATE >= 1:
            found[name] = _above_threshold(ranks[labels == label, label], ranks[others, label])
    return Tail(
        true_positive_rate=_rate(np.hstack(list(found.values()))) if found else None,
        by_class={name: _rate(members) for name, members in found.items()},
        by_length=_by_length(predictions, lengths),
    )


def _above_threshold(members: Floats, others: Floats) -> Mask:
    """Whether each member passes the threshold, its interval's strict end, and its loose end."""
    allowed = int(FALSE_POSITIVE_RATE * (len(others) + 1))
    rate = proportion(np.arange(len(others)) < allowed)
    places = np.array([allowed, rate.low * len(others), rate.high * len(others)]).round()
    thresholds = np.sort(others)[-np.maximum(places, 1).astype(int)]
    return np.asarray(members > thresholds[:, None])


def _rate(found: Mask) -> Estimate:
    """The threshold comes from a few users, so its error is added to that of the count."""
    rate = proportion(found[0])
    strict, loose = found[1:].mean(axis=1)
    below = float(np.hypot(rate.value - rate.low, rate.value - strict))
    above = float(np.hypot(rate.high - rate.value, loose - rate.value))
    return Estimate(rate.value, max(rate.value - below, 0.0), min(rate.value + above, 1.0))


def _by_length(predictions: CrossPredictions, lengths: Ints) -> tuple[LengthGroup, ...]:
    scored = predictions.labels >= 0
    quarter = np.searchsorted(np.quantile(lengths[scored], [0.25, 0.5, 0.75]), lengths)
    groups = [scored & (quarter == index) for index in np.unique(quarter[scored])]
    return tuple(
        LengthGroup(int(lengths[group].min()), int(lengths[group].max()), int(group.sum()), auc)
        for group in groups
        if len(groups) > 1 and (auc := predictions.auc_among(group))
    )
