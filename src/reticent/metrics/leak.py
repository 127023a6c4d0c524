"""How well the strongest of several retrained attackers tells an attribute from features.

"The strongest" is defined here and nowhere else. The scored users are cut into parts, and each part
meets the attacker that did best on the other parts, so luck can't flatter the result.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mode
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.attribute import Attribute
from reticent.metrics.attackers import ALL_ATTACKERS, Attacker, Fold
from reticent.metrics.auc import MIN_CLASS, as_classes, auc_and_variance, auc_interval, folded
from reticent.metrics.estimate import Estimate
from reticent.threads import in_order, single_threaded_blas

FOLDS = 5


class _Choice(NamedTuple):
    """The strongest attacker. Arrays are repeats × parts."""

    auc: Estimate
    attackers: Ints
    flipped: Mask


@dataclass(frozen=True, eq=False)
class CrossPredictions:
    """Every attacker's guesses for users that it did not learn from."""

    attackers: tuple[str, ...]
    classes: tuple[str, ...]
    labels: Ints
    """Per user, an index into `classes`, or -1 if they were not scored."""
    probabilities: Floats
    """Repeats × attackers × users × classes."""
    parts: Sequence[Sequence[Ints]]
    """Per repeat, the scored users. Parts are scored apart, as two fits don't share a scale."""
    variance_factor: int

    @property
    def auc(self) -> Estimate:
        """That of the strongest attacker. It is folded, so 0.5 is no leak."""
        return self._choice.auc

    @property
    def attacker(self) -> str:
        """The one that was strongest most often."""
        return self.attackers[mode(self._choice.attackers.ravel().tolist())]

    @property
    def by_attacker(self) -> dict[str, Estimate]:
        return {name: _pooled(self._scores[:, row]) for row, name in enumerate(self.attackers)}

    @cached_property
    def guesses(self) -> Floats:
        """Users × classes: the strongest attacker's probabilities. NaN for the unscored."""
        guesses = np.full(self.probabilities.shape[2:], np.nan)
        for part, attacker in zip(self.parts[0], self._choice.attackers[0], strict=True):
            guesses[part] = self.probabilities[0, attacker, part]
        return guesses

    def ranks(self) -> Floats:
        """The guesses as ranks from 0 to 1, which compare across parts."""
        ranks = np.zeros(self.guesses.shape)
        for part, flipped in zip(self.parts[0], self._choice.flipped[0], strict=True):
            guesses = -self.guesses[part] if flipped else self.guesses[part]
            ranks[part] = (rankdata(guesses, axis=0) - 0.5) / len(part)
        return ranks

    def auc_among(self, users: Mask) -> Estimate | None:
        """The strongest attacker's AUC on some users, or None if they are too few or too alike."""
        parts = [[part[users[part]] for part in repeat] for repeat in self.parts]
        class_sizes = (np.bincount(self.labels[part]) for repeat in parts for part in repeat)
        if any(np.count_nonzero(sizes >= 3) < 2 for sizes in class_sizes):
            return None
        return _strongest(self._score(parts)).auc

    @cached_property
    def _choice(self) -> _Choice:
        return _strongest(self._scores)

    @cached_property
    def _scores(self) -> Floats:
        return self._score(self.parts)

    def _score(self, parts: Sequence[Sequence[Ints]]) -> Floats:
        """Repeats × attackers × parts × (AUC, variance)."""
        scores = np.empty((len(parts), len(self.attackers), len(parts[0]), 2))
        for repeat, attacker, part in np.ndindex(scores.shape[:3]):
            users = parts[repeat][part]
            guesses = self.probabilities[repeat, attacker, users]
            scores[repeat, attacker, part] = auc_and_variance(self.labels[users], guesses)
        scores[..., 1] *= self.variance_factor
        return scores


