"""What trees and lists share: answers lead to a profile, which predicts every item."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from reticent.arrays import Array, Mask
from reticent.data.schema import Schema
from reticent.data.stored import stored_floats
from reticent.interview.associations import Associations
from reticent.interview.interviewer import Interviewer
from reticent.interview.item_predictor import ItemPredictor
from reticent.interview.settings import Settings
from reticent.ranking.evidence import Answers, Evidence


class ProfileInterviewer(Interviewer):
    """It is made from a model file's arrays, with the arguments of `Implementation.load`."""

    def __init__(
        self, arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: Any
    ) -> None:
        self.schema = schema
        self.settings = settings
        self.config = config
        self.predictor = ItemPredictor.from_arrays(arrays, schema)
        self.associations = Associations.from_arrays(arrays, schema, config.associations)
        self._arrays = arrays

    def arrays(self) -> dict[str, Array]:
        return dict(self._arrays)

    def extended(self, schema: Schema) -> Self:
        arrays = self.arrays() | self.predictor.extended_arrays(schema)
        arrays |= self.associations.extended_arrays(schema)
        return type(self)(arrays, schema, self.settings, self.config)

    def _read_profiles(self, count: int) -> None:
        """A row for each node of a tree, or for each feature of a list."""
        rating_factors = self.predictor.rating_factors.shape[1]
        like_factors = self.predictor.like_factors.shape[1]
        self.profiles = stored_floats(self._arrays, "profiles", count, rating_factors)
        self.like_profiles = stored_floats(self._arrays, "tastes", count, like_factors)

    def _within_length(self, screen: list[int], evidence: Evidence) -> list[int]:
        return screen[: max(self.settings.length - len(evidence.answers), 0)]


def first_open(screens: Iterable[list[int]], answers: Answers, available: Mask | None) -> list[int]:
    """What is left to ask of the first screen that has anything left."""
    for screen in screens:
        unanswered = [item for item in screen if item not in answers]
        if open_items := [item for item in unanswered if available is None or available[item]]:
            return open_items
    return []
