"""One person's interview."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Literal

import numpy as np
from pydantic import BaseModel, StrictFloat, StrictStr, ValidationError

from reticent.arrays import Floats, Mask
from reticent.errors import ReticentError
from reticent.interview.answers import Answer, Answers, Kind, Reply, as_reply, parse_reply
from reticent.interview.method import Belief
from reticent.interview.outcomes import Exposure, Preview, Recommendation
from reticent.interview.preview import expected_effects
from reticent.interview.trained import Trained
from reticent.kernels.ranking import top


@dataclass(frozen=True, eq=False, repr=False)
class Session:
    """An interview so far. `Model.start` begins one.

    A session never changes: `answer` returns a new one, so to undo, keep the old one. Its results
    depend on which answers were given, and not on their order.
    """

    _trained: Trained
    _available: Mask | None = None
    _known: Answers = field(default_factory=dict)
    _given: Answers = field(default_factory=dict)

    @property
    def questions(self) -> list[str]:
        """The item ids on this screen, or none when the interview is over."""
        return [self._trained.catalogue.items[row] for row in self._screen]

    @property
    def answers(self) -> dict[str, Reply]:
        """The answers given so far, without the ratings that were known at the start."""
        return _replies(self._trained, self._given)

    def answer(self, answers: Mapping[str, Reply]) -> "Session":
        """Add "like", "dislike", "unknown" (not seen), "skip" or a rating, for any items."""
        return replace(self, _given={**self._given, **parse_answers(self._trained, answers)})

    def recommend(self, n: int = 10, exclude: Iterable[str] = ()) -> list[Recommendation]:
        """The best items that the user has not said they have seen.

        Items with too few raters to rank come last, with a score of 0.
        """
        if not isinstance(n, Integral) or n < 0:
            raise ReticentError(f"Can't make {n!r} recommendations. Give a whole number from 0 up.")
        catalogue = self._trained.catalogue
        eligible = self._eligible()
        if len(excluded := catalogue.rows(exclude)):
            eligible[excluded[excluded >= 0]] = False
        appeal = self._belief.appeal()
        best = top(appeal, eligible, n)
        return [
            Recommendation(catalogue.items[row], catalogue.titles[row], max(score, 0.0))
            for row, score in zip(best.tolist(), appeal[best].tolist(), strict=True)
        ]

    def predict(self, items: Iterable[str]) -> Floats:
        """Ratings on the data's own scale. An unknown item gets the user's expected mean."""
        scale = self._trained.outline.scale
        ratings = self._belief.ratings(self._trained.catalogue.rows(items))
        return np.clip(ratings, scale.low, scale.high)

    def exposure(self) -> dict[str, Exposure]:
        """What a service could guess from the answers, for each attribute in the model."""
        return {
            name: Exposure.of(self._belief.exposure(name), classes)
            for name, classes in self._trained.outline.attributes.items()
        }

    def preview(self) -> list[Preview]:
        """For each open question, the expected gain and leak of answering it."""
        trained, eligible = self._trained, self._eligible()
        previews = []
        for row in self._screen:
            effects = expected_effects(
                trained.interviewer, self._evidence, row, eligible, trained.outline.attributes
            )
            item, title = trained.catalogue.items[row], trained.catalogue.titles[row]
            previews.append(Preview(item, title, *effects))
        return previews

    @property
    def vector(self) -> Floats | None:
        """The user's expected vector in the space of `user_vectors`, if training had those."""
        vector = self._belief.vector()
        return vector.copy() if len(vector) else None

    def to_json(self) -> str:
        """The session as text, for `Model.resume`. It holds the answers: store it with care."""
        trained, available = self._trained, None
        if self._available is not None and self._available is not trained.available:
            available = list(trained.catalogue.items.take(np.flatnonzero(self._available)))
        saved = SavedSession(
            model=trained.id,
            answers=self.answers,
            known=_replies(trained, self._known),
            available=available,
        )
        return json.dumps(saved.model_dump())

    def __repr__(self) -> str:
        return f"<Session with {len(self._given)} answers and {len(self._screen)} open questions>"

    @cached_property
    def _evidence(self) -> Answers:
        return dict(sorted({**self._known, **self._given}.items()))

    @cached_property
    def _belief(self) -> Belief:
        return self._trained.interviewer.believe(self._evidence)

    @cached_property
    def _screen(self) -> list[int]:
        return self._trained.interviewer.screen(self._evidence, len(self._given), self._available)

    def _eligible(self) -> Mask:
        everything = np.ones(self._trained.outline.n_items, bool)
        eligible = everything if self._available is None else self._available.copy()
        seen = (Kind.LIKE, Kind.DISLIKE)
        eligible[[row for row, answer in self._evidence.items() if answer.kind in seen]] = False
        return eligible


class SavedSession(BaseModel):
    format: Literal[1] = 1
    model: str
    answers: dict[str, StrictStr | StrictFloat]
    known: dict[str, StrictStr | StrictFloat]
    available: list[str] | None

    @classmethod
    def parse(cls, text: str) -> "SavedSession":
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise ReticentError(
                "This is not a session that this version of Reticent can resume. "
                "Give the text that session.to_json() returned."
            ) from error


def parse_answers(trained: Trained, replies: Mapping[str, Reply]) -> dict[int, Answer]:
    if not hasattr(replies, "items"):
        raise ReticentError('Give the answers by item id, such as {"260": "like"}.')
    catalogue, scale = trained.catalogue, trained.outline.scale
    return {catalogue.row(item): parse_reply(reply, scale) for item, reply in replies.items()}


def _replies(trained: Trained, answers: Answers) -> dict[str, Reply]:
    return {trained.catalogue.items[row]: as_reply(answer) for row, answer in answers.items()}
