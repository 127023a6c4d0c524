"""The people whom an average hides: those guessed with confidence, and those with long histories.

The first is the true-positive rate at a low false-positive rate (Carlini et al. 2022).
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.metrics.estimate import Estimate, proportion
from reticent.metrics.leak import Leak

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


def tail_of(leak: Leak, lengths: Ints, secret_classes: Collection[str] = ()) -> Tail:
    """`lengths` has each user's number of ratings. By default every class is a secret."""
    assert leak.predictions
    labels, scores = leak.predictions.labels, leak.predictions.ranks()
    found, by_class = [], {}
    for label, name in enumerate(leak.predictions.classes):
        others = (labels >= 0) & (labels != label)
        wanted = name in secret_classes or not secret_classes
        if wanted and others.sum() * FALSE_POSITIVE_RATE >= 1:
            found.append(_found(scores[labels == label, label], scores[others, label]))
            by_class[name] = _rate(found[-1])
    overall = _rate(np.hstack(found)) if found else None
    return Tail(overall, by_class, _by_length(leak, lengths))


def _found(members: Floats, others: Floats) -> Mask:
    """Per member, whether they pass the threshold, and either end of that threshold's interval."""
    allowed = int(FALSE_POSITIVE_RATE * (len(others) + 1))
    rate = proportion(np.arange(len(others)) < allowed)
    places = np.array([allowed, rate.low * len(others), rate.high * len(others)]).round()
    thresholds = np.sort(others)[-np.maximum(places, 1).astype(int)]
    return np.asarray(members > thresholds[:, None])


def _rate(found: Mask) -> Estimate:
    """The threshold comes from a few users, so its error is added to that of the count."""
    rate, (strict, loose) = proportion(found[0]), found[1:].mean(axis=1)
    below = np.hypot(rate.value - rate.low, rate.value - strict)
    above = np.hypot(rate.high - rate.value, loose - rate.value)
    return Estimate(
        rate.value, float(max(rate.value - below, 0)), float(min(rate.value + above, 1))
    )


def _by_length(leak: Leak, lengths: Ints) -> tuple[LengthGroup, ...]:
    assert leak.predictions
    scored = leak.predictions.labels >= 0
    quarter = np.searchsorted(np.quantile(lengths[scored], [0.25, 0.5, 0.75]), lengths)
    groups = [scored & (quarter == index) for index in np.unique(quarter[scored])]
    return tuple(
        LengthGroup(int(lengths[group].min()), int(lengths[group].max()), int(group.sum()), auc)
        for group in groups
        if len(groups) > 1 and (auc := leak.predictions.auc_among(group))
    )
