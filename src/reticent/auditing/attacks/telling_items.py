"""The items whose raters lean furthest to one class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings

SHOWN = 10
FEWEST_RATERS = 10
FAMILY_ERROR_RATE = 0.01


@dataclass(frozen=True)
class TellingItem:
    item: str
    title: str
    points_to: str
    raters: int
    share: float
    """The class's share of the item's raters."""
    usual: float
    """The class's share of all users."""


def telling_items(
    ratings: Ratings, attribute: Attribute, ids: Sequence[str], titles: Sequence[str]
) -> list[TellingItem]:
    """Of users who all have a class. Only leanings that chance would not give among so many."""
    members = np.eye(len(attribute.classes), dtype=np.float32)[attribute.values.astype(int)]
    counts = np.asarray(ratings.matrix().T @ members, np.float64)[: len(ids)]
    items = np.flatnonzero(counts.sum(axis=1) >= FEWEST_RATERS)
    counts, sizes, users = counts[items], members.sum(axis=0, dtype=np.float64), len(members)
    raters, usual = counts.sum(axis=1, keepdims=True), sizes / users
    variance = raters * usual * (1 - usual) * (1 - raters / users)
    z_scores = (counts - raters * usual) / np.sqrt(np.maximum(variance, 1e-9))

    # No class may fill the list alone.
    rows = np.argsort(-z_scores, axis=0, kind="stable")[: SHOWN // 2]
    pairs = [(row, label) for ranked in rows for label, row in enumerate(ranked)]
    return [
        TellingItem(
            item=ids[items[row]],
            title=titles[items[row]],
            points_to=attribute.classes[label],
            raters=int(raters[row, 0]),
            share=float(counts[row, label] / raters[row, 0]),
            usual=float(usual[label]),
        )
        for row, label in sorted(pairs, key=lambda pair: -z_scores[pair])[:SHOWN]
        if hypergeom.sf(counts[row, label] - 1, users, sizes[label], raters[row, 0])
        < FAMILY_ERROR_RATE / counts.size
    ]
