"""Hide attributes, at a strength that is found by attacking the result."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from reticent.arrays import Mask
from reticent.attacks.attributes import MOST_RATINGS, MOST_USERS, attribute_leak
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.defences.release.groups import comparable
from reticent.defences.release.opinions import even_opinions
from reticent.defences.release.parity import Parity
from reticent.defences.release.secret import Secret
from reticent.measures.estimate import Estimate
from reticent.measures.release import Release
from reticent.progress import stage
from reticent.workflows.protecting.search import FULL, GENTLEST, STRONGEST, Search
from reticent.workflows.protecting.settings import SEARCH_SEED, ProtectSettings


def highest_leak(release: Release, attribute: Attribute, seed: int) -> Estimate | None:
    """The audit's AUC, or any one attacker's if higher. Near 0.5, that errs on the safe side."""
    leak = attribute_leak(release, attribute, seed)
    if leak.auc is None:
        return None
    return max([leak.auc, *leak.by_attacker.values()], key=lambda auc: auc.value)


def attempts(
    data: Dataset, settings: ProtectSettings, secret: Secret
) -> Iterator[tuple[float, Ratings]]:
    """The ratings at the strength that the search finds, then at higher ones in case it fails."""
    if not settings.hidden:
        yield 0.0, data.ratings
        return
    hiding = Hiding(data, settings, secret)
    for steps in range(hiding.search(), STRONGEST + 1):
        yield steps / FULL, hiding.ratings(steps / FULL)


class Hiding:
    def __init__(self, data: Dataset, settings: ProtectSettings, secret: Secret) -> None:
        self._data, self._settings, self._secret = data, settings, secret
        # In a sample, an attribute may be left with too few labels.
        named = data.attributes_named(attribute.name for attribute in settings.hidden)
        self._hidden = list(filter(comparable, named))
        self._kept: dict[float, Mask] = {}

    @cached_property
    def _parity(self) -> Parity:
        data, rng = self._data, self._secret.generator("removals")
        by_removal = self._settings.remove_only and not data.scale.implicit
        with stage("Weighing the ratings"):
            return Parity(data.ratings, data.scale, self._hidden, rng, opinions_too=by_removal)

    def ratings(self, strength: float) -> Ratings:
        source, scale = self._data.ratings, self._data.scale
        if not strength or not self._hidden:
            return source
        if strength not in self._kept:
            self._kept[strength] = self._parity.kept(strength)
        kept = self._kept[strength]
        if self._settings.remove_only or scale.implicit or not kept.any():
            return source.keep(kept)
        rng = self._secret.generator("opinions")
        return even_opinions(source, kept, scale, self._parity.groups, strength, rng)

    def search(self) -> int:
        """The fewest steps that meet `max_auc`, or without it, that bring the leak near chance."""
        trial, limit = self._on_a_sample(), self._settings.limits.max_auc
        if len(trial._hidden) < len(self._hidden):
            return FULL
        with stage("Searching for the strength"):
            # Whoever has all the data learns more than a sample's attackers do.
            search = Search(trial._leaks, GENTLEST if trial is self else FULL)
            return search.near_chance() if limit is None else search.within(limit)

    def _on_a_sample(self) -> "Hiding":
        """The attackers read no more than this many users in any case."""
        labelled = np.any([attribute.labelled for attribute in self._hidden], axis=0)
        everyone = Release.in_place(self._data)
        if len(self._data.ratings) <= MOST_RATINGS and len(labelled) <= MOST_USERS:
            return self
        users = everyone.sample(labelled, SEARCH_SEED, MOST_USERS, MOST_RATINGS)
        return Hiding(self._data.take_users(users), self._settings, self._secret)

    def _leaks(self, steps: int) -> list[Estimate]:
        release = Release.in_place(self._data, self.ratings(steps / FULL))
        with stage(f"Attacking at strength {steps / FULL:g}"):
            aucs = [highest_leak(release, attribute, SEARCH_SEED) for attribute in self._hidden]
        return [auc for auc in aucs if auc]
