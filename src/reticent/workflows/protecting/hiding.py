"""Hide attributes, at a strength that is found by attacking the result."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np

from reticent.attacks.attributes import MOST_RATINGS, MOST_USERS, attribute_leak
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.defences.release.groups import comparable
from reticent.defences.release.parity import Parity
from reticent.defences.release.values import match_values
from reticent.measures.estimate import Estimate
from reticent.measures.release import Release
from reticent.progress import stage
from reticent.workflows.protecting.search import FULL, GENTLEST, STRONGEST, StrengthSearch
from reticent.workflows.protecting.settings import SEARCH_SEED, ProtectSettings


def highest_leak(release: Release, attribute: Attribute, seed: int) -> Estimate | None:
    """The audit's AUC, or any one attacker's if higher. Near 0.5, that errs on the safe side."""
    leak = attribute_leak(release, attribute, seed)
    if leak.auc is None:
        return None
    return max([leak.auc, *leak.by_attacker.values()], key=lambda auc: auc.value)


def candidates(data: Dataset, settings: ProtectSettings) -> Iterator[tuple[float, Ratings]]:
    """The ratings at the strength that the search finds, then at higher ones in case it fails."""
    if not settings.hidden:
        yield 0.0, data.ratings
        return
    editor = Editor(data, settings)
    for steps in range(_search(editor, settings), STRONGEST + 1):
        yield steps / FULL, editor.ratings(steps / FULL)


class Editor:
    """One data set's ratings, edited at any strength."""

    def __init__(self, data: Dataset, settings: ProtectSettings) -> None:
        self.data, self._settings = data, settings
        # In a sample, an attribute may be left with too few labels.
        named = data.attributes_named(attribute.name for attribute in settings.hidden)
        self.hidden = list(filter(comparable, named))
        self._kept = cache(lambda strength: self._parity.kept(strength))

    @cached_property
    def _parity(self) -> Parity:
        data, rng = self.data, self._settings.secret.generator("removals")
        match_means = self._settings.remove_only and not data.scale.implicit
        with stage("Weighing the ratings"):
            return Parity(data.ratings, data.scale, self.hidden, rng, match_means=match_means)

    def ratings(self, strength: float) -> Ratings:
        source, scale = self.data.ratings, self.data.scale
        if not strength or not self.hidden:
            return source
        kept = self._kept(strength)
        if self._settings.remove_only or scale.implicit or not kept.any():
            return source.keep(kept)
        rng = self._settings.secret.generator("values")
        return match_values(source, kept, scale, self._parity.contrasts, strength, rng)


def _search(editor: Editor, settings: ProtectSettings) -> int:
    """The fewest steps that meet `max_auc`, or without it, that bring the leak near 0.5."""
    data, trial, limit = editor.data, editor, settings.limits.max_auc
    if len(data.ratings) > MOST_RATINGS or len(data.users) > MOST_USERS:
        labelled = np.any([attribute.labelled for attribute in editor.hidden], axis=0)
        users = Release.in_place(data).sample(labelled, SEARCH_SEED, MOST_USERS, MOST_RATINGS)
        trial = Editor(data.take_users(users), settings)
    if len(trial.hidden) < len(editor.hidden):
        return FULL

    def leaks(steps: int) -> list[Estimate]:
        release = Release.in_place(trial.data, trial.ratings(steps / FULL))
        with stage(f"Attacking at strength {steps / FULL:g}"):
            aucs = [highest_leak(release, attribute, SEARCH_SEED) for attribute in trial.hidden]
        return [auc for auc in aucs if auc]

    with stage("Searching for the strength"):
        # Whoever has all the data learns more than a sample's attackers do.
        search = StrengthSearch(leaks, GENTLEST if trial is editor else FULL)
        return search.default() if limit is None else search.within(limit)
