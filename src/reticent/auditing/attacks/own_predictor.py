"""A model's own attribute predictors, which every visitor downloads, as attackers."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from reticent.arrays import Floats, Sparse
from reticent.interview.interviewer import Interviewer
from reticent.interview.transcripts import Transcripts
from reticent.metrics.attackers import Attacker, Fold

OWN_PREDICTOR = "the model's own predictor"


def own_predictors(interviewer: Interviewer, heard: Transcripts) -> dict[str, Attacker]:
    """Per attribute that the model exposes, an attacker with a row for each transcript."""
    attributes = interviewer.schema.attributes
    attackers: dict[str, Attacker] = {}
    for name, guesses in interviewer.attribute_guesses(heard, list(attributes)).items():
        linear = np.log(guesses + 1e-9) if attributes[name] else guesses
        attackers[name] = partial(_attack, StandardScaler().fit_transform(linear))
    return attackers


def _attack(guesses: Floats, _: Sparse, fold: Fold) -> Floats:
    """The regression only maps the model's classes, or its number, to those that are scored."""
    return fold.fit_predict(LogisticRegression(), guesses)
