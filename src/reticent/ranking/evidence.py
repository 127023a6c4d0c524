"""What a person gave, as the methods see it: by item row, and checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from numbers import Real
from typing import NamedTuple, TypeAlias

from reticent.arrays import Ints
from reticent.data.event_kinds import event_key
from reticent.data.scale import Scale
from reticent.errors import ReticentError


class Kind(IntEnum):
    UNKNOWN = 0  # not seen, which is evidence
    DISLIKE = 1
    LIKE = 2
    SKIP = 3  # withheld, which is not


SEEN = frozenset({Kind.LIKE, Kind.DISLIKE})


class Answer(NamedTuple):
    kind: Kind
    rating: float | None = None
    """Set if the like or dislike was given as a rating."""
    strength: float = 1.0
    """How much of a like or dislike it is. Only an event, such as a view, has less than 1."""
    event: str | None = None
    """The kind of event, as it was given."""


Answers: TypeAlias = Mapping[int, Answer]
Reply: TypeAlias = str | float
"""An answer as it is given: "like", "dislike", "unknown", "skip", a rating or an event."""


@dataclass(frozen=True)
class Evidence:
    """Everything that an interview knows of one person. No result depends on its order."""

    answers: Answers = field(default_factory=dict)
    known: Answers = field(default_factory=dict)
    """Ratings and events from outside the interview. They use up no questions."""
    favourites: tuple[int, ...] = ()
    """Item rows, in ascending order."""
    categories: tuple[int, ...] = ()
    """Positions among the model's categories, in ascending order."""

    @cached_property
    def by_item(self) -> Answers:
        """What is known and the answers as one, in order of item.

        An answer wins, unless it says nothing of an item that the person is known to have seen.
        """
        merged = {**self.known, **self.answers}
        for row in self.known.keys() & self.answers.keys():
            if self.answers[row].kind not in SEEN and self.known[row].kind in SEEN:
                merged[row] = self.known[row]
        return dict(sorted(merged.items()))

    @cached_property
    def with_favourites(self) -> Answers:
        """`by_item`, and a like for each favourite that it lacks."""
        return {**dict.fromkeys(self.favourites, Answer(Kind.LIKE)), **self.by_item}

    def by_work(self, works: Ints | None) -> "Evidence":
        """With each variant replaced by the row of its work. The kindest answer to a work wins."""
        if works is None:
            return self

        def merged(answers: Answers) -> Answers:
            ordered = sorted(answers.items(), key=lambda pair: _kindness(pair[1]))
            return {works.item(row): answer for row, answer in ordered}

        favourites = tuple(sorted({works.item(row) for row in self.favourites}))
        return Evidence(merged(self.answers), merged(self.known), favourites, self.categories)

    def with_answers(self, answers: Answers) -> "Evidence":
        return Evidence({**self.answers, **answers}, self.known, self.favourites, self.categories)

    def with_observed(self, observed: Answers) -> "Evidence":
        """A rating takes the place of what was known. An event does so if it is the stronger."""
        known = dict(self.known)
        answers = dict(self.answers)
        for row, new in observed.items():
            if new.event and row in self.by_item and _force(new) <= _force(self.by_item[row]):
                continue
            known[row] = new
            if row in answers and answers[row].kind in SEEN and new.kind in SEEN:
                answers[row] = Answer(new.kind, new.rating)
        return replace(self, answers=answers, known=known)


_WORDS = {kind.name.lower(): Answer(kind) for kind in Kind}


def parse_reply(reply: object, scale: Scale, events: Mapping[str, float] | None = None) -> Answer:
    """With `events`, which has the strength of each kind by its `event_key`, those count too."""
    if isinstance(reply, str) and reply in _WORDS:
        return _WORDS[reply]
    if isinstance(reply, str) and events and event_key(reply) in events:
        strength = events[event_key(reply)]
        kind = Kind.LIKE if strength > 0 else Kind.DISLIKE if strength < 0 else Kind.SKIP
        return Answer(kind, None, abs(strength), reply)
    if math.isfinite(rating := _as_number(reply)):
        if scale.implicit and rating > 0:
            return Answer(Kind.LIKE)
        if _on_scale(rating, scale):
            return Answer(Kind.LIKE if rating > scale.like_above else Kind.DISLIKE, rating)
    ratings = "" if scale.implicit else f", or a rating from {scale.low:g} to {scale.high:g}"
    kinds = ", or a kind of event such as 'view'" if events else ""
    raise ReticentError(
        f"{reply!r:.40} is not an answer. "
        f"Give 'like', 'dislike', 'unknown' or 'skip'{ratings}{kinds}."
    )


def as_reply(answer: Answer) -> Reply:
    if answer.rating is not None:
        return answer.rating
    return answer.event or answer.kind.name.lower()


def _force(answer: Answer) -> tuple[float, bool]:
    """As in training, a return takes back a purchase."""
    return answer.strength * (answer.kind in SEEN), answer.kind == Kind.DISLIKE


def _kindness(answer: Answer) -> tuple[int, float, float]:
    rank = -1 if answer.kind == Kind.SKIP else answer.kind
    return rank, answer.strength, -math.inf if answer.rating is None else answer.rating


def _as_number(reply: object) -> float:
    try:
        return float(reply) if isinstance(reply, Real) and not isinstance(reply, bool) else math.nan
    except OverflowError:
        return math.nan


def _on_scale(rating: float, scale: Scale) -> bool:
    # The ends were read as float32, so 0.1 as typed may fall a hair outside.
    nearest = min(max(rating, scale.low), scale.high)
    return math.isclose(rating, nearest, rel_tol=1e-6)
