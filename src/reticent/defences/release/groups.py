"""The attributes to hide, as columns of numbers with one row per user."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.measures.auc import as_classes
from reticent.measures.leak import MIN_CLASS

WEAKEST_GUESS = 0.25


@dataclass(frozen=True, eq=False)
class Classes:
    """One attribute as users × classes."""

    members: Floats
    """1 for the user's class. All 0 if the label is missing or its class is too small."""
    contrasts: Floats
    """The same less each class's share, but still 0 for those users."""
    assumed: Floats
    """`members`, with a guess from their tastes for those users."""

    @classmethod
    def of(cls, attribute: Attribute, tastes: Floats) -> "Classes":
        members = _members(attribute)
        labelled = np.asarray(members.any(axis=1))
        shares = (members.sum(axis=0) / max(labelled.sum(), 1)).astype(np.float32)
        contrasts = (members - shares) * labelled[:, None]
        return cls(members, contrasts, shares + _with_guesses(contrasts, labelled, tastes))


@dataclass(frozen=True, eq=False)
class Groups:
    """All the attributes together, as uncorrelated columns."""

    known: Floats
    """Mean 0 and variance 1. A missing label is 0, so it counts in no comparison of groups."""
    assumed: Floats
    """The same, with missing labels guessed. Edits follow these."""

    @classmethod
    def of(cls, attributes: Sequence[Classes]) -> "Groups":
        known = np.hstack([classes.contrasts for classes in attributes])
        assumed = np.hstack([classes.assumed for classes in attributes])
        assumed -= assumed.mean(axis=0, dtype=np.float64)
        variances, axes = np.linalg.eigh(known.T.astype(np.float64) @ known / len(known))
        real = variances > 1e-5 * variances.max()
        whiten = (axes[:, real] / np.sqrt(variances[real])).astype(np.float32)
        return cls(known @ whiten, assumed @ whiten)


def comparable(attribute: Attribute) -> bool:
    """Whether two of its classes are large enough to be evened out."""
    return bool(_members(attribute).shape[1] > 1)


def _members(attribute: Attribute) -> Floats:
    labels = _quarters(attribute) if attribute.numeric else attribute.values
    classes, sizes = np.unique(labels[attribute.labelled], return_counts=True)
    return np.asarray(labels[:, None] == classes[sizes >= MIN_CLASS], np.float32)


def _quarters(number: Attribute) -> Floats:
    """Numbers as four classes, or as two where there are few users."""
    halves = as_classes(number).values
    quarters = 2 * halves
    for half in (halves == 0, halves == 1):
        upper = as_classes(number.take(half)).values
        if min(upper.sum(), (1 - upper).sum()) >= MIN_CLASS:
            quarters[half] += upper
    return quarters


def _with_guesses(contrasts: Floats, labelled: Mask, tastes: Floats) -> Floats:
    """Regress the contrasts on the tastes, and stretch the fit by 1 / R².

    A plain fit leans towards the mean, and would leave most of each group's difference in place.
    The stretched one is right on average within each group.
    """
    if labelled.all():
        return contrasts
    tastes = tastes - tastes[labelled].mean(axis=0)
    seen, truth = tastes[labelled], contrasts[labelled]
    gram = seen.T @ seen
    ridge = np.diag(np.diag(gram) * len(gram) / len(seen) + 1e-6)
    guesses = tastes @ np.linalg.solve(gram + ridge, seen.T @ truth).astype(np.float32)
    explained = (guesses[labelled] * truth).sum(axis=0) / ((truth**2).sum(axis=0) + 1e-9)
    return np.where(labelled[:, None], contrasts, guesses / np.maximum(explained, WEAKEST_GUESS))
