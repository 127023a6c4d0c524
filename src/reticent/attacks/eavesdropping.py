"""Infer attributes from an interview's transcripts: what was asked, and what was answered."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reticent.attacks.outcome import Outcome
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.vocabulary import Vocabulary
from reticent.interview.model import Model, parts_of
from reticent.interview.simulation import transcripts
from reticent.measures.leak import measure_leak


def eavesdrop(
    model: Model, data: Dataset, attributes: Sequence[Attribute], seed: int
) -> dict[str, Outcome]:
    """Each user answers from their ratings. An attribute with too few labels is left out."""
    # The model may ask about an item that nobody here has rated.
    items = Vocabulary(dict.fromkeys([*data.items, *model.items]))
    data = replace(data, items=items, ratings=replace(data.ratings, n_items=len(items)))
    heard = transcripts(model, data, stars=parts_of(model).outline.stars)
    outcomes = {}
    for attribute in attributes:
        shuffled = replace(
            attribute, values=np.random.default_rng(seed).permutation(attribute.values)
        )
        leak, control = (measure_leak(heard, labels, seed=seed) for labels in (attribute, shuffled))
        if leak.auc and control.auc:
            outcomes[attribute.name] = Outcome(leak.auc, control.auc, 0.5, leak.users)
    return outcomes
