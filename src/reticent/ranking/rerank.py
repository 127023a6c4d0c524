"""From a belief's scores to a list of picks. Every method shares this."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.metrics.top_k import top
from reticent.ranking.evidence import SEEN, Evidence, Kind

# Novelty counts items as equally obscure once they are this far down the popularity list.
OBSCURE_RANK = 300
# A varied list is drawn from this many of the best items, and this many of each category.
POOL, POOL_PER_CATEGORY, MAX_POOLED_CATEGORIES = 100, 20, 10
# A category's first pick is worth log(1 + 1 / this). It is what gets a minor taste a place.
COVERAGE_SMOOTHING = 0.25


def eligible_items(evidence: Evidence, available: Mask | None, n_items: int) -> Mask:
    """What may be recommended: available, and not known to be seen."""
    eligible = np.ones(n_items, bool) if available is None else available.copy()
    seen = [row for row, (kind, _) in evidence.by_item.items() if kind in SEEN]
    eligible[[*seen, *evidence.favourites]] = False
    return eligible


def novelty_discounts(prior: Floats) -> Floats:
    """Per item, how many times more popular it is than an obscure one, from 1 up."""
    popularity = np.maximum(prior, 0)
    ranked = np.sort(popularity[popularity > 0])[::-1]
    if not len(ranked):
        return np.ones(len(prior))
    return np.asarray(1 + popularity / ranked[min(OBSCURE_RANK, len(ranked) // 2)])


@dataclass(frozen=True, eq=False)
class Ranker:
    categories: Sparse
    """Items × categories."""
    max_unseen: int | None
    """How many of the items that the person just marked "not seen" a list may hold."""

    def demoted(self, keys: Floats, evidence: Evidence, eligible: Mask) -> list[int]:
        """The "not seen" items past the limit. A list of the questions again is no help."""
        if self.max_unseen is None:
            return []
        unseen = [
            row
            for row, (kind, _) in evidence.by_item.items()
            if kind == Kind.UNKNOWN and eligible[row]
        ]
        return sorted(unseen, key=keys.item, reverse=True)[self.max_unseen :]

    def varied(
        self, keys: Floats, evidence: Evidence, eligible: Mask, n: int, variety: float
    ) -> Ints:
        """Calibrate the list to the person's categories (Steck 2018), one greedy pick at a time."""
        ranked = eligible & (keys > 0)
        best = top(keys, ranked, POOL)
        wanted = self._taste(evidence, best)
        pooled = np.argsort(-wanted, kind="stable")[:MAX_POOLED_CATEGORIES]
        by_category = (
            top(keys, ranked & self.members([category]), POOL_PER_CATEGORY)
            for category in pooled[wanted[pooled] > 0]
        )
        pool = np.unique(np.concatenate([best, *by_category]))
        members, covered = self.categories[pool].toarray(), np.zeros(len(wanted))
        picks, is_open = [], np.ones(len(pool), bool)
        for _ in range(min(n, len(pool))):
            coverage = members @ (wanted * np.log1p(1 / (covered + COVERAGE_SMOOTHING)))
            merit = (1 - variety) * _relative(keys[pool], is_open)
            merit += variety * _relative(coverage, is_open)
            # The small term keeps the better item among those that cover alike.
            pick = np.where(is_open, merit + 1e-6 * keys[pool], -np.inf).argmax()
            picks.append(pool[pick])
            is_open[pick] = False
            covered += members[pick]
        rest = eligible.copy()
        rest[picks] = False
        return np.concatenate([np.array(picks, np.int64), top(keys, rest, n - len(picks))])

    def members(self, categories: list[int]) -> Mask:
        """The items in any of these categories."""
        chosen = np.zeros(self.categories.shape[1], np.float32)
        chosen[categories] = 1
        return np.asarray(self.categories @ chosen > 0)

    def _taste(self, evidence: Evidence, best: Ints) -> Floats:
        """A weight per category: those picked, or else those of the likes, or of the best items."""
        if evidence.categories:
            return np.isin(np.arange(self.categories.shape[1]), evidence.categories).astype(float)
        likes = [row for row, (kind, _) in evidence.by_item.items() if kind == Kind.LIKE]
        rows = sorted({*likes, *evidence.favourites}) or best
        return np.asarray(self.categories[rows].sum(axis=0), float)


def _relative(values: Floats, among: Mask) -> Floats:
    return np.asarray(values / (values[among].max() or 1), float)
