"""Attackers that learn an attribute from some users' features and guess it for others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils import get_tags

from reticent.arrays import Floats, Ints, Sparse
from reticent.errors import ReticentError

BOOSTED_COLUMNS = 96
BOOSTED_TREES = 40
MIN_LEAF = 20
MOST_DENSE_CELLS = 100_000_000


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


class Classifier(Protocol):
    """A scikit-learn classifier, or a pipeline that ends in one."""

    def fit(self, features: Sparse, labels: Ints, /) -> object: ...

    def predict(self, features: Sparse, /) -> Ints: ...


Classifiers: TypeAlias = Classifier | Sequence[Classifier] | Mapping[str, Classifier]


def as_attackers(given: Classifiers) -> dict[str, Attacker]:
    """A team's own classifiers as attackers. Each is named by its key, or else by its class."""
    if not isinstance(given, Mapping):
        listed: list[Any] = [*given] if isinstance(given, list | tuple) else [given]
        given = {
            type(each).__name__ + f" {number}" * (len(listed) > 1): each
            for number, each in enumerate(listed, 1)
        }
    for classifier in given.values():
        if not isinstance(classifier, BaseEstimator) or not is_classifier(classifier):
            raise ReticentError(
                f"An attacker can't be {classifier!r:.60}. Give a scikit-learn classifier, such "
                "as RandomForestClassifier()."
            )
    return {f"{name} (added)": partial(_attack_with, name, each) for name, each in given.items()}


def _attack_with(name: str, template: Classifier, features: Sparse, fold: Fold) -> Floats:
    classifier = clone(template)
    unseeded = [
        key
        for key, value in classifier.get_params().items()
        if key.endswith("random_state") and value is None
    ]
    classifier.set_params(**dict.fromkeys(unseeded, 0))
    if not get_tags(classifier).input_tags.sparse:
        most_used = np.argsort(-np.bincount(features.indices, minlength=1), kind="stable")
        columns = np.sort(most_used[: MOST_DENSE_CELLS // features.shape[0]])
        features = features[:, columns].toarray()
    try:
        if hasattr(classifier, "predict_proba"):
            return fold.fit_predict(classifier, features)
        classifier.fit(features[fold.train], fold.labels)
        if not hasattr(classifier, "decision_function"):
            guesses = classifier.predict(features[fold.test])
            return np.asarray(np.eye(fold.labels.max() + 1)[guesses])
        margins = classifier.decision_function(features[fold.test])
    except (TypeError, ValueError) as error:
        raise ReticentError(f"The attacker {name} failed. Mend or drop it. {error}") from error
    margins = margins if margins.ndim == 2 else np.column_stack([0 * margins, margins])
    return np.asarray(softmax(margins, axis=1))
