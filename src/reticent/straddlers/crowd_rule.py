"""What may cross a bridge: the guard's decisions, on row numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from reticent.arrays import Ints
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.neighbours import History
from reticent.straddlers.recommender import Predictions, Recommends


class CrowdRule:
    def __init__(self, crossings: Crossings) -> None:
        self.crossings = crossings
        self._support_from = cache(self._count_support)
        self._crowd_size = cache(lambda *pair: len(crossings.crowd(*pair)))

    def shortfall(self, history: History, items: Ints) -> Ints:
        """How many more people each item needs before it may be shown to this asker."""
        rated = self._domains_rated(history)
        if not rated:
            return np.zeros(len(items), int)
        domains = self.crossings.domains.of_item[items]
        missing = np.maximum(self.crossings.min_crowd - self._support_from(rated[0])[items], 0)
        return np.where((domains == rated[0]) | (domains < 0), 0, missing)

    def usable(self, history: History) -> History:
        """The ratings that a recommender may see: none that lie over a small bridge.

        Otherwise a persona with ratings on both sides would find the straddler as its neighbour.
        A bridge with nobody on it is treated alike, or the difference would give it away.
        """
        kept: list[int] = []
        for domain in self._domains_rated(history):
            if all(self._crowd_size(domain, other) >= self.crossings.min_crowd for other in kept):
                kept.append(domain)
        return history.keep(np.isin(self.crossings.domains.of_item[history.items], [-1, *kept]))

    def _domains_rated(self, history: History) -> list[int]:
        """The home domain first."""
        domains = self.crossings.domains.of_item[history.items]
        domains, counts = np.unique(domains[domains >= 0], return_counts=True)
        return list(domains[np.argsort(-counts, kind="stable")].tolist())

    def _count_support(self, home: int) -> Ints:
        """Per item outside `home`, its raters who reach `width` in `home`."""
        return self.crossings.data.ratings.take_users(self.crossings.reaching(home)).per_item()


@dataclass(frozen=True)
class Guarded:
    """A neighbour recommender behind the rule, with small counts hidden."""

    recommender: Recommends
    rule: CrowdRule

    def recommend(self, history: History, among: Ints | None = None) -> Iterator[Predictions]:
        for predictions in self.recommender.recommend(self.rule.usable(history), among):
            allowed = self.rule.shortfall(history, predictions.items) == 0
            shown = predictions.keep(allowed & ~np.isin(predictions.items, history.items))
            few = shown.supporters < self.rule.crossings.min_crowd
            yield replace(shown, supporters=np.where(few, 0, shown.supporters))
