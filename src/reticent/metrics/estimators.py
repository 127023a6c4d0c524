"""A team's own scikit-learn classifiers, as attackers."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags

from reticent.arrays import Floats, Ints, Sparse
from reticent.errors import ReticentError
from reticent.metrics.attackers import Attacker, Fold

MOST_DENSE_CELLS = 100_000_000


class Classifier(Protocol):
    """A scikit-learn classifier, or a pipeline that ends in one."""

    def fit(self, features: Sparse, labels: Ints, /) -> object: ...

    def predict(self, features: Sparse, /) -> Ints: ...


Classifiers: TypeAlias = Classifier | Sequence[Classifier] | Mapping[str, Classifier]


def as_attackers(given: Classifiers) -> dict[str, Attacker]:
    """Each is named by its key, or else by its class."""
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
    return {f"{name} (added)": partial(_attack, name, each) for name, each in given.items()}


def _attack(name: str, template: Classifier, features: Sparse, fold: Fold) -> Floats:
    classifier = clone(template)
    unseeded = [
        key
        for key, value in classifier.get_params().items()
        if key.endswith("random_state") and value is None
    ]
    classifier.set_params(**dict.fromkeys(unseeded, 0))
    if not get_tags(classifier).input_tags.sparse:
        most_used = np.argsort(-np.bincount(features.indices, minlength=1), kind="stable")
        features = features[
            :, np.sort(most_used[: MOST_DENSE_CELLS // features.shape[0]])
        ].toarray()
    try:
        if hasattr(classifier, "predict_proba"):
            return fold.fit_predict(classifier, features)
        classifier.fit(features[fold.train], fold.labels)
        if not hasattr(classifier, "decision_function"):
            return np.asarray(
                np.eye(fold.labels.max() + 1)[classifier.predict(features[fold.test])]
            )
        margins = classifier.decision_function(features[fold.test])
    except (TypeError, ValueError) as error:
        raise ReticentError(f"The attacker {name} failed. Mend or drop it. {error}") from error
    margins = margins if margins.ndim == 2 else np.column_stack([0 * margins, margins])
    return np.asarray(softmax(margins, axis=1))
