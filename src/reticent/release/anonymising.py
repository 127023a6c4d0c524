"""Less distinctive records, no small bridges, and new ids."""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from reticent.auditing.attacks.reidentification import unique_share
from reticent.data.dataset import Dataset, Source
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.metrics.release import Release
from reticent.progress import stage
from reticent.release.bridges import exposing_ratings
from reticent.release.generalisation import HIERARCHY, Generalisation
from reticent.release.settings import SEARCH_SEED, ProtectSettings


@dataclass(frozen=True, eq=False)
class Anonymised:
    release: Release
    data: Dataset
    """The release's records under the ids that are written."""
    generalisation: Generalisation | None


def anonymise(release: Release, settings: ProtectSettings) -> Anonymised:
    step = _least_generalisation(release, settings)
    release = generalised(release, step, settings)
    # Removals can shrink a crowd that was large enough, and so can cutting another bridge.
    with stage("Cutting small bridges"):
        while len(release.ratings):
            release, data = _with_ids(release, settings)
            exposing, exposed = exposing_ratings(settings.crossings(data))
            if not exposed:
                return Anonymised(release, data, step)
            release = replace(release, ratings=release.ratings.keep(~exposing))
    raise ReticentError("No rating is left to release. The data is too small to protect.")


def generalised(
    release: Release, step: Generalisation | None, settings: ProtectSettings
) -> Release:
    rng = settings.secret.generator("records")
    return step.apply(release, rng, split=not settings.keep_ids) if step else release


def _least_generalisation(release: Release, settings: ProtectSettings) -> Generalisation | None:
    """The first step that meets `max_unique` with its whole interval, or else the last."""
    if (limit := settings.limits.max_unique) is None:
        return None
    fixed_values = settings.remove_only or release.scale.implicit
    allowed = (replace(step, levels=None) if fixed_values else step for step in HIERARCHY)
    steps = [None, *dict.fromkeys(allowed)]

    def enough(step: Generalisation | None) -> bool:
        return unique_share(generalised(release, step, settings), SEARCH_SEED).attack.high <= limit

    with stage("Making records less distinctive"):
        return steps[bisect_left(steps[:-1], True, key=enough)]


def _with_ids(release: Release, settings: ProtectSettings) -> tuple[Release, Dataset]:
    """Drop empty records, and put the rest in an order that says nothing of the source's."""
    source, secret = release.source, settings.secret
    records = secret.generator("order").permutation(np.flatnonzero(release.ratings.per_user()))
    ratings, owners = release.ratings.take_users(records), release.owners[records]
    users = source.users.take(owners) if settings.keep_ids else Vocabulary(secret.ids(len(records)))
    copy = (Source("ratings", "protected copy"),)
    data = replace(source, users=users, ratings=ratings, attributes={}, sources=copy, notes=())
    return Release(source, ratings, owners), data
