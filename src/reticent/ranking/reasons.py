"""Why an item was picked: the favourites, likes and categories that its odds owe most to."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Ints
from reticent.ranking.ranker import Ranker, Ranking
from reticent.ranking.signals import Signal
from reticent.ranking.weights import rectified

MAX_REASONS = 3
# A like is named if it brings this share of the pick's odds. Many likes share the odds out, so
# past MAX_REASONS of them the bar falls in proportion.
MIN_EFFECT = 0.1


class Cause(NamedTuple):
    effect: float
    """The share of the pick's odds that would be lost without it."""
    is_category: bool
    position: int
    """The category's position, or the liked item's row."""


def causes(ranker: Ranker, ranking: Ranking, picks: Ints, promotion: float) -> list[list[Cause]]:
    """For each pick, strongest first. `promotion` is what the reranker gave picked categories."""
    likes = ranking.likes
    categories = ranking.categories
    sums = ranking.sums[picks]
    parts = ranker.signals.by_like(likes, picks, ranking.weights)
    parts[likes.strengths < 1] = 0  # a view is no like, and nobody would accept it as one
    by_category = ranking.weights[Signal.CATEGORIES] * ranker.tables.like_rates[picks]
    parts = np.vstack([parts, by_category / max(len(categories), 1)])
    kept = rectified((sums - parts).ravel()).reshape(parts.shape) / rectified(sums)
    category_effects = (1 - kept[-1] / promotion).tolist()
    strongest = np.argsort(kept[:-1], axis=0, kind="stable")[:MAX_REASONS]
    like_effects = 1 - np.take_along_axis(kept, strongest, axis=0)
    least = MIN_EFFECT * min(MAX_REASONS / max(len(likes.rows), 1), 1)

    found = []
    for pick, rows, effects, category_effect in zip(
        picks.tolist(),
        likes.rows[strongest].T.tolist(),
        like_effects.T.tolist(),
        category_effects,
        strict=True,
    ):
        own = [
            Cause(effect, False, row)
            for row, effect in zip(rows, effects, strict=True)
            if effect >= least
        ]
        if categories and category_effect > 0:
            picked = (at for at in ranker.categories_of(pick) if at in categories)
            own += [Cause(category_effect, True, at) for at in picked]
        found.append(sorted(own, key=lambda cause: -cause.effect)[:MAX_REASONS])
    return found
