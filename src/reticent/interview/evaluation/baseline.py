"""What can be done without asking anything, in the shape of a session."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.attribute import Attribute
from reticent.data.cohort import Shard
from reticent.data.scale import Scale
from reticent.interview.evaluation.split import Split
from reticent.interview.results import Exposure, Recommendation

SHRINKAGE = 5


class PopularityBaseline:
    """The most liked items, each item's shrunk mean rating, and the typical user's attributes."""

    questions = ()

    def __init__(self, split: Split) -> None:
        cohort, self._catalogue = split.training.cohort, split.training.catalogue
        likes, raters, sums = cohort.shards.sum(_item_sums, cohort.scale)
        self._like_rates = likes / len(split.training_users)
        ranking, available = np.argsort(-likes, kind="stable"), self._catalogue.stock.works
        self._ranking = ranking if available is None else ranking[available[ranking]]
        self._means = (sums + SHRINKAGE * sums.sum() / raters.sum()) / (raters + SHRINKAGE)
        attributes = (
            attribute.take(split.training_users) for attribute in split.training.attributes
        )
        self._priors = {known.name: _prior(known) for known in attributes if known.labelled.any()}

    def start(self) -> Self:
        return self

    def recommend(self, n: int) -> list[Recommendation]:
        items, titles = self._catalogue.items, self._catalogue.titles
        return [
            Recommendation(items[row], titles[row], self._like_rates[row])
            for row in self._ranking[:n].tolist()
        ]

    def predict(self, items: Iterable[str]) -> Floats:
        return np.asarray(self._means[self._catalogue.rows(items)])

    def exposure(self) -> dict[str, Exposure]:
        return self._priors


def _item_sums(shard: Shard, scale: Scale) -> tuple[Ints, Ints, Floats]:
    ratings = shard.ratings
    sums = np.bincount(ratings.items, ratings.values, ratings.n_items).astype(float)
    return ratings.keep(scale.liked(ratings.values)).per_item(), ratings.per_item(), sums


def _prior(attribute: Attribute) -> Exposure:
    values = attribute.values[attribute.labelled]
    if attribute.numeric:
        return Exposure.of(np.array([values.mean(), values.std()]), ())
    counts = np.bincount(values.astype(int), minlength=len(attribute.classes))
    return Exposure.of(counts / len(values), attribute.classes)
