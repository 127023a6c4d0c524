"""What a finished release gives away and keeps, beside its source."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.metrics.release import Release
from reticent.metrics.usefulness import Usefulness, held_out, scored_users, usefulness_kept
from reticent.progress import stage
from reticent.release.anonymising import Anonymised, generalised
from reticent.release.hiding import Editor
from reticent.release.leaks import HighestLeak, highest_leak
from reticent.release.results import AttackChange, AttributeChange
from reticent.release.settings import ProtectSettings


def attribute_changes(
    release: Release, before: Mapping[str, HighestLeak], after: Mapping[str, HighestLeak], seed: int
) -> dict[str, AttributeChange]:
    """The hidden attributes are already measured. The others are attacked in the release only,
    and not by looking for edits, since those did not depend on them."""
    changes = {}
    with stage("Attacking the other attributes", len(release.source.attributes)) as advance:
        for name, attribute in release.source.attributes.items():
            old = before.get(name, HighestLeak())
            new = after.get(name) or highest_leak(release, attribute, seed, ("linear", "boosted"))
            longest = AttackChange(old.longest, new.longest, baseline=0.5)
            changes[name] = AttributeChange(
                old.auc, new.auc, 0.5, longest, new.attacker, new.unaware
            )
            advance()
    return changes


def held_out_usefulness(
    unedited: Ratings, strength: float, final: Anonymised, settings: ProtectSettings
) -> Usefulness:
    """Edits choose by whole histories, so ratings held out afterwards flatter them by several
    points of NDCG. They are made once more here, without the ratings that they are scored on."""
    seed = settings.limits.seed
    if not strength:
        return usefulness_kept(final.release, seed)
    users, sampled = scored_users(final.release.source, seed)
    source, ratings = final.release.source.take_users(users), unedited.take_users(users)
    train = ratings.keep(~held_out(user_keys(source.users), ratings, seed))
    edited = Editor(replace(source, ratings=train), settings).ratings(strength)
    release = generalised(Release.in_place(source, edited), final.generalisation, settings)
    return replace(usefulness_kept(release, seed), sampled=sampled)


def count_altered(release: Release) -> int:
    original, ratings = release.original, release.ratings
    cells = original.users().astype(np.int64) * original.n_items + original.items
    released = np.repeat(release.owners * original.n_items, ratings.per_user()) + ratings.items
    return int((original.values[np.searchsorted(cells, released)] != ratings.values).sum())
