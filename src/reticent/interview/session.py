"""One person's interview."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Literal

import numpy as np
from pydantic import BaseModel, StrictFloat, StrictStr, ValidationError

from reticent.arrays import Floats, Mask
from reticent.errors import ReticentError
from reticent.interview.evidence import Answers, Evidence, Kind, Reply, as_reply, parse_reply
from reticent.interview.interviewer import Belief
from reticent.interview.parts import ModelParts
from reticent.interview.preview import expected_effects
from reticent.interview.results import Exposure, Preview, Recommendation
from reticent.kernels.ranking import top


@dataclass(frozen=True, eq=False, repr=False)
class Session:
    """An interview so far. `Model.start` begins one.

    A session never changes: `answer` returns a new one, so to undo, keep the old one. Its results
    depend on which answers were given, and not on their order.

    Example:
        >>> session = reticent.load("demo.reticent").start()
        >>> while session.questions:
        ...     session = session.answer({item: "like" for item in session.questions})
        >>> len(session.answers)
        10
    """

    _parts: ModelParts
    _evidence: Evidence
    _available: Mask | None

    @property
    def questions(self) -> list[str]:
        """The item ids on this screen, or none when the interview is over."""
        return [self._parts.catalogue.items[row] for row in self._screen]

    @property
    def answers(self) -> dict[str, Reply]:
        """The answers given so far, without the ratings that were known at the start."""
        return self._replies(self._evidence.answers)

    def answer(self, answers: Mapping[str, Reply]) -> "Session":
        """Add answers, to the open questions or to any other items.

        Args:
            answers: For each item id, "like", "dislike", "unknown" (not seen), "skip" or a rating.

        Returns:
            A new session. This one stays as it was.

        Raises:
            ReticentError: An item is not in the catalogue, or a value is not an answer.

        Example:
            >>> start = reticent.load("demo.reticent").start()
            >>> later = start.answer({start.questions[0]: "like"})
            >>> len(start.answers), len(later.answers)
            (0, 1)
        """
        evidence = self._evidence.with_answers(parse_answers(self._parts, answers))
        return Session(self._parts, evidence, self._available)

    def recommend(self, n: int = 10, exclude: Iterable[str] = ()) -> list[Recommendation]:
        """The best items that the user has not said they have seen.

        Args:
            n: How many. If fewer exist, all of them are returned.
            exclude: Item ids to leave out. Unknown ids are ignored.

        Returns:
            The items, best first. Those with too few raters to rank come last, with a score of 0.

        Raises:
            ReticentError: `n` is not a whole number from 0 up.

        Example:
            >>> first, second = reticent.load("demo.reticent").start().recommend(2)
            >>> first.score >= second.score
            True
        """
        if not isinstance(n, Integral) or n < 0:
            raise ReticentError(f"Can't make {n!r} recommendations. Give a whole number from 0 up.")
        catalogue = self._parts.catalogue
        eligible = self._eligible()
        if len(excluded := catalogue.rows(exclude)):
            eligible[excluded[excluded >= 0]] = False
        scores = self._belief.scores()
        best = top(scores, eligible, n)
        return [
            Recommendation(catalogue.items[row], catalogue.titles[row], max(score, 0.0))
            for row, score in zip(best.tolist(), scores[best].tolist(), strict=True)
        ]

    def predict(self, items: Iterable[str]) -> Floats:
        """Predict the user's ratings.

        Args:
            items: Item ids. An unknown one gets the user's expected mean rating.

        Returns:
            One rating per item, on the data's own scale.

        Raises:
            ReticentError: `items` is not a list of ids.

        Example:
            >>> model = reticent.load("demo.reticent")
            >>> model.start().predict(model.items[:3]).shape
            (3,)
        """
        scale = self._parts.schema.scale
        ratings = self._belief.ratings(self._parts.catalogue.rows(items))
        return np.clip(ratings, scale.low, scale.high)

    def exposure(self) -> dict[str, Exposure]:
        """What a service could guess about the user from what they gave.

        Returns:
            A guess for each attribute in the model.

        Example:
            >>> exposure = reticent.load("demo.reticent").start().exposure()
            >>> sorted(exposure["gender"].probabilities)
            ['F', 'M']
        """
        return {
            name: Exposure.of(self._belief.exposure(name), classes)
            for name, classes in self._parts.schema.attributes.items()
        }

    def preview(self) -> list[Preview]:
        """What answering each open question is expected to bring, and to give away.

        Returns:
            One preview per open question, in the order of `questions`.

        Example:
            >>> (preview,) = reticent.load("demo.reticent").start().preview()
            >>> preview.gain > 0
            True
        """
        interviewer, catalogue = self._parts.interviewer, self._parts.catalogue
        return [
            Preview(
                catalogue.items[row],
                catalogue.titles[row],
                *expected_effects(interviewer, self._evidence, row, self._eligible()),
            )
            for row in self._screen
        ]

    @property
    def vector(self) -> Floats | None:
        """The user's expected vector in the space of `user_vectors`, if training had those."""
        vector = self._belief.vector()
        return vector.copy() if len(vector) else None

    def to_json(self) -> str:
        """Save the session. The text holds the user's answers, so store it with care.

        Returns:
            JSON text for `Model.resume`.

        Example:
            >>> model = reticent.load("demo.reticent")
            >>> session = model.start().answer({model.items[0]: "like"})
            >>> model.resume(session.to_json()).answers == session.answers
            True
        """
        catalogue, available = self._parts.catalogue, None
        if self._available is not None and self._available is not catalogue.available:
            available = list(catalogue.items.take(np.flatnonzero(self._available)))
        saved = SavedSession(
            model=self._parts.id,
            answers=self.answers,
            known=self._replies(self._evidence.known),
            available=available,
        )
        return json.dumps(saved.model_dump())

    def __repr__(self) -> str:
        return f"<Session with {len(self.answers)} answers and {len(self._screen)} open questions>"

    @cached_property
    def _belief(self) -> Belief:
        return self._parts.interviewer.believe(self._evidence)

    @cached_property
    def _screen(self) -> list[int]:
        return self._parts.interviewer.screen(self._evidence, self._available)

    def _eligible(self) -> Mask:
        everything = np.ones(self._parts.schema.n_items, bool)
        eligible = everything if self._available is None else self._available.copy()
        answers, seen = self._evidence.by_item, (Kind.LIKE, Kind.DISLIKE)
        eligible[[row for row, answer in answers.items() if answer.kind in seen]] = False
        return eligible

    def _replies(self, answers: Answers) -> dict[str, Reply]:
        return {self._parts.catalogue.items[row]: as_reply(a) for row, a in answers.items()}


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


def parse_answers(parts: ModelParts, replies: Mapping[str, Reply]) -> Answers:
    if not hasattr(replies, "items"):
        raise ReticentError('Give the answers by item id, such as {"260": "like"}.')
    catalogue, scale = parts.catalogue, parts.schema.scale
    return {catalogue.row(item): parse_reply(reply, scale) for item, reply in replies.items()}
