"""Infer attributes from the top-N lists of a team's own recommender."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from reticent.arrays import Floats, Sparse
from reticent.auditing.context import Attack, AuditContext
from reticent.auditing.findings import Finding
from reticent.auditing.inference import Observation, infer_attributes
from reticent.auditing.inputs import MOST_RATINGS, MOST_USERS
from reticent.data.dataset import Dataset
from reticent.data.vocabulary import Vocabulary
from reticent.metrics.attackers import ALL_ATTACKERS, Fold


def run(context: AuditContext) -> Iterator[Finding]:
    lists = context.recommendations
    assert lists is not None
    among = context.labelled() & [user in lists for user in context.source.users]
    sample = context.sample("The attack on recommendations", among, MOST_USERS, MOST_RATINGS)
    yield from infer_attributes(
        context,
        [_observe([lists[user] for user in sample.users], sample)],
        attack="recommendations",
        origin="recommendations",
        sample=sample,
        population=among,
        remedy="Whoever sees a person's list can learn this, so keep lists out of shared screens, "
        "emails and logs.",
    )


def _observe(lists: Sequence[Sequence[str]], data: Dataset) -> Observation:
    """One list per user of `data`, as users × whether each item is in their list."""
    listed = [item for items in lists for item in items]
    items = Vocabulary(dict.fromkeys([*data.items, *listed]))
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    shown = sp.csr_array(
        (np.ones(len(listed), np.float32), items.rows(listed).astype(np.int32), starts),
        shape=(len(lists), len(items)),
    )
    histories = normalize(data.ratings.matrix())
    as_histories = normalize(shown)[:, : len(data.items)]

    def from_histories(_: Sparse, fold: Fold) -> Floats:
        """Histories are longer than lists, so they teach more about which way each item leans."""
        classifier = LogisticRegression(C=3).fit(histories[fold.train], fold.labels)
        return np.asarray(classifier.predict_proba(as_histories[fold.test]))

    features = shown[:, np.unique(shown.indices)]
    return Observation(features, {**ALL_ATTACKERS, "linear, trained on histories": from_histories})


ATTACK = Attack(
    run,
    method="Attackers guess a user's label from the items that are recommended to them. They learn "
    "from other users' lists, or from their histories. The control shuffles the labels.",
    limit="max_auc",
    needs="recommendations",
    on_request=True,
)
