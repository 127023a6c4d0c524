"""How well the strongest of several retrained attackers tells an attribute from features."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import mode

import numpy as np
import scipy.sparse as sp
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.attribute import Attribute
from reticent.metrics.attackers import ALL_ATTACKERS, Attacker, Fold
from reticent.metrics.auc import as_classes, auc_and_variance, auc_interval, folded
from reticent.metrics.estimate import Estimate
from reticent.threads import in_order, single_threaded_blas

MIN_CLASS = 10


@dataclass(frozen=True, eq=False)
class CrossPredictions:
    """Every attacker's guesses for users that it did not learn from."""

    probabilities: Floats
    """Attackers × users × classes."""
    classes: tuple[str, ...]
    labels: Ints
    """Per user, an index into `classes`, or -1 if they were not scored."""
    parts: Sequence[Ints]
    """The scored users. Parts are scored apart, since different fits don't share a scale."""
    variance_factor: int

    @cached_property
    def scores(self) -> Floats:
        """Attackers × parts × (AUC, variance)."""
        return self._score(self.parts)

    def _score(self, parts: Sequence[Ints]) -> Floats:
        pairs = [
            [auc_and_variance(self.labels[p], g[p]) for p in parts] for g in self.probabilities
        ]
        return np.multiply(pairs, [1, self.variance_factor])

    def auc_among(self, users: Mask) -> Estimate | None:
        """The strongest attacker's AUC on some users, or None if they are too few or too alike."""
        parts = [part[users[part]] for part in self.parts]
        counts = [np.bincount(self.labels[part], minlength=2) for part in parts]
        if any((each >= 3).sum() < 2 for each in counts):
            return None
        return _strongest(self._score(parts))[0]

    def ranks(self) -> Floats:
        """Users × classes: the strongest attacker's guesses, made comparable across parts."""
        ranks = np.zeros(self.probabilities.shape[1:])
        for part, attacker, flipped in zip(self.parts, *_strongest(self.scores)[1:], strict=True):
            guesses = self.probabilities[attacker, part]
            ranks[part] = (rankdata(-guesses if flipped else guesses, axis=0) - 0.5) / len(part)
        return ranks


@dataclass(frozen=True, eq=False)
class Leak:
    auc: Estimate | None
    """Folded, so 0.5 is no leak. None if it can't be measured, and then `reason` says why."""
    classes: tuple[str, ...]
    guesses: Floats = field(repr=False)
    """Users × classes: probabilities from an attacker who never saw the user. NaN if unscored."""
    users: int = 0
    """How many users were scored."""
    attacker: str = ""
    by_attacker: Mapping[str, Estimate] = field(default_factory=dict)
    reason: str = ""
    predictions: CrossPredictions | None = field(default=None, repr=False)


def measure_leak(
    features: Sparse,
    attribute: Attribute,
    *,
    seed: int,
    attackers: Mapping[str, Attacker] = ALL_ATTACKERS,
    folds: int = 5,
    held_out: Mask | None = None,
) -> Leak:
    """Attack users × features, ignoring missing labels and classes of under MIN_CLASS users.

    By default every user is guessed by attackers fitted on the other folds. With `held_out`, only
    those users are scored, by attackers fitted once on the rest. Either way, each part of the
    scored users meets the attacker that did best on the other parts.
    """
    attribute = as_classes(attribute)
    guesses = np.full((len(attribute.values), len(attribute.classes)), np.nan)
    sides = [attribute.labelled] if held_out is None else [held_out, ~held_out]
    classes = np.flatnonzero(np.all([_class_sizes(attribute, s) >= MIN_CLASS for s in sides], 0))
    if len(classes) < 2:
        reason = f"{attribute.name} needs two classes of at least {MIN_CLASS} labelled users each"
        return Leak(None, attribute.classes, guesses, reason=reason)

    usable = np.isin(attribute.values, classes)
    labels = np.searchsorted(classes, attribute.values)
    scored = np.flatnonzero(usable & sides[0])
    splitter = StratifiedKFold(
        folds if held_out is None else 2, shuffle=True, random_state=seed % 2**32
    )
    parts = [scored[part] for _, part in splitter.split(scored, labels[scored])]
    if held_out is None:
        splits = [(np.setdiff1d(scored, part), part) for part in parts]
    else:
        splits = [(np.flatnonzero(usable & ~held_out), scored)]
    plan = [Fold(train, labels[train], test) for train, test in splits]
    predictions = CrossPredictions(
        _cross_predict(_as_rows(features), attackers, plan, len(classes)),
        tuple(attribute.classes[index] for index in classes),
        np.where(usable & sides[0], labels, -1),
        parts,
        # Cross-fitted users are used for both training and testing, which up to doubles it.
        variance_factor=2 if held_out is None else 1,
    )
    auc, best, _ = _strongest(predictions.scores)
    guesses[scored] = 0
    for part, attacker in zip(parts, best, strict=True):
        guesses[np.ix_(part, classes)] = predictions.probabilities[attacker, part]
    return Leak(
        auc,
        attribute.classes,
        guesses,
        len(scored),
        list(attackers)[mode(best.tolist())],
        {name: _pooled(*row.T) for name, row in zip(attackers, predictions.scores, strict=True)},
        predictions=predictions,
    )


def shuffled(attribute: Attribute, seed: int) -> Attribute:
    """The same labels on the wrong users, for a control in which there is nothing to find."""
    return replace(attribute, values=np.random.default_rng(seed).permutation(attribute.values))


def _class_sizes(attribute: Attribute, among: Mask) -> Ints:
    labels = attribute.values[among & attribute.labelled].astype(np.int64)
    return np.bincount(labels, minlength=len(attribute.classes))


def _as_rows(features: Sparse) -> Sparse:
    """With no columns there is nothing to learn, but scikit-learn still wants one."""
    return sp.csr_array(features if features.shape[1] else (features.shape[0], 1), dtype=np.float32)


def _cross_predict(
    features: Sparse, attackers: Mapping[str, Attacker], plan: Sequence[Fold], n_classes: int
) -> Floats:
    """Attackers × users × classes."""
    jobs = [(row, attack, fold) for row, attack in enumerate(attackers.values()) for fold in plan]

    def run(job: tuple[int, Attacker, Fold]) -> Floats:
        with single_threaded_blas():  # OpenMP's limit holds only for the thread that sets it
            return job[1](features, job[2])

    predictions = np.zeros((len(attackers), features.shape[0], n_classes))
    with single_threaded_blas(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for (row, _, fold), guesses in zip(jobs, in_order(run, jobs), strict=True):
            predictions[row, fold.test] = guesses
    return predictions


def _strongest(scores: Floats) -> tuple[Estimate, Ints, Mask]:
    """The AUC, and per part the attacker that did best on the others and whether it is flipped."""
    aucs, parts = scores[..., 0], np.arange(scores.shape[1])
    elsewhere = (aucs.sum(axis=1, keepdims=True) - aucs) / (len(parts) - 1)
    best = np.abs(elsewhere - 0.5).argmax(axis=0)
    flipped, (chosen, variances) = elsewhere[best, parts] < 0.5, scores[best, parts].T
    return _pooled(np.where(flipped, 1 - chosen, chosen), variances), best, flipped


def _pooled(aucs: Floats, variances: Floats) -> Estimate:
    return folded(auc_interval(float(aucs.mean()), float(variances.mean()) / len(aucs)))