def cross_predict(
    features: Sparse,
    attribute: Attribute,
    *,
    seed: int,
    attackers: Mapping[str, Attacker] = ALL_ATTACKERS,
    folds: int = FOLDS,
    repeats: int = 1,
    held_out: Mask | None = None,
) -> CrossPredictions | None:
    """Attack users × features. None unless two classes have MIN_CLASS labelled users each.

    By default every user is guessed by attackers fitted on the other folds. With `held_out`, only
    those users are scored, by attackers fitted once on the rest.
    """
    attribute = as_classes(attribute)
    sides = [attribute.labelled] if held_out is None else [held_out, ~held_out]
    sizes = np.min([_class_sizes(attribute, side) for side in sides], axis=0)
    classes = np.flatnonzero(sizes >= MIN_CLASS)
    if len(classes) < 2:
        return None

    usable = np.isin(attribute.values, classes)
    labels = np.searchsorted(classes, attribute.values)
    scored = np.flatnonzero(usable & sides[0])
    rows = _as_rows(features)
    all_parts = []
    probabilities = []
    for repeat in range(repeats):
        if held_out is None:
            parts = _stratified(scored, labels, folds, seed + repeat)
            splits = [(np.setdiff1d(scored, part), part) for part in parts]
        else:
            parts = _stratified(scored, labels, 2, seed + repeat)
            splits = [(np.flatnonzero(usable & ~held_out), scored)]
        plan = [Fold(train, labels[train], test) for train, test in splits]
        all_parts.append(parts)
        probabilities.append(_predict(rows, attackers, plan, len(classes)))
    return CrossPredictions(
        attackers=tuple(attackers),
        classes=tuple(attribute.classes[index] for index in classes),
        labels=np.where(usable & sides[0], labels, -1),
        probabilities=np.array(probabilities),
        parts=all_parts,
        # Cross-fitted users are used for both training and testing, which up to doubles it.
        variance_factor=2 if held_out is None else 1,
    )


def held_out_leak(
    features: Sparse, attribute: Attribute, held_out: Mask, seed: int
) -> Estimate | None:
    """The strongest attacker's AUC on the held-out users, if enough of them have a label."""
    predictions = cross_predict(features, attribute, seed=seed, held_out=held_out)
    return predictions.auc if predictions else None


def _class_sizes(attribute: Attribute, among: Mask) -> Ints:
    labels = attribute.values[among & attribute.labelled].astype(np.int64)
    return np.bincount(labels, minlength=len(attribute.classes))


def _stratified(users: Ints, labels: Ints, count: int, seed: int) -> list[Ints]:
    splitter = StratifiedKFold(count, shuffle=True, random_state=seed % 2**32)
    return [users[part] for _, part in splitter.split(users, labels[users])]


def _as_rows(features: Sparse) -> Sparse:
    """With no columns there is nothing to learn, but scikit-learn still wants one."""
    return sp.csr_array(features if features.shape[1] else (features.shape[0], 1), dtype=np.float32)


def _predict(
    features: Sparse, attackers: Mapping[str, Attacker], plan: Sequence[Fold], n_classes: int
) -> Floats:
    """Attackers × users × classes."""
    jobs = [(row, attack, fold) for row, attack in enumerate(attackers.values()) for fold in plan]

    def run(job: tuple[int, Attacker, Fold]) -> Floats:
        _, attack, fold = job
        with single_threaded_blas():  # OpenMP's limit holds only for the thread that sets it
            return attack(features, fold)

    predictions = np.zeros((len(attackers), features.shape[0], n_classes))
    with single_threaded_blas(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for (row, _, fold), guesses in zip(jobs, in_order(run, jobs), strict=True):
            predictions[row, fold.test] = guesses
    return predictions


def _strongest(scores: Floats) -> _Choice:
    aucs = scores[..., 0]
    elsewhere = (aucs.sum(axis=2, keepdims=True) - aucs) / (aucs.shape[2] - 1)
    best = np.abs(elsewhere - 0.5).argmax(axis=1)
    repeat, part = np.indices(best.shape)
    flipped = elsewhere[repeat, best, part] < 0.5
    chosen = scores[repeat, best, part]
    chosen[flipped, 0] = 1 - chosen[flipped, 0]
    return _Choice(_pooled(chosen), best, flipped)


def _pooled(scores: Floats) -> Estimate:
    """From repeats × parts × (AUC, variance). Repeats share their users, so they add no trials."""
    auc, variance = scores.mean(axis=(0, 1)).tolist()
    return folded(auc_interval(auc, variance / scores.shape[1]))
