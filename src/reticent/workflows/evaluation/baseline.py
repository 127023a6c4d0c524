"""What can be done without asking anything, in the shape of a session."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.interview.outcomes import Exposure, Recommendation

SHRINKAGE = 5


class NoQuestions:
    """The most liked items, each item's shrunk mean rating, and the typical user's attributes."""

    questions = ()

    def __init__(self, data: Dataset, attributes: Sequence[Attribute], available: Mask) -> None:
        ratings = data.ratings
        self._data, self._attributes = data, attributes
        self._likes = ratings.keep(data.scale.liked(ratings.values)).per_item()
        ranking = np.argsort(-self._likes, kind="stable")
        self._ranking = ranking[available[ranking]]
        sums = np.bincount(ratings.items, ratings.values, ratings.n_items)
        mean = sums.sum() / len(ratings)
        self._means = (sums + SHRINKAGE * mean) / (ratings.per_item() + SHRINKAGE)

    def start(self) -> Self:
        return self

    def recommend(self, n: int) -> list[Recommendation]:
        data = self._data
        return [
            Recommendation(data.items[row], data.titles[row], self._likes[row] / len(data.users))
            for row in self._ranking[:n].tolist()
        ]

    def predict(self, items: Iterable[str]) -> Floats:
        return np.asarray(self._means[self._data.items.rows(items)])

    def exposure(self) -> dict[str, Exposure]:
        return {known.name: _prior(known) for known in self._attributes if known.labelled.any()}


def _prior(attribute: Attribute) -> Exposure:
    values = attribute.values[attribute.labelled]
    if attribute.numeric:
        return Exposure.of(np.array([values.mean(), values.std()]), ())
    counts = np.bincount(values.astype(int), minlength=len(attribute.classes))
    return Exposure.of(counts / len(values), attribute.classes)
