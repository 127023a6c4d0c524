"""Why an item was picked: the favourites, likes and categories that its odds owe most to."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel
from reticent.ranking.ranker import Ranker, Ranking
from reticent.ranking.signals import Rows, Signal

MAX_REASONS = 3
# A like is named if it brings this share of the pick's odds. Many likes share the odds out, so
# past MAX_REASONS of them the bar falls in proportion.
MIN_EFFECT = 0.1


class Causes(NamedTuple):
    """Picks × MAX_REASONS, strongest first."""

    positions: Ints
    """Among the person's likes, followed by their categories."""
    effects: Floats
    """The share of the pick's odds that would be lost without it. 0 where there are no more."""


def causes(ranker: Ranker, ranking: Ranking, picks: Ints, promotion: float) -> Causes:
    """`promotion` is what the reranker gave picked categories."""
    signals = ranker.signals
    categories = np.array(ranking.categories, np.int64)
    by_like = signals.by_like(ranking.likes, picks, ranking.weights)
    by_category = ranking.weights[Signal.CATEGORIES] * ranker.tables.like_rates[picks]
    inside = _inside(signals.lookup.categories_of, picks, categories)
    strengths = ranking.likes.strengths
    sums = ranking.sums[picks]
    return Causes(*_strongest(sums, by_like, strengths, by_category, inside, promotion))


@kernel
def _inside(categories_of: Rows, picks: Ints, categories: Ints) -> Floats:
    """Categories × picks."""
    inside = np.zeros((len(categories), len(picks)))
    for column, pick in enumerate(picks):
        for entry in range(categories_of.starts[pick], categories_of.starts[pick + 1]):
            for at, category in enumerate(categories):
                inside[at, column] += categories_of.columns[entry] == category
    return inside


@kernel
def _strongest(
    sums: Floats,
    by_like: Floats,
    strengths: Floats,
    by_category: Floats,
    inside: Floats,
    promotion: float,
) -> tuple[Ints, Floats]:
    n_likes = len(by_like)
    least = MIN_EFFECT * min(MAX_REASONS / max(n_likes, 1), 1)
    positions = np.zeros((len(sums), MAX_REASONS), np.int64)
    strongest = np.zeros((len(sums), MAX_REASONS))
    effects = np.zeros(n_likes + len(inside))
    for pick, total in enumerate(sums):
        for like in range(n_likes):
            effect = 1 - _kept(total, by_like[like, pick])
            # A view is no like, and nobody would accept it as one.
            effects[like] = effect if effect >= least and strengths[like] >= 1 else 0
        for category in range(len(inside)):
            effect = 1 - _kept(total, by_category[pick] / len(inside)) / promotion
            effects[n_likes + category] = inside[category, pick] * effect
        for place in range(min(MAX_REASONS, len(effects))):
            best = effects.argmax()
            positions[pick, place] = best
            strongest[pick, place] = effects[best]
            effects[best] = 0
    return positions, strongest


@kernel
def _kept(total: float, part: float) -> float:
    """The share of the odds that is left without this part of the sum, by `rectified`."""
    rest = total - part
    ratio: float = (rest + np.sqrt(rest * rest + 1)) / (total + np.sqrt(total * total + 1))
    return ratio * ratio
