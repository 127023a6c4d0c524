"""Interview a shard's own users, who answer from their ratings, all in step."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.cohort import Shard
from reticent.data.ratings import Ratings
from reticent.interview.answers import Answer, Kind
from reticent.interview.method import Interviewer, Outline


class Transcripts(NamedTuple):
    """Users × answers. After an early end, items are -1. A rating is NaN unless it was asked."""

    items: Ints
    kinds: Ints
    ratings: Floats


NextScreens: TypeAlias = Callable[[Transcripts], Ints]
"""From users × answers to users × the items of the next screen, with -1 for an empty place."""


def rehearse(shard: Shard, next_screens: NextScreens, outline: Outline) -> Transcripts:
    users = len(shard.keys)
    items = kinds = np.empty((users, 0), np.int64)
    ratings, paths = np.empty((users, 0)), np.zeros(users, np.int64)
    look_up = _look_up(shard.ratings)
    for _ in range(outline.questions):
        # Questions depend on kinds alone, so users who answered alike share one choice.
        _, firsts, paths = np.unique(paths, return_index=True, return_inverse=True)
        thumbs = Transcripts(items[firsts], kinds[firsts], ratings[firsts] * np.nan)
        screens = next_screens(thumbs)[paths]
        if (screens < 0).all():
            break
        given = look_up(screens)
        answers = np.where(np.isnan(given), Kind.UNKNOWN, Kind.DISLIKE + outline.scale.liked(given))
        given = given if outline.stars else given * np.nan
        items, kinds, ratings = np.c_[items, screens], np.c_[kinds, answers], np.c_[ratings, given]
        paths = np.unique(np.c_[paths, answers], axis=0, return_inverse=True)[1].reshape(-1)
    return Transcripts(items, kinds, ratings)


def one_by_one(interviewer: Interviewer, per_screen: int, transcripts: Transcripts) -> Ints:
    """`NextScreens` for any method."""
    screens = np.full((len(transcripts.items), per_screen), -1)
    for screen, items, kinds in zip(screens, transcripts.items, transcripts.kinds, strict=True):
        pairs = sorted(zip(items.tolist(), kinds.tolist(), strict=True))
        answers = {item: Answer(Kind(kind)) for item, kind in pairs if item >= 0}
        questions = interviewer.screen(answers, len(answers), None)
        screen[: len(questions)] = questions
    return screens


def _look_up(ratings: Ratings) -> Callable[[Ints], Floats]:
    """From users × items to their ratings, or NaN."""
    stride = ratings.n_items + 1  # leaves a gap, which item -1 falls into
    cells = np.append(ratings.users().astype(np.int64) * stride + ratings.items, 2**62)
    values = np.append(ratings.values, np.float32("nan"))

    def look_up(items: Ints) -> Floats:
        wanted = np.arange(len(items))[:, None] * stride + items
        found = cells.searchsorted(wanted)
        return np.where(cells[found] == wanted, values[found], np.nan)

    return look_up
