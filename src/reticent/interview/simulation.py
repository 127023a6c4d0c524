"""The one simulator of users: each answers an interview from their own ratings."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.interview.interviewer import Interviewer
from reticent.interview.opening import Openings
from reticent.interview.options import Interview
from reticent.interview.parts import ModelParts
from reticent.interview.preview import stops_early
from reticent.interview.transcripts import NO_ITEM, Transcripts
from reticent.ranking.evidence import Kind, as_reply


@dataclass(frozen=True, eq=False)
class Round:
    """Where the users stand after some screens. Those who answered alike form one group."""

    screens: int
    transcripts: Transcripts
    """A row per group."""
    groups: Ints
    """Per user, their group."""
    parents: Ints
    """Per group, its group in the round before."""

    def members(self) -> Sequence[Ints]:
        """Per group, its users."""
        by_group = np.argsort(self.groups, kind="stable")
        ends = np.bincount(self.groups).cumsum()
        return np.split(by_group, ends)[:-1]


Policy: TypeAlias = Callable[[Round], Ints]
"""Chooses the next screen of each group, as groups × items, padded with NO_ITEM."""


def simulate(
    interviewer: Interviewer, ratings: Ratings, openings: Openings | None = None
) -> Transcripts:
    """Put each user through all of a method's questions, as training does."""

    def policy(so_far: Round) -> Ints:
        return interviewer.next_screens(so_far.transcripts, None)

    settings = interviewer.settings
    scale = interviewer.schema.scale
    return final(rounds(policy, ratings, scale, settings.stars, settings.length, openings))


def model_rounds(
    parts: ModelParts,
    ratings: Ratings,
    screens: int,
    openings: Openings | None = None,
    scale: Scale | None = None,
) -> Iterator[Round]:
    """`rounds` of a whole model, which keeps to its stock and may stop early.

    Give the `scale` of the ratings if it is not the model's.
    """
    interviewer = parts.interviewer
    settings = parts.settings
    available = parts.catalogue.stock.works

    def policy(so_far: Round) -> Ints:
        transcripts = so_far.transcripts
        size = settings.per_screen
        screens = np.full((len(transcripts), size), NO_ITEM)
        first_of_last_screen = transcripts.items[:, -size:][:, :1]
        going = np.flatnonzero((first_of_last_screen != NO_ITEM).all(axis=1))
        if parts.has_wall:
            for group in going[transcripts.take(going).has_corner].tolist():
                items = parts.screen(transcripts.evidence(group), available)
                screens[group, : len(items)] = items
        asked = going[~transcripts.take(going).has_corner] if parts.has_wall else going
        screens[asked] = interviewer.next_screens(transcripts.take(asked), available)
        for group in going.tolist() if settings.stop_early else ():
            items = [item for item in screens[group].tolist() if item != NO_ITEM]
            if stops_early(parts, transcripts.evidence(group), items, available):
                screens[group] = NO_ITEM
        return screens

    # A rating is read by the model's threshold, and a thumb is given by the user's own.
    scale = parts.schema.scale if scale is None or settings.stars else scale
    return rounds(policy, ratings, scale, settings.stars, screens, openings)


def final(all_rounds: Iterable[Round]) -> Transcripts:
    """Each user's whole transcript."""
    (last,) = deque(all_rounds, maxlen=1)
    return last.transcripts.take(last.groups)


def rounds(
    policy: Policy,
    ratings: Ratings,
    scale: Scale,
    stars: bool,
    screens: int,
    openings: Openings | None = None,
) -> Iterator[Round]:
    """The round before any answer, and one after each screen until nobody is asked any more."""
    look_up = _look_up(ratings)
    openings = openings or Openings.empty(ratings.n_users)
    paths = np.hstack([np.zeros((ratings.n_users, 1), np.int64), *openings])
    _, firsts, groups = np.unique(paths, axis=0, return_index=True, return_inverse=True)
    start = Transcripts.from_openings(openings.take(firsts))
    now = Round(0, start, groups.reshape(-1), np.arange(len(firsts)))
    yield now
    for screen in range(1, screens + 1):
        items = policy(now)[now.groups]
        if (items == NO_ITEM).all():
            return
        given = look_up(items)
        kinds = np.where(np.isnan(given), Kind.UNKNOWN, Kind.DISLIKE + scale.liked(given))
        given = given.astype(float).clip(scale.low, scale.high) if stars else given * np.nan
        latest = Transcripts(
            items, kinds, given, np.full_like(items, screen), *Openings.empty(len(items))
        )
        paths = np.c_[now.groups, kinds, np.nan_to_num(given)]
        _, firsts, groups = np.unique(paths, axis=0, return_index=True, return_inverse=True)
        parents = now.groups[firsts]
        transcripts = now.transcripts.take(parents).extended(latest.take(firsts))
        now = Round(screen, transcripts, groups.reshape(-1), parents)
        yield now


def session_rounds(
    interview: Interview, data: Dataset, stars: bool, screens: int
) -> Iterator[tuple[Round, list[Any]]]:
    """`rounds` with each group's session. It needs only `start`, `questions` and `answer`."""
    sessions = [interview.start()]
    for now in rounds(
        lambda _: _questions(sessions, data.items), data.ratings, data.scale, stars, screens
    ):
        answers = (now.transcripts.answers(group, now.screens) for group in range(len(now.parents)))
        replies = (
            {data.items[item]: as_reply(a) for item, a in given.items()} for given in answers
        )
        sessions[:] = map(_answered, [sessions[parent] for parent in now.parents], replies)
        yield now, sessions


def _questions(sessions: list[Any], items: Vocabulary) -> Ints:
    asked = [list(session.questions) for session in sessions]
    screens = np.full((len(asked), max(map(len, asked), default=0)), NO_ITEM)
    for screen, questions in zip(screens, asked, strict=True):
        if strangers := [question for question in questions if question not in items]:
            raise ReticentError(
                f"The interview asked about {strangers[0]!r}, which is not an item. "
                "Questions must be ids from data.items, as strings."
            )
        screen[: len(questions)] = items.rows(questions)
    return screens


def _answered(session: Any, replies: dict[str, str | float]) -> Any:
    if not replies:
        return session
    after = session.answer(replies)
    if after is None or after is session:
        raise ReticentError(
            "session.answer() must return a new session and leave the old one as it was, "
            "since users with the same answers share a session."
        )
    return after


def _look_up(ratings: Ratings) -> Callable[[Ints], Floats]:
    """From users × items to their ratings, or NaN."""
    stride = ratings.n_items + 1  # leaves a gap, which NO_ITEM falls into
    cells = np.append(ratings.users().astype(np.int64) * stride + ratings.items, 2**62)
    values = np.append(ratings.values, np.float32("nan"))

    def look_up(items: Ints) -> Floats:
        wanted = np.arange(len(items))[:, None] * stride + items
        found = cells.searchsorted(wanted)
        return np.where(cells[found] == wanted, values[found], np.nan)

    return look_up
