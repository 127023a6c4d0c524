"""One person's interview."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Literal

import numpy as np
from pydantic import BaseModel, StrictFloat, StrictStr, ValidationError

from reticent.arrays import Floats, Mask
from reticent.data.catalogue import Stock, a_list
from reticent.errors import ReticentError
from reticent.interview import preview
from reticent.interview.interviewer import Belief
from reticent.interview.parts import ModelParts
from reticent.interview.reasons import Explainer
from reticent.interview.results import Exposure, Preview, Recommendation, explained
from reticent.metrics.top_k import top
from reticent.ranking.evidence import Answers, Evidence, Reply, as_reply, parse_reply
from reticent.ranking.ranker import Ranking
from reticent.ranking.rerank import eligible_items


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
    _given: Evidence
    _stock: Stock
    _ignored: tuple[str, ...] = ()
    _avoided: tuple[int, ...] = ()

    @property
    def questions(self) -> list[str]:
        """The item ids on this screen, or none when the interview is over."""
        return [self._shown(row)[0] for row in self._screen]

    @property
    def answers(self) -> dict[str, Reply]:
        """The answers given so far, without the ratings that were known at the start."""
        return self._replies(self._given.answers)

    @property
    def favourites(self) -> list[str]:
        """The item ids that the person named at the start."""
        return [self._parts.catalogue.items[row] for row in self._given.favourites]

    @property
    def categories(self) -> list[str]:
        """The categories that the person picked at the start."""
        return [self._parts.catalogue.categories[at] for at in self._given.categories]

    @property
    def avoid(self) -> list[str]:
        """The categories that are kept out of questions and picks."""
        return [self._parts.catalogue.categories[at] for at in self._avoided]

    @property
    def ignored(self) -> list[str]:
        """The ids and categories that were given, don't fit this model, and had no effect."""
        return list(self._ignored)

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
        given = self._given.with_answers(parse_answers(self._parts, answers))
        return replace(self, _given=given)

    def observe(self, events: Mapping[str, Reply]) -> "Session":
        """Add what the person has rated or done since. It uses up no questions.

        Args:
            events: For each item id, a rating, "like", "dislike", or a kind of event such as
                "view" or "purchase", which counts as it did in training. A rating takes the place
                of what was known of the item, and an event does so if it is the stronger. Ids
                that the model lacks are ignored, and listed in `ignored`.

        Returns:
            A new session. This one stays as it was.

        Raises:
            ReticentError: A value is not a rating or a kind of event.

        Example:
            >>> model = reticent.load("demo.reticent")
            >>> later = model.start().observe({model.items[0]: 5, model.items[1]: "view"})
            >>> model.items[0] in [pick.item for pick in later.recommend(100)]
            False
        """
        observed, ignored = parse_known(self._parts, events)
        ignored = tuple(dict.fromkeys((*self._ignored, *ignored)))
        return replace(self, _given=self._given.with_observed(observed), _ignored=ignored)

    def recommend(
        self,
        n: int = 10,
        exclude: Iterable[str] = (),
        *,
        novelty: float = 0.0,
        variety: float = 0.0,
        categories: Iterable[str] = (),
    ) -> list[Recommendation]:
        """The best items that the user has not said they have seen.

        Args:
            n: How many. If fewer exist, all of them are returned.
            exclude: Item ids to leave out. Unknown ids are ignored.
            novelty: From 0 to 1, how strongly to prefer less popular items.
            variety: From 0 to 1, how strongly to spread the list over the person's categories.
            categories: If any are given, only items in one of these.

        Returns:
            The items, best first, each with `item`, `title`, `score` and `because`. With ratings,
            all but three of those that the person marked "unknown" come last, with a score of 0.

        Raises:
            ReticentError: A number is out of range, or a category is not known.

        Example:
            >>> first, second = reticent.load("demo.reticent").start().recommend(2)
            >>> first.score >= second.score
            True
        """
        if not isinstance(n, Integral) or n < 0:
            raise ReticentError(f"Can't make {n!r} recommendations. Give a whole number from 0 up.")
        for name, value in ("novelty", novelty), ("variety", variety):
            if not (isinstance(value, float | Real) and 0 <= value <= 1):
                raise ReticentError(f"{name} can't be {value!r:.60}. Give a number from 0 to 1.")
        parts = self._parts
        evidence = self._evidence
        reranker = parts.reranker
        eligible = eligible_items(evidence, self._open, parts.schema.n_items)
        if exclude := list(a_list(exclude, "item ids")):
            excluded = parts.catalogue.work_rows(exclude)
            eligible[excluded[excluded >= 0]] = False
        if wanted := parts.category_positions(categories):
            eligible &= reranker.members(wanted)
        odds = self._ranking.odds
        keys, promotion = reranker.promoted(reranker.novel(odds, novelty), evidence, eligible)
        if demoted := reranker.demoted(keys, evidence, eligible):
            keys = keys.copy()
            keys[demoted] = 0
        if variety:
            rows = reranker.varied(keys, evidence, eligible, int(n), variety)
        else:
            rows = top(keys, eligible, n)
        odds = keys[rows] * reranker.fame[rows] ** (2 * novelty) if novelty else keys[rows]
        shown = [self._shown(row) for row in rows.tolist()]
        picks = {item: row for (item, _), row in zip(shown, rows.tolist(), strict=True)}
        explain = Explainer(parts, self._given, self._ranking, promotion, picks)
        return [
            explained(item, title, score, explain)
            for (item, title), score in zip(shown, (odds / (1 + odds)).tolist(), strict=True)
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
        ratings = self._belief.ratings(self._parts.catalogue.work_rows(items))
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

    def preview(
        self, *, categories: Iterable[str] = (), favourites: Iterable[str] = ()
    ) -> list[Preview]:
        """What each open question, or each choice of the opening, would bring and give away.

        Args:
            categories: Preview picking each of these, in place of the questions.
            favourites: Preview naming each of these item ids, in place of the questions.

        Returns:
            One preview per open question, in the order of `questions`. Or else one per category
            and then one per favourite. A category's name is both its `item` and its `title`.

        Raises:
            ReticentError: A category or an item is not known.

        Example:
            >>> start = reticent.load("demo.reticent").start()
            >>> (question,) = start.preview()
            >>> (horror,) = start.preview(categories=["horror"])
            >>> horror.gain > question.gain > 0
            True
        """
        parts = self._parts
        catalogue = parts.catalogue
        evidence = self._evidence
        available = self._open
        previews = []
        for at in parts.category_positions(categories):
            name = catalogue.categories[at]
            effects = preview.of_category(parts, evidence, at, available)
            previews.append(Preview(name, name, *effects))
        for row in catalogue.known_rows(favourites):
            work = row if catalogue.works is None else catalogue.works.item(row)
            effects = preview.of_favourite(parts, evidence, work, available)
            previews.append(Preview(catalogue.items[row], catalogue.titles[row], *effects))
        for row in () if previews else self._screen:
            item, title = self._shown(row)
            effects = preview.of_question(parts, evidence, row, available)
            previews.append(Preview(item, title, *effects))
        return previews

    @property
    def vector(self) -> Floats | None:
        """The user's vector in the space of `user_vectors`, if training had those."""
        return self._parts.vector(self._evidence, self._ranking)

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
        catalogue = self._parts.catalogue
        stated = self._stock.items
        available = None
        if stated is not None and stated is not catalogue.available:
            available = list(catalogue.items.take(np.flatnonzero(stated)))
        saved = SavedSession(
            format=3,
            model=self._parts.id,
            answers=self.answers,
            known=self._replies(self._given.known),
            available=available,
            favourites=self.favourites,
            categories=self.categories,
            avoid=self.avoid,
        )
        return json.dumps(saved.model_dump())

    def __repr__(self) -> str:
        return f"<Session with {len(self.answers)} answers and {len(self._screen)} open questions>"

    @cached_property
    def _evidence(self) -> Evidence:
        return self._given.by_work(self._parts.catalogue.works)

    @cached_property
    def _belief(self) -> Belief:
        return self._parts.interviewer.believe(self._evidence)

    @cached_property
    def _ranking(self) -> Ranking:
        return self._parts.rank(self._evidence)

    @cached_property
    def _open(self) -> Mask | None:
        """The works that may be asked and recommended. None is all of them."""
        in_stock = self._stock.works
        if not self._avoided:
            return in_stock
        avoided = self._parts.reranker.members(self._avoided)
        if (works := self._parts.catalogue.works) is not None:
            avoided[works[avoided]] = True
        return ~avoided if in_stock is None else in_stock & ~avoided

    @cached_property
    def _screen(self) -> list[int]:
        screen = self._parts.screen(self._evidence, self._open)
        return (
            [] if preview.stops_early(self._parts, self._evidence, screen, self._open) else screen
        )

    def _shown(self, row: int) -> tuple[str, str]:
        """The id and title of a work's available variant."""
        catalogue = self._parts.catalogue
        row = self._stock.substitutes.get(row, row)
        return catalogue.items[row], catalogue.titles[row]

    def _replies(self, answers: Answers) -> dict[str, Reply]:
        return {self._parts.catalogue.items[row]: as_reply(a) for row, a in answers.items()}


class SavedSession(BaseModel):
    format: Literal[1, 2, 3] = 1
    """Only 3 is written. Format 1 has no opening, and 2 has no `avoid` or kinds of event."""
    model: str
    answers: dict[str, StrictStr | StrictFloat]
    known: dict[str, StrictStr | StrictFloat]
    available: list[str] | None
    favourites: list[str] = []
    categories: list[str] = []
    avoid: list[str] = []

    @classmethod
    def parse(cls, text: str) -> "SavedSession":
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise ReticentError(
                "This is not a session that this version of Reticent can resume. "
                "Give the text that session.to_json() returned."
            ) from error


def parse_answers(
    parts: ModelParts, replies: Mapping[str, Reply], events: Mapping[str, float] | None = None
) -> Answers:
    if not hasattr(replies, "items"):
        raise ReticentError('Give the answers by item id, such as {"260": "like"}.')
    row = parts.catalogue.row
    scale = parts.schema.scale
    return {row(item): parse_reply(reply, scale, events) for item, reply in replies.items()}


def parse_known(parts: ModelParts, replies: Mapping[str, Reply]) -> tuple[Answers, tuple[str, ...]]:
    """Ratings and events of the model's items, and the ids of the rest."""
    kept, ignored = in_catalogue(parts, replies)
    return parse_answers(parts, kept, parts.events), ignored


def in_catalogue(
    parts: ModelParts, replies: Mapping[str, Reply]
) -> tuple[Mapping[str, Reply], tuple[str, ...]]:
    """The replies to the model's items, and the ids of the rest."""
    if not hasattr(replies, "items"):
        return replies, ()
    items = parts.catalogue.items
    ignored = tuple(str(item) for item, _ in replies.items() if items.find(item) is None)
    if not ignored:
        return replies, ()
    logging.getLogger("reticent").warning(
        "Ignored %d answers to items that this model does not have.", len(ignored)
    )
    return {item: reply for item, reply in replies.items() if items.find(item) is not None}, ignored
