"""Why an item was picked: the parts of the evidence without which its score falls most."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from reticent.arrays import Floats
from reticent.interview.parts import ModelParts
from reticent.interview.results import Reason
from reticent.ranking.evidence import Evidence, Kind

MAX_REASONS = 3
MIN_EFFECT = 0.05
MAX_SCORE = 0.9999
# Each part costs one more belief, so a longer history counts as one part.
MAX_KNOWN_APART = 30

V = TypeVar("V")


@dataclass(frozen=True, eq=False)
class Explainer:
    """It does no work until the first reason is asked for."""

    parts: ModelParts
    evidence: Evidence
    """As the person gave it, so that a reason names the variant that they named."""
    rows: Mapping[str, int]
    """The picks."""

    def __call__(self, item: str) -> tuple[Reason, ...]:
        reasons = [replace(reason, effect=effects[item]) for reason, effects in self._effects]
        strongest = sorted(reasons, key=lambda reason: -reason.effect)[:MAX_REASONS]
        return tuple(reason for reason in strongest if reason.effect >= MIN_EFFECT)

    @cached_property
    def _effects(self) -> list[tuple[Reason, dict[str, float]]]:
        now = self._odds(self.evidence)
        effects = []
        for reason, rest in self._leaving_one_out():
            lost = np.maximum(now - self._odds(rest), 0) / np.maximum(now, 1e-300)
            effects.append((reason, dict(zip(self.rows, lost.tolist(), strict=True))))
        return effects

    def _odds(self, evidence: Evidence) -> Floats:
        """A score near 1 hardly moves when one answer goes, but its odds do."""
        belief = self.parts.interviewer.believe(evidence.by_work(self.parts.catalogue.works))
        scores = belief.scores()[list(self.rows.values())].clip(0, MAX_SCORE)
        return np.asarray(scores / (1 - scores))

    def _leaving_one_out(self) -> Iterator[tuple[Reason, Evidence]]:
        given, catalogue = self.evidence, self.parts.catalogue
        for category in given.categories:
            others = tuple(other for other in given.categories if other != category)
            name = catalogue.categories[category]
            yield Reason("category", None, name), replace(given, categories=others)
        for row in given.favourites:
            others = tuple(other for other in given.favourites if other != row)
            reason = Reason("favourite", catalogue.items[row], catalogue.titles[row])
            yield reason, replace(given, favourites=others)
        apart = len(given.known) <= MAX_KNOWN_APART
        if not apart:
            yield Reason("history", None, ""), replace(given, known={})
        for row in given.by_item if apart else sorted(given.answers):
            if (kind := given.by_item[row].kind) != Kind.SKIP:
                reason = Reason(kind.name.lower(), catalogue.items[row], catalogue.titles[row])
                answers, known = _without(given.answers, row), _without(given.known, row)
                yield reason, replace(given, answers=answers, known=known)


def _without(mapping: Mapping[int, V], key: int) -> dict[int, V]:
    return {other: value for other, value in mapping.items() if other != key}
