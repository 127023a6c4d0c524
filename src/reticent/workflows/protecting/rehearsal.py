"""Usefulness, measured on ratings that the edits never saw.

The edits choose by whole histories. Scoring them on ratings held out afterwards flatters them by
several points of NDCG, so they are made once more here, without those ratings.
"""

from dataclasses import replace

from reticent.data.dataset import Dataset
from reticent.data.draws import draw_per_rating, user_keys
from reticent.data.ratings import Ratings
from reticent.defences.release.crowding import Crowding
from reticent.defences.release.secret import Secret
from reticent.measures.release import Release
from reticent.measures.usefulness import (
    HELD_OUT,
    MOST_RATINGS,
    MOST_USERS,
    Usefulness,
    usefulness_kept,
)
from reticent.workflows.protecting.hiding import Hiding
from reticent.workflows.protecting.settings import ProtectSettings


def rehearsed_usefulness(
    start: Release,
    strength: float,
    crowding: Crowding | None,
    settings: ProtectSettings,
    secret: Secret,
) -> Usefulness:
    """`start` holds the ratings that hiding began with, one record per user."""
    seed, usable = settings.limits.seed, start.original.per_user() > 1
    users = start.sample(usable, seed, MOST_USERS, MOST_RATINGS)
    source = start.source.take_users(users)
    known = without_held_out(source, start.ratings.take_users(users), seed)
    edited = Hiding(replace(source, ratings=known), settings, secret).ratings(strength)
    release = Release.in_place(source, edited)
    if crowding:
        release = crowding.apply(release, secret.generator("records"), split=not settings.keep_ids)
    return replace(usefulness_kept(release, seed), sampled=len(users) < int(usable.sum()))


def without_held_out(source: Dataset, ratings: Ratings, seed: int) -> Ratings:
    """Less the cells that `usefulness_kept` scores on."""
    lots = draw_per_rating(user_keys(source.users), ratings, "usefulness", seed)
    return ratings.keep(lots >= HELD_OUT)
