"""The one AUC that every attribute is judged by.

Two classes have the usual AUC. More classes have the AUC of each against the rest, averaged by
class size. A number becomes two classes, split at its median. Under each, noise scores 0.5.
"""

import numpy as np
from scipy.special import expit, logit

from reticent.arrays import Floats, Ints, Mask
from reticent.data.attribute import Attribute
from reticent.metrics.estimate import Z_95, Estimate

MIN_CLASS = 10
"""A class or a value that fewer users have is not scored, and is never named."""


def as_classes(attribute: Attribute) -> Attribute:
    """Split a number into two classes, as evenly as its ties allow. Classes stay as they are."""
    if not attribute.numeric:
        return attribute
    numbers, counts = np.unique(attribute.values[attribute.labelled], return_counts=True)
    cut = numbers[np.abs(counts.cumsum() - counts.sum() / 2).argmin()] if len(numbers) else 0.0
    above = np.where(attribute.labelled, attribute.values > cut, np.nan)
    if np.count_nonzero(attribute.values == cut) < MIN_CLASS:
        return Attribute(attribute.name, above, ("the lower half", "the upper half"))
    return Attribute(attribute.name, above, (f"up to {cut:g}", f"above {cut:g}"))


def attribute_auc(attribute: Attribute, guesses: Floats) -> Estimate | None:
    """The unfolded AUC of fixed guesses, or None unless two classes are present.

    Guesses are users × classes, or one per user for a number or for the second of two classes.
    """
    known = attribute.labelled
    labels = as_classes(attribute).values[known].astype(np.int64)
    if len(np.unique(labels)) < 2:
        return None
    if guesses.ndim == 1:
        guesses = np.column_stack([-guesses, guesses])
    return auc_interval(*auc_and_variance(labels, guesses[known]))


def auc_and_variance(labels: Ints, guesses: Floats) -> tuple[float, float]:
    """DeLong's estimate, from how far each user moves the AUC. Needs two classes present."""
    present = np.unique(labels)
    auc = 0.0
    influence = np.zeros(len(labels))
    for label in present:
        members = labels == label
        class_auc, class_influence = _one_against_rest(members, guesses[:, label])
        auc += members.mean() * class_auc
        influence += members.mean() * class_influence
    return float(auc), float(np.square(influence).sum())


def auc_interval(auc: float, variance: float) -> Estimate:
    """Symmetric on the logit scale. A plain one is too short towards 0.5 when users are few."""
    if not variance or not 0 < auc < 1:
        return Estimate(auc, auc, auc)
    margin = Z_95 * variance**0.5 / (auc * (1 - auc))
    return Estimate(auc, float(expit(logit(auc) - margin)), float(expit(logit(auc) + margin)))


def folded(auc: Estimate) -> Estimate:
    """An attacker who is reliably wrong only has to flip the guess, so 0.3 leaks as 0.7 does."""
    if auc.value < 0.5:
        auc = Estimate(1 - auc.value, 1 - auc.high, 1 - auc.low)
    return Estimate(auc.value, max(auc.low, 0.5), auc.high)


def _one_against_rest(members: Mask, scores: Floats) -> tuple[float, Floats]:
    distinct, ranks = np.unique(scores, return_inverse=True)

    def share_beaten(group: Mask) -> Floats:
        """Per user, the share of the group with a lower score. A tie counts half."""
        counts = np.bincount(ranks[group], minlength=len(distinct))
        return np.asarray((counts.cumsum() - counts / 2)[ranks] / group.sum())

    wins = np.where(members, share_beaten(~members), 1 - share_beaten(members))
    auc = float(wins[members].mean())
    return auc, (wins - auc) / np.where(members, members.sum(), (~members).sum())
