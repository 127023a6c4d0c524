"""Attackers that learn an attribute from some users' features and guess it for others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from reticent.arrays import Floats, Ints, Sparse

BOOSTED_COLUMNS = 96
BOOSTED_TREES = 40
MIN_LEAF = 20


@dataclass(frozen=True, eq=False)
class Fold:
    """The rows to learn from, their classes, and the rows to guess. Each class is among `seen`."""

    seen: Ints
    labels: Ints
    new: Ints

    def guess(self, classifier: Any, features: Sparse, new_features: Sparse = None) -> Floats:
        """Fit a scikit-learn classifier, and give each new row's probability of each class.

        `new_features` is for an attacker who learns on one kind of data and meets another.
        """
        classifier.fit(features[self.seen], self.labels)
        target = features if new_features is None else new_features
        return np.asarray(classifier.predict_proba(target[self.new]))


Attacker: TypeAlias = Callable[[Sparse, Fold], Floats]
"""From everyone's features to `Fold.guess`. It may close over other views of the same users."""


def linear(features: Sparse, fold: Fold) -> Floats:
    return fold.guess(LogisticRegression(C=0.2, tol=3e-4, max_iter=300), features)


def boosted(features: Sparse, fold: Fold) -> Floats:
    """Shallow trees on the most used columns, which find what answers reveal only together."""
    uses = np.bincount(features[fold.seen].indices, minlength=features.shape[1])
    count = np.clip(np.sum(uses >= MIN_LEAF), 1, BOOSTED_COLUMNS)
    usual = np.argsort(-uses, kind="stable")[:count]
    # Each round grows a tree per class, so many classes get fewer and bolder rounds.
    classes = int(fold.labels.max()) + 1
    rounds = BOOSTED_TREES if classes == 2 else max(4, BOOSTED_TREES // classes)
    classifier = HistGradientBoostingClassifier(
        learning_rate=0.15 if classes == 2 else 0.25,
        max_iter=rounds,
        max_depth=4,
        min_samples_leaf=MIN_LEAF,
        l2_regularization=10.0,
        early_stopping=False,
        random_state=0,
    )
    return fold.guess(classifier, features[:, usual].toarray())


LINEAR: Mapping[str, Attacker] = {"linear": linear}
ALL_ATTACKERS: Mapping[str, Attacker] = {"linear": linear, "boosted": boosted}
