"""The audit that a release has to pass."""

from dataclasses import replace

import numpy as np

from reticent.attacks.attributes import attribute_leak
from reticent.attacks.reidentification import unique_share
from reticent.errors import LimitError
from reticent.measures.release import Release
from reticent.measures.usefulness import Usefulness
from reticent.progress import stage
from reticent.workflows.protecting.finishing import Finished
from reticent.workflows.protecting.hiding import highest_leak
from reticent.workflows.protecting.results import Count, Exposure, Summary
from reticent.workflows.protecting.sentences import notes, remaining
from reticent.workflows.protecting.settings import ProtectSettings

CHANCE = 0.5


class ClosingAudit:
    """Making one measures only what the limits apply to. `summary` measures the rest."""

    def __init__(self, finished: Finished, settings: ProtectSettings) -> None:
        self._finished, self._settings, self._seed = finished, settings, settings.limits.seed
        release = finished.release
        with stage("Auditing the release"):
            self._unique = unique_share(release, self._seed)
            self._aucs = {
                hidden.name: highest_leak(release, hidden, self._seed) for hidden in settings.hidden
            }
        self._check_unique()

    def _check_unique(self) -> None:
        limit, share = self._settings.limits.max_unique, self._unique.attack.value
        if limit is not None and share > limit:
            raise LimitError(
                f"--max-unique {limit:g} can't be met: after the strongest edits, four known "
                f"ratings still single out {share:.2%} of users. Nothing was released. "
                "Raise the limit, or share statistics in place of ratings."
            )

    def over_the_limit(self) -> dict[str, float]:
        limit = self._settings.limits.max_auc or 1
        return {name: auc.value for name, auc in self._aucs.items() if auc and auc.value > limit}

    def summary(self, strength: float, straddlers: int, usefulness: Usefulness) -> Summary:
        release, settings, seed = self._finished.release, self._settings, self._seed
        source, attributes = Release.in_place(release.source), {}
        with stage("Comparing it with the source", len(release.source.attributes)) as advance:
            for name, attribute in release.source.attributes.items():
                if name in self._aucs:
                    aucs = highest_leak(source, attribute, seed), self._aucs[name]
                else:
                    aucs = None, attribute_leak(release, attribute, seed).auc
                attributes[name] = Exposure(*aucs, CHANCE)
                advance()
            unique = unique_share(source, seed).attack, self._unique.attack, self._unique.baseline
            figures = Summary(
                hidden=tuple(self._aucs),
                attributes=attributes,
                unique=Exposure(*unique),
                straddlers=Count(straddlers, self._finished.straddlers),
                usefulness=usefulness,
                ratings=Count(len(source.ratings), len(release.ratings)),
                users=Count(source.ratings.n_users, release.ratings.n_users),
                altered=_altered(release),
                strength=strength,
                notes=(),
                remaining=(),
            )
        return replace(
            figures,
            notes=tuple(notes(figures, self._finished, settings)),
            remaining=tuple(remaining(figures, settings)),
        )


def _altered(release: Release) -> int:
    original, ratings = release.original, release.ratings
    cells = original.users().astype(np.int64) * original.n_items + original.items
    released = np.repeat(release.owners * original.n_items, ratings.per_user()) + ratings.items
    return int((original.values[np.searchsorted(cells, released)] != ratings.values).sum())
