"""From a user's lifts on each item to the chance that they like it."""

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.kernels.compiled import kernel


def if_unseen(liked: Floats, seen: Floats, recall: float, max_seen: float) -> Floats:
    """The odds of a like among users who would not say that they have seen the item.

    Items that nearly everyone of a taste has seen are the best bet for the few who have not.
    """
    return np.asarray(liked / (1 - recall * seen.clip(0, max_seen)))


@kernel
def odds_if_unseen(
    lifts: Floats,
    like_rates: Floats,
    seen_rates: Floats,
    recall: float,
    max_seen: float,
    min_lift: float,
) -> Floats:
    """`lifts` has one entry per item for likes, then one for having seen each of the first few."""
    odds = np.empty(len(like_rates))
    for item in range(len(odds)):
        odds[item] = max(1 + lifts[item], min_lift) * like_rates[item]
    for item in range(len(lifts) - len(odds)):
        seen = (1 + lifts[len(odds) + item]) * seen_rates[item]
        odds[item] /= 1 - recall * min(max(seen, 0), max_seen)
    return odds


@kernel
def add_links(
    odds: Floats, sources: Ints, weights: Floats, targets: Ints, strengths: Floats
) -> None:
    """Add each source's weighted links to the odds, in place. Source -1 has no links."""
    for answer, source in enumerate(sources):
        if source >= 0:
            for link in range(targets.shape[1]):
                odds[targets[source, link]] += weights[answer] * strengths[source, link]


@kernel
def chances_at(odds: Floats, rows: Ints, size: int) -> Floats:
    """Odds as probabilities, put at `rows` of an array that is otherwise -inf."""
    chances, compact = np.full(size, -np.inf), np.empty(len(odds))
    for item in range(len(odds)):
        positive = max(odds[item], 0)
        compact[item] = positive / (1 + positive)
    for item in range(len(odds)):
        chances[rows[item]] = compact[item]
    return chances
