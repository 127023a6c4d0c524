"""Interview many users at once, each answering from their ratings.

Only `start`, `questions` and `answer` are used, so anyone's interview can be simulated. Users who
have given the same answers share one session.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Ints, Sparse
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.interview.answers import Reply

MOST_SCREENS = 100
STAR_GRADES = 11


class Interview(Protocol):
    """A `Model`, or anything else whose `start` returns a session."""

    def start(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class Step:
    """Where some users stand after the same answers to `screens` screens."""

    session: Any
    users: Ints
    screens: int
    replies: Mapping[str, Reply]
    """Their answers to the latest screen."""
    last: bool


def simulate(
    interview: Interview, data: Dataset, *, stars: bool, screens: int = MOST_SCREENS
) -> Iterator[Step]:
    """Every step of every user, depth first, so that few sessions are alive at a time."""
    respondents = _Respondents(data, stars)
    waiting: list[tuple[Any, Ints, int, dict[str, Reply]]]
    waiting = [(interview.start(), np.arange(len(data.users)), 0, {})]
    while waiting:
        before, users, done, replies = waiting.pop()
        session = _answered(before, replies) if replies else before
        questions = list(session.questions) if done < screens else []
        yield Step(session, users, done, replies, last=not questions)
        if questions:
            for alike, answers in respondents.grouped(users, questions):
                waiting.append((session, alike, done + 1, answers))


class Transcripts:
    """What an eavesdropper sees: a row per user, and a column per answer to an item."""

    def __init__(self, data: Dataset) -> None:
        self._n_users, self._scale = len(data.users), data.scale
        self._columns: dict[tuple[str, Reply], int] = {}
        self._entries: list[tuple[int, int, Ints]] = []

    def record(self, step: Step) -> None:
        for item, reply in step.replies.items():
            column = self._columns.setdefault((item, self._graded(reply)), len(self._columns))
            self._entries.append((step.screens, column, step.users))

    def matrix(self, screens: int = MOST_SCREENS) -> Sparse:
        """The transcripts of users who stop after this many screens."""
        kept = [(column, users) for screen, column, users in self._entries if screen <= screens]
        rows = np.concatenate([np.empty(0, np.int64), *(users for _, users in kept)])
        used, columns = np.unique([column for column, _ in kept], return_inverse=True)
        columns = np.repeat(columns, np.array([len(users) for _, users in kept], np.int64))
        cells = rows.astype(np.int32), columns.astype(np.int32)
        return sp.csr_array((np.ones(len(rows), np.float32), cells), (self._n_users, len(used)))

    def _graded(self, reply: Reply) -> Reply:
        """On a continuous scale no two users would share a column."""
        if isinstance(reply, str) or self._scale.levels:
            return reply
        low, high = self._scale.low, self._scale.high
        return round((STAR_GRADES - 1) * (reply - low) / (high - low))


def transcripts(interview: Interview, data: Dataset, *, stars: bool) -> Sparse:
    """Users × answers to the whole interview, ready for `measure_leak`."""
    recorded = Transcripts(data)
    for step in simulate(interview, data, stars=stars):
        recorded.record(step)
    return recorded.matrix()


class _Respondents:
    def __init__(self, data: Dataset, stars: bool) -> None:
        ratings, scale = data.ratings, data.scale
        self._items = data.items
        # Ratings are sorted by this key. The last entry stands for every missing one.
        cells = ratings.users().astype(np.int64) * ratings.n_items + ratings.items
        self._cells = np.append(cells, np.iinfo(np.int64).max)
        self._replies: list[Reply] = ["unknown", "dislike", "like"]
        codes = scale.liked(ratings.values).astype(np.int64)
        if stars:
            values, codes = np.unique(ratings.values, return_inverse=True)
            self._replies[1:] = values.astype(float).clip(scale.low, scale.high).tolist()
        self._codes = np.append(codes + 1, 0)

    def grouped(
        self, users: Ints, questions: Sequence[str]
    ) -> Iterator[tuple[Ints, dict[str, Reply]]]:
        """Each distinct set of answers to a screen, with the users who give it."""
        items = self._items.rows(questions)
        if items.min() < 0:
            stranger = questions[int(items.argmin())]
            raise ReticentError(
                f"The interview asked about {stranger!r}, which is not an item. "
                "Questions must be ids from data.items, as strings."
            )
        cells = users[:, None] * len(self._items) + items
        found = self._cells.searchsorted(cells)
        codes = self._codes[found] * (self._cells[found] == cells)
        groups = defaultdict(list)
        for user, answers in zip(users.tolist(), codes.tolist(), strict=True):
            groups[tuple(answers)].append(user)
        for given, alike in groups.items():
            replies = (self._replies[code] for code in given)
            yield np.array(alike), dict(zip(questions, replies, strict=True))


def _answered(session: Any, replies: Mapping[str, Reply]) -> Any:
    after = session.answer(dict(replies))
    if after is None or after is session:
        raise ReticentError(
            "session.answer() must return a new session and leave the old one as it was, "
            "since users with the same answers share a session."
        )
    return after
