"""Infer attributes from the user vectors of a team's own recommender."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler, normalize

from reticent.arrays import Floats, Sparse
from reticent.auditing.context import Attack, AuditContext
from reticent.auditing.findings import Finding
from reticent.auditing.inference import Observation, infer_attributes
from reticent.auditing.inputs import MOST_USERS
from reticent.metrics.attackers import ALL_ATTACKERS, Fold, linear


def run(context: AuditContext) -> Iterator[Finding]:
    vectors = context.user_vectors
    assert vectors is not None
    among = context.labelled() & ~np.isnan(vectors).any(axis=1)
    sample = context.sample("The attack on vectors", among, MOST_USERS)
    yield from infer_attributes(
        context,
        [_observe(vectors[context.source.users.rows(sample.users)])],
        attack="vectors",
        origin="user vectors",
        sample=sample,
        population=among,
        remedy="Guard the vectors as you would guard the attribute itself.",
    )


def _observe(vectors: Floats) -> Observation:
    """A vector's length mostly tells how active its user is, so one attacker ignores it."""
    features = StandardScaler().fit_transform(vectors)
    directions = StandardScaler().fit_transform(normalize(vectors))

    def by_direction(_: Sparse, fold: Fold) -> Floats:
        return linear(directions, fold)

    attackers = {**ALL_ATTACKERS, "linear (directions)": by_direction}
    return Observation(sp.csr_array(features), attackers)


ATTACK = Attack(
    run,
    method="Attackers learn from some users' vectors and labels, and guess the labels of the "
    "others from their vectors alone. The control is the same attack on shuffled labels.",
    limit="max_auc",
    needs="user_vectors",
    on_request=True,
)
