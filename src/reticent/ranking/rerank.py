"""From the ranker's odds to a list: what the person and the operator asked for.

Nothing here is fitted, since none of it is meant to raise a score. It keeps promises.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.metrics.metrics import TOP
from reticent.metrics.top_k import top
from reticent.ranking.evidence import SEEN, Evidence, Kind

# How many of the top ten the picked categories get. It is one to spare over the promised 7.
CATEGORY_PICKS = 8
# What a like outside them counts for against one picked category, in that share.
OUTSIDE_LIKE_WEIGHT = 0.25
# How far the last of them is put ahead of its rival, as a guard against ties.
CATEGORY_MARGIN = 1.01
# How many of the items that a person just marked "not seen" a list may hold.
MAX_UNSEEN = 3
# Novelty counts items as equally obscure once they are this far down the popularity list.
OBSCURE_RANK = 300
# A varied list is drawn from this many of the best items, and this many of each category.
POOL, POOL_PER_CATEGORY, MAX_POOLED_CATEGORIES = 100, 20, 10
# A category's first pick is worth log(1 + 1 / this). It is what gets a minor taste a place.
COVERAGE_SMOOTHING = 0.25


def eligible_items(evidence: Evidence, available: Mask | None, n_items: int) -> Mask:
    """What may be recommended: available, and not known to be seen."""
    eligible = np.ones(n_items, bool) if available is None else available.copy()
    seen = [row for row, answer in evidence.by_item.items() if answer.kind in SEEN]
    eligible[[*seen, *evidence.favourites]] = False
    return eligible


@dataclass(frozen=True, eq=False)
class Reranker:
    like_rates: Floats
    categories: Sparse
    """Items × categories."""
    has_quota: bool
    """Whether picked categories get a share of the list. Taste clusters promise nothing."""
    caps_unseen: bool
    """Not in a shop, where the questions are the best sellers and "not bought" is no verdict."""

    def promoted(self, odds: Floats, evidence: Evidence, eligible: Mask) -> tuple[Floats, float]:
        """The odds, with items outside the picked categories lowered until those hold their share.

        Also returns the factor that this took.
        """
        if not (self.has_quota and evidence.categories):
            return odds, 1.0
        inside = self.members(evidence.categories)
        insiders = inside & eligible
        outside_likes = 0.0
        for row, answer in evidence.with_favourites.items():
            if answer.kind == Kind.LIKE and not inside[row]:
                outside_likes += answer.strength
            # Few of these may be picked, so the share must do without them.
            if answer.kind == Kind.UNKNOWN and self.caps_unseen:
                insiders[row] = False
        picked = len(evidence.categories)
        wanted = int(CATEGORY_PICKS * picked / (picked + OUTSIDE_LIKE_WEIGHT * outside_likes))
        ours = top(odds, insiders, wanted)
        rivals = top(odds, eligible & ~inside, TOP - wanted + 1)
        if not len(ours) or not len(rivals):
            return odds, 1.0
        factor = max(CATEGORY_MARGIN * odds.item(rivals[-1]) / odds.item(ours[-1]), 1.0)
        return np.where(inside, odds, odds / factor), factor

    def novel(self, odds: Floats, novelty: float) -> Floats:
        return odds / self.fame ** (2 * novelty) if novelty else odds

    @cached_property
    def fame(self) -> Floats:
        """Per item, how many times more popular it is than an obscure one, from 1 up."""
        ranked = np.sort(self.like_rates[self.like_rates > 0])[::-1]
        if not len(ranked):
            return np.ones(len(self.like_rates))
        return np.asarray(1 + self.like_rates / ranked[min(OBSCURE_RANK, len(ranked) // 2)])

    def demoted(self, keys: Floats, evidence: Evidence, eligible: Mask) -> list[int]:
        """The "not seen" items past the limit. A list of the questions again is no help."""
        if not self.caps_unseen:
            return []
        unseen = [
            row
            for row, answer in evidence.by_item.items()
            if answer.kind == Kind.UNKNOWN and eligible[row]
        ]
        return sorted(unseen, key=keys.item, reverse=True)[MAX_UNSEEN:]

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
        members = self.categories[pool].toarray()
        covered = np.zeros(len(wanted))
        picks = []
        is_open = np.ones(len(pool), bool)
        for _ in range(min(n, len(pool))):
            coverage = members @ (wanted * np.log1p(1 / (covered + COVERAGE_SMOOTHING)))
            merit = (1 - variety) * _relative(keys[pool], is_open)
            merit += variety * _relative(coverage, is_open)
            # The small term keeps the better item among those that cover alike.
            merit += 1e-6 * _relative(keys[pool], is_open)
            pick = np.where(is_open, merit, -np.inf).argmax()
            picks.append(pool[pick])
            is_open[pick] = False
            covered += members[pick]
        rest = eligible.copy()
        rest[picks] = False
        return np.concatenate([np.array(picks, np.int64), top(keys, rest, n - len(picks))])

    def members(self, categories: Sequence[int]) -> Mask:
        """The items in any of these categories."""
        inside = np.zeros(len(self.like_rates), bool)
        for category in categories:
            inside[self._members[category]] = True
        return inside

    @cached_property
    def _members(self) -> list[Ints]:
        by_category = self.categories.tocsc()
        return np.split(by_category.indices.astype(np.int64), by_category.indptr[1:-1])

    def _taste(self, evidence: Evidence, best: Ints) -> Floats:
        """A weight per category: those picked, or else those of the likes, or of the best items."""
        if evidence.categories:
            return np.isin(np.arange(self.categories.shape[1]), evidence.categories).astype(float)
        likes = [row for row, answer in evidence.by_item.items() if answer.kind == Kind.LIKE]
        rows = sorted({*likes, *evidence.favourites}) or best
        return np.asarray(self.categories[rows].sum(axis=0), float)


def _relative(values: Floats, among: Mask) -> Floats:
    return np.asarray(values / (values[among].max() or 1), float)
