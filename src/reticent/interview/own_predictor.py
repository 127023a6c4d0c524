"""A model's own attribute predictors, which every visitor downloads, as attackers."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from reticent.arrays import Floats, Sparse
from reticent.interview.evidence import Evidence
from reticent.interview.interviewer import Interviewer
from reticent.measures.attackers import Attacker, Fold

OWN_PREDICTOR = "the model's own predictor"


def own_predictors(interviewer: Interviewer, users: Iterable[Evidence]) -> dict[str, Attacker]:
    """Per attribute that the model exposes, an attacker with a row for each user's evidence."""
    attributes = interviewer.schema.attributes
    guesses: dict[str, list[Floats]] = {name: [] for name in attributes}
    for belief in map(interviewer.believe, users) if attributes else ():
        for name, classes in attributes.items():
            exposure = belief.exposure(name)
            guesses[name].append(np.log(exposure + 1e-9) if classes else exposure[:1])
    return {
        name: partial(_attack, StandardScaler().fit_transform(rows))
        for name, rows in guesses.items()
    }


def _attack(guesses: Floats, _: Sparse, fold: Fold) -> Floats:
    """The regression only maps the model's classes, or its number, to those that are scored."""
    return fold.fit_predict(LogisticRegression(), guesses)
