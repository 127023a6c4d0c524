"""Hide attributes, at a strength that is found by attacking the result."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, cached_property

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
from reticent.measures.estimate import Z_95, Estimate
from reticent.measures.release import Release
from reticent.progress import stage
from reticent.workflows.protecting.settings import SEARCH_SEED, ProtectSettings

# Strengths are counted in steps. FULL leaves groups as far apart as chance would.
GENTLEST, FULL, STRONGEST = 16, 20, 26
NEAR_CHANCE = 0.555
"""The default search pays nothing to get closer to this AUC than one standard error."""
AUC_PER_STEP = 0.007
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
            leaks = cache(trial._leaks)

            def worst(steps: int) -> float:
                return max((auc.value for auc in leaks(steps)), default=0.5)

            def excess(steps: int) -> float:
                aucs = [auc.value - (auc.high - auc.value) / Z_95 for auc in leaks(steps)]
                return max([NEAR_CHANCE, *aucs]) - NEAR_CHANCE

            if limit is None:
                # Whoever has all the data learns more than a sample's attackers do.
                return downhill(excess, GENTLEST if trial is self else FULL, AUC_PER_STEP)
            if worst(FULL) > limit:
                return downhill(worst, GENTLEST)
            return bisect_left(range(FULL), True, key=lambda steps: worst(steps) <= limit)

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


def downhill(leak: Callable[[int], float], gentlest: int, price: float = 0) -> int:
    """Walk from FULL to the lowest sum of the leak, which is never negative, and a price per step.

    Upwards, one step that does not pay is passed over, since an attack has its luck too.
    """

    def cost(steps: int) -> float:
        return leak(steps) + price * steps

    best = FULL
    while best > gentlest and cost(best - 1) < cost(best):
        best -= 1
    for steps in range(FULL + 1, STRONGEST + 1):
        if steps > best + 2 or leak(best) <= price * (steps - best):
            break
        best = min(best, steps, key=cost)
    return best
