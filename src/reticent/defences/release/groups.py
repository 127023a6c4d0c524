"""The attributes to hide, as uncorrelated columns of numbers with one row per user."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.measures.auc import as_classes
from reticent.measures.leak import MIN_CLASS

WEAKEST_GUESS = 0.25


@dataclass(frozen=True, eq=False)
class Groups:
    known: Floats
    """Mean 0 and variance 1. A missing label is 0, so it counts in no comparison of groups."""
    assumed: Floats
    """The same, with missing labels guessed from the user's tastes. Edits follow these."""

    @classmethod
    def of(cls, attributes: Sequence[Attribute], tastes: Floats) -> "Groups":
        columns = [_contrasts(attribute) for attribute in attributes]
        guessed = [
            _with_guesses(contrasts, attribute.labelled, tastes)
            for contrasts, attribute in zip(columns, attributes, strict=True)
        ]
        known, assumed = np.hstack(columns), np.hstack(guessed)
        variances, axes = np.linalg.eigh(known.T.astype(np.float64) @ known / len(known))
        real = variances > 1e-5 * variances.max()
        whiten = (axes[:, real] / np.sqrt(variances[real])).astype(np.float32)
        return cls(known @ whiten, assumed @ whiten)


def comparable(attribute: Attribute) -> bool:
    """Whether two of its classes are large enough to be evened out."""
    return _contrasts(attribute).shape[1] > 1


def _contrasts(attribute: Attribute) -> Floats:
    """A centred indicator for each class that is large enough to be compared."""
    labels = _quarters(attribute) if attribute.numeric else attribute.values
    classes, sizes = np.unique(labels[attribute.labelled], return_counts=True)
    members = (labels[:, None] == classes[sizes >= MIN_CLASS]).astype(np.float32)
    members[attribute.labelled] -= members[attribute.labelled].mean(axis=0, dtype=np.float64)
    return members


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
