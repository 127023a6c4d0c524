"""Fill each user's screen greedily, with the open candidates that are worth most for their price.

`by_seeing` is users × goals × candidates and `by_rating` users × candidates, as `moves` gives them.
What a chosen item will tell is not worth asking twice, so its correlates lose worth.
"""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.kernels.compiled import kernel

# Worths are rounded, so that rounding errors can't break a tie between equal items.
GRAIN = 1e9


class Offer(NamedTuple):
    """Per candidate."""

    boosts: Floats
    penalties: Floats
    correlations: Floats


@kernel
def fill(by_seeing: Floats, by_rating: Floats, closed: Mask, offer: Offer, count: int) -> Ints:
    """Users × `count` candidates, with -1 where none is left."""
    chosen = np.full((len(closed), count), -1)
    for user in range(len(closed)):
        unsaid, shut, freshness = by_seeing[user].copy(), closed[user].copy(), offer.boosts.copy()
        for place in range(count):
            worth = by_rating[user].copy()
            for goal in range(len(unsaid)):
                for c in range(len(worth)):
                    worth[c] += unsaid[goal, c] ** 2
            best_worth, best_score, best = 1e-300, -np.inf, -1
            for c in range(len(worth)):
                worth[c] *= 0 if shut[c] else freshness[c]
                best_worth = max(best_worth, worth[c])
            for c in range(len(worth)):
                score = np.floor(GRAIN * (worth[c] / best_worth - offer.penalties[c]) + 0.5)
                if score > best_score and not shut[c]:
                    best_score, best = score, c
            chosen[user, place] = best
            if best < 0 or place + 1 == count:
                break
            shut[best], alike = True, offer.correlations[best]
            for goal in range(len(unsaid)):
                said = unsaid[goal, best]
                for c in range(len(worth)):
                    unsaid[goal, c] -= said * alike[c]
            for c in range(len(worth)):
                freshness[c] *= (1 - max(alike[c], 0) ** 2) ** 2
    return chosen


def fill_plainly(
    by_seeing: Floats, by_rating: Floats, closed: Mask, offer: Offer, count: int
) -> Ints:
    users, chosen = np.arange(len(closed)), np.full((len(closed), count), -1)
    closed, freshness = closed.copy(), offer.boosts
    for place in range(count):
        worth = np.where(closed, 0, freshness * (np.square(by_seeing).sum(axis=1) + by_rating))
        best_worth = np.maximum(worth.max(axis=1, keepdims=True), 1e-300)
        scores = np.floor(GRAIN * (worth / best_worth - offer.penalties) + 0.5)
        best = np.where(closed, -np.inf, scores).argmax(axis=1)
        chosen[:, place] = np.where(closed[users, best], -1, best)
        closed[users, best], alike = True, offer.correlations[best]
        by_seeing = by_seeing - by_seeing[users, :, best][..., None] * alike[:, None]
        freshness = freshness * (1 - np.maximum(alike, 0) ** 2) ** 2
    return chosen
