"""A pick's causes, under the names that the person gave."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from reticent.interview.parts import ModelParts
from reticent.interview.results import Reason
from reticent.ranking.evidence import Evidence, Kind
from reticent.ranking.ranker import Ranking
from reticent.ranking.reasons import Cause, causes

# The picks of a long list are explained this many at a time.
BATCH = 50


@dataclass(frozen=True, eq=False)
class Explainer:
    """It does no work until the first reason is asked for."""

    parts: ModelParts
    given: Evidence
    """As the person gave it, so that a reason names the variant that they named."""
    ranking: Ranking
    promotion: float
    rows: Mapping[str, int]
    """The picks."""
    _causes: dict[str, list[Cause]] = field(default_factory=dict)

    def __call__(self, item: str) -> tuple[Reason, ...]:
        if item not in self._causes:
            start = list(self.rows).index(item) // BATCH * BATCH
            batch = dict(islice(self.rows.items(), start, start + BATCH))
            picks = np.array(list(batch.values()), np.int64)
            found = causes(self.parts.ranker, self.ranking, picks, self.promotion)
            self._causes.update(zip(batch, found, strict=True))
        return tuple(map(self._reason, self._causes[item]))

    @cached_property
    def _named(self) -> dict[int, tuple[str, int]]:
        """By work, how it was given, and the row of the variant."""
        works = self.parts.catalogue.works
        liked = [row for row, answer in self.given.by_item.items() if answer.kind == Kind.LIKE]
        return {
            row if works is None else works.item(row): (kind, row)
            for kind, rows in (("like", liked), ("favourite", self.given.favourites))
            for row in rows
        }

    def _reason(self, cause: Cause) -> Reason:
        catalogue = self.parts.catalogue
        if cause.is_category:
            return Reason("category", None, catalogue.categories[cause.position], cause.effect)
        kind, row = self._named[cause.position]
        return Reason(kind, catalogue.items[row], catalogue.titles[row], cause.effect)
