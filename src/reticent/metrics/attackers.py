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
    """The rows to learn from, their classes, and the rows to predict. `train` has every class."""

    train: Ints
    labels: Ints
    test: Ints

    def fit_predict(self, classifier: Any, features: Sparse) -> Floats:
        """Fit a scikit-learn classifier, and give each test row's probability of each class."""
        classifier.fit(features[self.train], self.labels)
        return np.asarray(classifier.predict_proba(features[self.test]))


Attacker: TypeAlias = Callable[[Sparse, Fold], Floats]
"""From everyone's features to `Fold.fit_predict`. It may hold other views of the same users."""


def linear(features: Sparse, fold: Fold) -> Floats:
    return fold.fit_predict(LogisticRegression(C=0.2, tol=3e-4, max_iter=300), features)


def boosted(features: Sparse, fold: Fold) -> Floats:
    """Shallow trees on the most used columns, which find what answers reveal only together."""
    uses = np.bincount(features[fold.train].indices, minlength=features.shape[1])
    count = np.clip(np.sum(uses >= MIN_LEAF), 1, BOOSTED_COLUMNS)
    columns = np.argsort(-uses, kind="stable")[:count]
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
    return fold.fit_predict(classifier, features[:, columns].toarray())


LINEAR: Mapping[str, Attacker] = {"linear": linear}
ALL_ATTACKERS: Mapping[str, Attacker] = {"linear": linear, "boosted": boosted}
