"""From a user's lifts on each item to the chance that they like it."""

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.kernels.compiled import kernel


def if_unseen(liked: Floats, seen: Floats, recall: float, most_seen: float) -> Floats:
    """The odds of a like among users who would not say that they have seen the item.

    Items that nearly everyone of a taste has seen are the best bet for the few who have not.
    """
    return np.asarray(liked / (1 - recall * seen.clip(0, most_seen)))


@kernel
def odds_if_unseen(
    lifts: Floats, like_rates: Floats, seen_rates: Floats, recall: float, most_seen: float
) -> Floats:
    """`lifts` has one entry per item for likes, then one for having seen each of the first few."""
    odds = np.empty(len(like_rates))
    for item in range(len(odds)):
        odds[item] = (1 + lifts[item]) * like_rates[item]
    for item in range(len(lifts) - len(odds)):
        seen = (1 + lifts[len(odds) + item]) * seen_rates[item]
        odds[item] /= 1 - recall * min(max(seen, 0), most_seen)
    return odds


@kernel
def linked_chances(
    odds: Floats, sources: Ints, weights: Floats, links: tuple[Ints, Floats], rows: Ints, size: int
) -> Floats:
    """Add each source's weighted links, and put the chances at `rows`. Source -1 has no links."""
    (targets, strengths), odds, chances = links, odds.copy(), np.full(size, -np.inf)
    for answer, source in enumerate(sources):
        if source >= 0:
            for link in range(targets.shape[1]):
                odds[targets[source, link]] += weights[answer] * strengths[source, link]
    for item in range(len(odds)):
        positive = max(odds[item], 0)
        odds[item] = positive / (1 + positive)
    for item in range(len(odds)):
        chances[rows[item]] = odds[item]
    return chances
