"""Attackers who learn an attribute from users' rating histories."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import scipy.sparse as sp
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.metrics.attackers import Attacker, Fold
from reticent.metrics.linear_models import per_rating, svd_factors, unit_entries, user_sums
from reticent.threads import single_threaded_blas

FACTORS = 32
POPULAR_ITEMS = (16, 96)
POPULAR_SHARE = 0.02
ROUNDS = 50
BOOSTED_USERS = 15_000
INTERCEPT_SCALE = 0.3
"""An intercept on the scale of the other features converges in under half the iterations."""


@dataclass(frozen=True, eq=False)
class Histories:
    """Users' ratings as features. Rows have unit length, so a heavy user counts no more."""

    ratings: Ratings
    scale: Scale
    columns: Ints
    """The items that become features."""

    @cached_property
    def items(self) -> Sparse:
        """Which items were rated."""
        return normalize(self.ratings.matrix())[:, self.columns]

    @cached_property
    def values(self) -> Sparse:
        return normalize(self.ratings.matrix(self._stars))[:, self.columns]

    @cached_property
    def opinions(self) -> Sparse:
        """Which items were rated, beside how far each rating is from the user's mean."""
        centred = self._stars - per_rating(self.ratings, self._user_means(self._stars))
        opinions = self.ratings.matrix(centred * unit_entries(self.ratings) / 2)[:, self.columns]
        return sp.hstack([self.items, opinions], format="csr")

    @cached_property
    def item_summary(self) -> Floats:
        """For trees: the main directions of taste, and the habits that a defence may disturb."""
        popularity = np.log(self.ratings.per_item()[self.ratings.items])
        habits = [self._counts, self._user_means(popularity), self._user_means(popularity**2)]
        popular = self.ratings.matrix()[:, self._popular].toarray()
        return np.column_stack([_factors(self.items), popular, *habits]).astype(np.float32)

    @cached_property
    def value_summary(self) -> Floats:
        mean = self._user_means(self._stars)
        habits = [self._counts, mean, self._user_means(self._stars**2) - mean**2]
        popular = self.ratings.matrix(self._stars)[:, self._popular].toarray()
        return np.column_stack([_factors(self.values), popular, *habits]).astype(np.float32)

    @cached_property
    def _stars(self) -> Floats:
        """Any scale as 1 to 5, so that no rating looks like an unrated item."""
        low = self.scale.low
        high = self.scale.high
        return np.asarray(1 + 4 * (self.ratings.values - low) / (high - low or 1), np.float32)

    @property
    def _popular(self) -> Ints:
        """The most rated items, as many as there are users to learn about."""
        popular = self.columns[: np.clip(self.ratings.n_users // 30, *POPULAR_ITEMS)]
        # An item that few have costs the trees as much time as any, and the factors cover it.
        return popular[self.ratings.per_item()[popular] >= POPULAR_SHARE * self.ratings.n_users]

    @cached_property
    def _counts(self) -> Ints:
        return np.maximum(self.ratings.per_user(), 1)

    def _user_means(self, entries: Floats) -> Floats:
        return user_sums(self.ratings, entries) / self._counts


class LinearAttacker:
    """Logistic regression on one view. It keeps its fits, to try them on other histories."""

    def __init__(self, train: Histories, view: str) -> None:
        self._view = view
        self._train = _with_constant(getattr(train, view))
        self._fits: dict[bytes, LogisticRegression] = {}

    def against(self, histories: Histories) -> Attacker:
        return partial(self._guess, _with_constant(getattr(histories, self._view)))

    def _guess(self, features: Sparse, _: Sparse, fold: Fold) -> Floats:
        key = fold.train.tobytes() + fold.labels.tobytes()
        if key not in self._fits:
            classifier = LogisticRegression(C=3, fit_intercept=False)
            self._fits[key] = classifier.fit(self._train[fold.train], fold.labels)
        return np.asarray(self._fits[key].predict_proba(features[fold.test]))


def boosted_attacker(summary: Floats) -> Attacker:
    """Trees are slow, so on large data they learn from the first users alone."""

    def guess(_: Sparse, fold: Fold) -> Floats:
        # Each round grows a tree per class, so many classes get fewer rounds.
        classes = int(fold.labels.max()) + 1
        classifier = HistGradientBoostingClassifier(
            max_iter=ROUNDS if classes == 2 else max(3, ROUNDS // classes),
            learning_rate=0.18,
            max_leaf_nodes=int(np.clip(len(fold.train) // 300, 4, 16)),
            max_bins=63,
            l2_regularization=5.0,
            early_stopping=False,
            random_state=0,
        )
        one_of_each = np.unique(fold.labels, return_index=True)[1]
        few = np.union1d(one_of_each, np.arange(len(fold.train))[:BOOSTED_USERS])
        return Fold(fold.train[few], fold.labels[few], fold.test).fit_predict(classifier, summary)

    return guess


def _with_constant(features: Sparse) -> Sparse:
    constant = np.full((features.shape[0], 1), INTERCEPT_SCALE, np.float32)
    return sp.hstack([features, constant], format="csr")


def _factors(rows: Sparse) -> Floats:
    with single_threaded_blas():
        return np.asarray(rows @ svd_factors(rows, FACTORS, np.random.default_rng(0)))
