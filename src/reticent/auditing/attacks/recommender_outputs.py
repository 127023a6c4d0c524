"""What a team's own recommender holds or shows, as features, with the attackers that suit them."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize

from reticent.arrays import Floats, Sparse
from reticent.data.dataset import Dataset
from reticent.data.vocabulary import Vocabulary
from reticent.metrics.attackers import ALL_ATTACKERS, Fold, linear
from reticent.metrics.outcome import Observation


def observe_vectors(vectors: Floats) -> Observation:
    """A vector's length mostly tells how active its user is, so one attacker ignores it."""
    features, directions = map(StandardScaler().fit_transform, (vectors, normalize(vectors)))

    def by_direction(_: Sparse, fold: Fold) -> Floats:
        return linear(directions, fold)

    attackers = {**ALL_ATTACKERS, "linear (directions)": by_direction}
    return Observation(sp.csr_array(features), attackers)


def observe_lists(lists: Sequence[Sequence[str]], data: Dataset) -> Observation:
    """One list per user of `data`, as users × whether each item is in their list."""
    listed = [item for items in lists for item in items]
    items = Vocabulary(dict.fromkeys([*data.items, *listed]))
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    shown = sp.csr_array(
        (np.ones(len(listed), np.float32), items.rows(listed).astype(np.int32), starts),
        shape=(len(lists), len(items)),
    )
    histories, rated = normalize(data.ratings.matrix()), normalize(shown)[:, : len(data.items)]

    def from_histories(_: Sparse, fold: Fold) -> Floats:
        """Histories are longer than lists, so they teach more about which way each item leans."""
        classifier = LogisticRegression(C=3).fit(histories[fold.train], fold.labels)
        return np.asarray(classifier.predict_proba(rated[fold.test]))

    features = shown[:, np.unique(shown.indices)]
    return Observation(features, {**ALL_ATTACKERS, "linear, trained on histories": from_histories})
