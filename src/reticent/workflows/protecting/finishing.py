"""The steps after hiding: crowds of similar records, no small bridges, and new ids."""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from reticent.attacks.reidentification import unique_share
from reticent.data.dataset import Dataset, Source
from reticent.data.vocabulary import Vocabulary
from reticent.defences.release.bridges import exposing_ratings
from reticent.defences.release.crowding import LADDER, Crowding
from reticent.defences.release.secret import Secret
from reticent.errors import ReticentError
from reticent.measures.release import Release
from reticent.progress import stage
from reticent.workflows.protecting.settings import SEARCH_SEED, ProtectSettings


@dataclass(frozen=True, eq=False)
class Finished:
    release: Release
    data: Dataset
    """The release's records under the ids that are written."""
    crowding: Crowding | None
    straddlers: int
    """How many the last look at `data` found exposed."""


def finish(release: Release, settings: ProtectSettings, secret: Secret) -> Finished:
    release, crowding = _crowded(release, settings, secret)
    # Thinning can shrink a crowd that was large enough, and so can cutting another bridge.
    with stage("Cutting small bridges"):
        while len(release.ratings):
            release, data = _named(release, settings.keep_ids, secret)
            exposing, exposed = exposing_ratings(settings.crossings(data))
            if not exposed:
                return Finished(release, data, crowding, exposed)
            release = replace(release, ratings=release.ratings.keep(~exposing))
    raise ReticentError("No rating is left to release. The data is too small to protect.")


def _crowded(
    release: Release, settings: ProtectSettings, secret: Secret
) -> tuple[Release, Crowding | None]:
    """The lowest rung that meets `max_unique` with its whole interval, or else the highest."""
    limit = settings.limits.max_unique
    if limit is None:
        return release, None
    rungs = [replace(rung, levels=None) for rung in LADDER] if _fixed(release, settings) else LADDER
    ladder = [None, *dict.fromkeys(rungs)]

    def climbed(rung: Crowding | None) -> Release:
        rng = secret.generator("records")
        return rung.apply(release, rng, split=not settings.keep_ids) if rung else release

    def enough(rung: Crowding | None) -> bool:
        return unique_share(climbed(rung), SEARCH_SEED).attack.high <= limit

    with stage("Making records less distinctive"):
        rung = ladder[bisect_left(ladder[:-1], True, key=enough)]
        return climbed(rung), rung


def _fixed(release: Release, settings: ProtectSettings) -> bool:
    return settings.remove_only or release.source.scale.implicit


def _named(release: Release, keep_ids: bool, secret: Secret) -> tuple[Release, Dataset]:
    """Drop empty records, and put the rest in an order that says nothing of the source's."""
    records = secret.generator("order").permutation(np.flatnonzero(release.ratings.per_user()))
    ratings, owners = release.ratings.take_users(records), release.owners[records]
    source = release.source
    data = replace(
        source,
        users=source.users.take(owners) if keep_ids else Vocabulary(secret.ids(len(records))),
        ratings=ratings,
        attributes={},
        sources=(Source("ratings", "protected copy"),),
        notes=(),
    )
    return Release(source, ratings, owners), data
