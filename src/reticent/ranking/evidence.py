"""What a person gave, as the methods see it: by item row, and checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from numbers import Real
from typing import NamedTuple, TypeAlias

from reticent.arrays import Ints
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


Answers: TypeAlias = Mapping[int, Answer]
Reply: TypeAlias = str | float
"""An answer as it is given: "like", "dislike", "unknown", "skip" or a rating."""


@dataclass(frozen=True)
class Evidence:
    """Everything that an interview knows of one person. No result depends on its order."""

    answers: Answers = field(default_factory=dict)
    known: Answers = field(default_factory=dict)
    """Ratings from before the interview. They use up no questions."""
    favourites: tuple[int, ...] = ()
    """Item rows, in ascending order."""
    categories: tuple[int, ...] = ()
    """Positions among the model's categories, in ascending order."""

    @cached_property
    def by_item(self) -> Answers:
        """The known ratings and the answers as one, in order of item. An answer wins."""
        return dict(sorted({**self.known, **self.answers}.items()))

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


_WORDS = {kind.name.lower(): Answer(kind) for kind in Kind}


def parse_reply(reply: object, scale: Scale) -> Answer:
    if isinstance(reply, str) and reply in _WORDS:
        return _WORDS[reply]
    if math.isfinite(rating := _as_number(reply)):
        if scale.implicit and rating > 0:
            return Answer(Kind.LIKE)
        if _on_scale(rating, scale):
            return Answer(Kind.LIKE if rating > scale.like_above else Kind.DISLIKE, rating)
    ratings = "" if scale.implicit else f", or a rating from {scale.low:g} to {scale.high:g}"
    raise ReticentError(
        f"{reply!r:.40} is not an answer. Give 'like', 'dislike', 'unknown' or 'skip'{ratings}."
    )


def as_reply(answer: Answer) -> Reply:
    return answer.kind.name.lower() if answer.rating is None else answer.rating


def _kindness(answer: Answer) -> tuple[int, float]:
    rank = -1 if answer.kind == Kind.SKIP else answer.kind
    return rank, -math.inf if answer.rating is None else answer.rating


def _as_number(reply: object) -> float:
    try:
        return float(reply) if isinstance(reply, Real) and not isinstance(reply, bool) else math.nan
    except OverflowError:
        return math.nan


def _on_scale(rating: float, scale: Scale) -> bool:
    # The ends were read as float32, so 0.1 as typed may fall a hair outside.
    nearest = min(max(rating, scale.low), scale.high)
    return math.isclose(rating, nearest, rel_tol=1e-6)
