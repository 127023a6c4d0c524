"""Hide attributes, at a strength that is found by attacking the result."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np

from reticent.auditing.attacks.attributes import ALL_KINDS, MOST_RATINGS, MOST_USERS
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.metrics.release import Release
from reticent.progress import stage
from reticent.release.groups import comparable
from reticent.release.leaks import HighestLeak, highest_leak
from reticent.release.parity import Parity
from reticent.release.search import (
    GENTLE,
    STRENGTHS,
    USUAL,
    Trial,
    best_trade,
    gentlest_within,
)
from reticent.release.settings import SEARCH_SEED, ProtectSettings
from reticent.release.values import match_values


class Editor:
    """One data set's ratings, edited at any strength."""

    def __init__(self, data: Dataset, settings: ProtectSettings) -> None:
        self.data, self._settings = data, settings
        self._scale = Release.in_place(data).scale
        # In a sample, an attribute may be left with too few labels.
        named = data.attributes_named(attribute.name for attribute in settings.hidden)
        self.hidden = list(filter(comparable, named))
        self._kept = cache(lambda strength: self._parity.kept(strength))

    @cached_property
    def _parity(self) -> Parity:
        data, rng = self.data, self._settings.secret.generator("removals")
        match_means = self._settings.remove_only and not self._scale.implicit
        with stage("Weighing the ratings"):
            return Parity(data.ratings, self._scale, self.hidden, rng, match_means=match_means)

    def ratings(self, strength: float) -> Ratings:
        source, scale = self.data.ratings, self._scale
        if not strength or not self.hidden:
            return source
        kept = self._kept(strength)
        if self._settings.remove_only or scale.implicit or not kept.any():
            return source.keep(kept)
        rng = self._settings.secret.generator("values")
        return match_values(source, kept, scale, self._parity.contrasts, strength, rng)


def strengths_to_try(
    editor: Editor, before: Mapping[str, HighestLeak], settings: ProtectSettings
) -> list[float]:
    """The strength that the search finds, then what to fall back on if the release fails."""
    data, limit = editor.data, settings.limits.max_auc
    if not editor.hidden:
        return [0.0]
    if len(data.ratings) > MOST_RATINGS or len(data.users) > MOST_USERS:
        labelled = np.any([attribute.labelled for attribute in editor.hidden], axis=0)
        users = Release.in_place(data).sample(labelled, SEARCH_SEED, MOST_USERS, MOST_RATINGS)
        editor = Editor(data.take_users(users), settings)
    hidden = editor.data.attributes_named(before)
    unedited = Trial.of(before.values())
    # Trees are slow and seldom strongest on edits. Without a limit they meet only the last release.
    kinds = ("linear", "edit-aware") if limit is None else ALL_KINDS

    @cache
    def trial(strength: float) -> Trial:
        release = Release.in_place(editor.data, editor.ratings(strength))
        if release.unchanged:
            return unedited
        with stage(f"Attacking at strength {strength:g}"):
            leaks = [highest_leak(release, each, SEARCH_SEED, kinds) for each in hidden]
        return Trial.of(leaks, release.removed)

    with stage("Searching for the strength"):
        if limit is None:
            found = best_trade(trial)
            return [strength for strength in (USUAL, GENTLE, 0.0) if strength <= found]
        found = gentlest_within(limit, trial)
    # Other folds give a slightly different AUC, so a release may miss by a step or two.
    return [strength for strength in STRENGTHS if strength >= found][:3]
