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
from reticent.ranking.reasons import causes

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
    _reasons: dict[str, tuple[Reason, ...]] = field(default_factory=dict)

    def __call__(self, item: str) -> tuple[Reason, ...]:
        if item not in self._reasons:
            start = list(self.rows).index(item) // BATCH * BATCH
            self._explain(dict(islice(self.rows.items(), start, start + BATCH)))
        return self._reasons[item]

    def _explain(self, batch: Mapping[str, int]) -> None:
        picks = np.array(list(batch.values()), np.int64)
        found = causes(self.parts.ranker, self.ranking, picks, self.promotion)
        names = self._names
        for item, positions, effects in zip(
            batch, found.positions.tolist(), found.effects.tolist(), strict=True
        ):
            reasons = []
            for position, effect in zip(positions, effects, strict=True):
                if effect > 0:
                    kind, cause, title = names[position]
                    reasons.append(Reason(kind, cause, title, effect))
            self._reasons[item] = tuple(reasons)

    @cached_property
    def _names(self) -> list[tuple[str, str | None, str]]:
        """The kind, id and title of each like, and then of each category."""
        catalogue = self.parts.catalogue
        works = catalogue.works
        liked = [row for row, answer in self.given.by_item.items() if answer.kind == Kind.LIKE]
        by_work = {
            row if works is None else works.item(row): (kind, row)
            for kind, rows in (("like", liked), ("favourite", self.given.favourites))
            for row in rows
        }
        likes = (by_work[work] for work in self.ranking.likes.rows.tolist())
        return [
            *((kind, catalogue.items[row], catalogue.titles[row]) for kind, row in likes),
            *(("category", None, catalogue.categories[at]) for at in self.ranking.categories),
        ]
