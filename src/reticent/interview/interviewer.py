"""What every interview method provides. It works on item rows: `Session` adds ids and checks."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np
from pydantic import BaseModel

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.schema import Schema
from reticent.data.train_set import TrainSet
from reticent.interview.methods import METHODS
from reticent.interview.settings import Settings
from reticent.interview.transcripts import NO_ITEM, Transcripts
from reticent.ranking.evidence import Answer, Evidence


class Belief(Protocol):
    """What a method makes of one person's evidence."""

    def ratings(self, items: Ints) -> Floats:
        """Predicted ratings. Row -1 is an unknown item, and gets the user's expected mean."""

    def scores(self) -> Floats:
        """Per item, the method's own estimate of a like, which is one of the ranker's signals.

        It is -inf for an item that too few users have rated to tell.
        """

    def exposure(self, attribute: str) -> Floats:
        """The probability of each class, or a number's mean and standard deviation.

        People read this as what they gave away, so it must move as far as the evidence allows.
        `targets.py` turns attributes into columns that can be summed over users.
        """

    def answer_probabilities(self, item: int) -> Mapping[Answer, float]:
        """How likely each answer to an open question is."""


class Interviewer(Protocol):
    """A trained method. Subclass it, to inherit the two methods for many users."""

    schema: Schema
    settings: Settings
    config: Any
    """The method's own constants: an instance of its module's `Config`."""

    def believe(self, evidence: Evidence) -> Belief:
        """It must be quick: previews call it many times in a step."""

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        """The open questions: unanswered, available, and at most `settings.left_on_screen`."""

    def arrays(self) -> dict[str, Array]:
        """Everything that the model file must keep, beside the three attributes above."""

    def extended(self, schema: Schema) -> "Interviewer":
        """With further items and categories after its own, which nobody has rated or picked."""

    def next_screens(self, transcripts: Transcripts, available: Mask | None) -> Ints:
        """`screen` for many users, padded with NO_ITEM. Override it only to be faster."""
        screens = np.full((len(transcripts), self.settings.per_screen), NO_ITEM)
        for user, screen in enumerate(screens):
            questions = self.screen(transcripts.evidence(user), available)
            screen[: len(questions)] = questions
        return screens

    def attribute_guesses(
        self, transcripts: Transcripts, names: Sequence[str]
    ) -> dict[str, Floats]:
        """`Belief.exposure` for many users, with only the mean of a number."""
        beliefs = [self.believe(transcripts.evidence(user)) for user in range(len(transcripts))]
        widths = {name: len(self.schema.attributes[name]) or 1 for name in names}
        return {
            name: np.reshape([belief.exposure(name)[:width] for belief in beliefs], (-1, width))
            for name, width in widths.items()
        }


class Implementation(Protocol):
    """The names that a method's module defines.

    To support `protect`, it also defines `PenalizedTrainer`, which `leak_budget.py` describes.
    Training then always goes through that class. Its `without(users, fitted)` returns what `fit`
    returned, with whatever it can cheaply forget of these users left out.
    """

    Config: type[BaseModel]
    """The method's constants, each with a default. A model file stores them all."""

    def fit(self, train_set: TrainSet, settings: Settings, config: Any) -> Interviewer:
        """Learn from these users. Only items in `train_set.askable` may become questions."""

    def load(
        self, arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: Any
    ) -> Interviewer:
        """The inverse of `arrays`. Raises KeyError or ValueError if they don't fit together."""


def implementation_of(method: str) -> Implementation:
    return cast("Implementation", import_module(METHODS[method].module))
