"""Answers as the methods see them: by item row, and already checked."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple, TypeAlias


class Kind(IntEnum):
    UNKNOWN = 0  # not seen, which is evidence
    DISLIKE = 1
    LIKE = 2
    SKIP = 3  # withheld, which is not


class Answer(NamedTuple):
    kind: Kind
    rating: float | None = None
    """Set if the like or dislike was given as a rating."""


Answers: TypeAlias = Mapping[int, Answer]
