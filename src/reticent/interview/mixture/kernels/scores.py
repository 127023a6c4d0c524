"""From a user's lifts on each item to the chance that they like it."""

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.compiled import kernel


def if_unseen(liked: Floats, seen: Floats, recall: float, max_seen: float) -> Floats:
    """The odds of a like among users who would not say that they have seen the item.

    Items that nearly everyone of a taste has seen are the best bet for the few who have not.
    """
    return np.asarray(liked / (1 - recall * seen.clip(0, max_seen)))


@kernel
def odds_if_unseen(
    odds: Floats,
    lifts: Floats,
    rates: tuple[Floats, Floats],
    recall: float,
    max_seen: float,
    min_odds_ratio: float,
) -> None:
    """Fill the start of `odds`.

    `rates` are of likes and of having seen. `lifts` has one entry per item for likes, then one for
    having seen each of the first few.
    """
    like_rates, seen_rates = rates
    for item in range(len(like_rates)):
        odds[item] = max(1 + lifts[item], min_odds_ratio) * like_rates[item]
    for item in range(len(lifts) - len(like_rates)):
        seen = (1 + lifts[len(like_rates) + item]) * seen_rates[item]
        odds[item] /= 1 - recall * min(max(seen, 0), max_seen)


@kernel
def odds_by_features(
    odds: Floats,
    features: tuple[Ints, Ints, Floats],
    lifts: Floats,
    rates: Floats,
    min_odds_ratio: float,
) -> None:
    """Fill `odds`, from the parts of a CSR matrix of items × features and each feature's lift."""
    starts, columns, values = features
    for item in range(len(odds)):
        lift = 1.0
        for at in range(starts[item], starts[item + 1]):
            lift += values[at] * lifts[columns[at]]
        odds[item] = max(lift, min_odds_ratio) * rates[item]


@kernel
def set_by_prototype(odds: Floats, items: Ints, rows: Ints, table: Floats, weights: Floats) -> None:
    """Set each item's odds to the weighted sum of its row of the table. Row -1 leaves them."""
    for at, row in enumerate(rows):
        if row >= 0:
            total = 0.0
            for k in range(len(weights)):
                total += table[row, k] * weights[k]
            odds[items[at]] = total


@kernel
def lower(odds: Floats, items: Ints, penalties: Floats, weight: float) -> None:
    """Take the weighted penalties from the items' log odds. An item may come several times."""
    for at, item in enumerate(items):
        odds[item] *= np.exp(-weight * penalties[at])


@kernel
def scale_where(odds: Floats, where: Mask, factor: float) -> None:
    """NumPy's masked product takes ten times as long."""
    for item in range(len(odds)):
        odds[item] *= factor if where[item] else 1.0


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
