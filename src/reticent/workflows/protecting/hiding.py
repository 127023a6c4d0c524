"""Hide attributes, at a strength that is found by attacking the result."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from reticent.attacks.attributes import MOST_RATINGS, MOST_USERS, attribute_leak
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.defences.release.opinions import even_opinions
from reticent.defences.release.parity import Parity
from reticent.defences.release.secret import Secret
from reticent.measures.estimate import Estimate
from reticent.measures.release import Release
from reticent.progress import stage
from reticent.workflows.protecting.settings import SEARCH_SEED, ProtectSettings

# Strengths are counted in steps. FULL leaves groups as far apart as chance would.
FULL, STRONGEST = 20, 26
STRIDE = 2
AUC_PER_STEP = 0.005
"""What a step must take off the leak to be worth its edits."""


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
        yield steps / FULL, hiding.ratings(steps)


class Hiding:
    def __init__(self, data: Dataset, settings: ProtectSettings, secret: Secret) -> None:
        self._data, self._settings, self._secret = data, settings, secret
        self._hidden = data.attributes_named(attribute.name for attribute in settings.hidden)
        by_removal = settings.remove_only and not data.scale.implicit
        with stage("Weighing the ratings"):
            rng = secret.generator("removals")
            self._parity = Parity(
                data.ratings, data.scale, self._hidden, rng, opinions_too=by_removal
            )
        self._kept = cache(self._parity.kept)

    def ratings(self, steps: int) -> Ratings:
        if not steps:
            return self._data.ratings
        source, scale, strength = self._data.ratings, self._data.scale, steps / FULL
        kept = self._kept(strength)
        if self._settings.remove_only or scale.implicit or not kept.any():
            return source.keep(kept)
        rng = self._secret.generator("opinions")
        return even_opinions(source, kept, scale, self._parity.groups, strength, rng)

    def search(self) -> int:
        """The fewest steps that meet `max_auc`, or without it, those that leave the least leak."""
        trial, limit = self._on_a_sample(), self._settings.limits.max_auc
        with stage("Searching for the strength"):
            leak = cache(trial._leak)
            if limit is not None and leak(FULL) <= limit:
                return bisect_left(range(FULL), True, key=lambda steps: leak(steps) <= limit)
            price = AUC_PER_STEP if limit is None else 0
            return downhill(lambda steps: leak(steps) + price * steps)

    def _on_a_sample(self) -> "Hiding":
        """The attackers read no more than this many users in any case."""
        labelled = np.any([attribute.labelled for attribute in self._hidden], axis=0)
        everyone = Release.in_place(self._data)
        if len(self._data.ratings) <= MOST_RATINGS and len(labelled) <= MOST_USERS:
            return self
        users = everyone.sample(labelled, SEARCH_SEED, MOST_USERS, MOST_RATINGS)
        return Hiding(self._data.take_users(users), self._settings, self._secret)

    def _leak(self, steps: int) -> float:
        release = Release.in_place(self._data, self.ratings(steps))
        with stage(f"Attacking at strength {steps / FULL:g}"):
            aucs = [highest_leak(release, attribute, SEARCH_SEED) for attribute in self._hidden]
        return max((auc.value for auc in aucs if auc), default=0.5)


def downhill(cost: Callable[[int], float]) -> int:
    """Walk from FULL, in whichever direction lowers the cost, for as long as it does."""
    best = FULL
    for stride in (STRIDE, -STRIDE):
        while 0 <= best + stride <= STRONGEST and cost(best + stride) < cost(best):
            best += stride
    return best
