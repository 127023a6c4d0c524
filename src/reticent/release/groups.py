"""The attributes to hide, as columns of numbers with one row per user."""

from collections.abc import Sequence

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.metrics.auc import as_classes
from reticent.metrics.leak import MIN_CLASS

MIN_R_SQUARED = 0.25


class Indicators:
    """One attribute as users × classes.

    A user whose label is missing, or whose class is too small, is 0 in `one_hot` and `centred`, and
    so counts in no comparison of groups. `imputed` guesses their class, and edits follow it.
    """

    def __init__(self, attribute: Attribute, user_factors: Floats) -> None:
        self.one_hot = _one_hot(attribute)
        labelled = np.asarray(self.one_hot.any(axis=1))
        shares = (self.one_hot.sum(axis=0) / max(labelled.sum(), 1)).astype(np.float32)
        self.centred = (self.one_hot - shares) * labelled[:, None]
        self.imputed = shares + _impute(self.centred, labelled, user_factors)


class Contrasts:
    """All the attributes together, as uncorrelated columns of mean 0 and variance 1."""

    def __init__(self, attributes: Sequence[Indicators]) -> None:
        known = np.hstack([attribute.centred for attribute in attributes])
        imputed = np.hstack([attribute.imputed for attribute in attributes])
        imputed -= imputed.mean(axis=0, dtype=np.float64)
        variances, axes = np.linalg.eigh(known.T.astype(np.float64) @ known / len(known))
        real = variances > 1e-5 * variances.max()
        whiten = (axes[:, real] / np.sqrt(variances[real])).astype(np.float32)
        self.known, self.imputed = known @ whiten, imputed @ whiten


def comparable(attribute: Attribute) -> bool:
    """Whether two of its classes are large enough to be evened out."""
    return bool(_one_hot(attribute).shape[1] > 1)


def _one_hot(attribute: Attribute) -> Floats:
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


def _impute(centred: Floats, labelled: Mask, factors: Floats) -> Floats:
    """Regress the classes on the users' factors, and stretch the fit by 1 / R².

    A plain fit leans towards the mean, and would leave most of each group's difference in place.
    The stretched one is right on average within each group.
    """
    if labelled.all():
        return centred
    factors = factors - factors[labelled].mean(axis=0)
    train, truth = factors[labelled], centred[labelled]
    gram = train.T @ train
    ridge = np.diag(np.diag(gram) * len(gram) / len(train) + 1e-6)
    fit = factors @ np.linalg.solve(gram + ridge, train.T @ truth).astype(np.float32)
    r_squared = (fit[labelled] * truth).sum(axis=0) / ((truth**2).sum(axis=0) + 1e-9)
    return np.where(labelled[:, None], centred, fit / np.maximum(r_squared, MIN_R_SQUARED))
