"""The ratings as a graph of users and items, which can be walked from either side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel
from reticent.data.ratings import Ratings
from reticent.threads import blocks, in_order


def transposed(ratings: Ratings) -> Ratings:
    """One row per item, whose `items` are its raters."""
    columns = ratings.matrix(ratings.values).tocsc()
    raters = columns.indices.astype(np.int32, copy=False)
    return Ratings(columns.indptr.astype(np.int64), raters, columns.data, ratings.n_users)


def adjacency(ratings: Ratings) -> tuple[Ints, Ints]:
    """The CSR row starts and columns, as the kernels take them."""
    return ratings.indptr, ratings.items


@dataclass(frozen=True, eq=False)
class Incidence:
    by_user: Ratings

    @cached_property
    def by_item(self) -> Ratings:
        return transposed(self.by_user)

    @cached_property
    def popularity(self) -> Ints:
        return self.by_item.per_user()

    def raters(self, item: int) -> Ints:
        return self.by_item.items[self.by_item.span(item)]


def majority_labels(
    rows: Ratings, labels: Ints, weights: Floats | None = None, penalties: Floats | None = None
) -> Ints:
    """Each row's commonest label among its columns, or -1."""
    weights = np.ones(len(labels)) if weights is None else weights
    penalties = np.zeros(labels.max(initial=0) + 1) if penalties is None else penalties
    labels = labels.astype(np.int32, copy=False)

    def winners(block: slice) -> Ints:
        indptr = rows.indptr[block.start : block.stop + 1]
        return majority_vote(indptr, rows.items, labels, weights, penalties)

    pieces = blocks(rows.n_users, max(rows.n_users // 16, 4096))
    return np.concatenate(list(in_order(winners, pieces)))


@kernel
def majority_vote(
    indptr: Ints, voters: Ints, labels: Ints, weights: Floats, penalties: Floats
) -> Ints:
    """Per row, the label with the largest share of its voters' weight, less the label's penalty.

    The lowest label wins a tie. A label of -1 does not vote, and a row with no votes gets -1.
    """
    winners = np.full(len(indptr) - 1, -1, np.int32)
    totals = np.zeros(len(penalties))
    for row in range(len(winners)):
        theirs = voters[indptr[row] : indptr[row + 1]]
        total = 0.0
        best = -np.inf
        for voter in theirs:
            if labels[voter] >= 0:
                totals[labels[voter]] += weights[voter]
                total += weights[voter]
        for voter in theirs:
            label = labels[voter]
            if label >= 0 and totals[label] > 0:
                score = totals[label] - total * penalties[label]
                if score > best or (score == best and label < winners[row]):
                    winners[row] = label
                    best = score
                totals[label] = 0
    return winners


@kernel
def count_minority(indptr: Ints, voters: Ints, labels: Ints, winners: Ints) -> Ints:
    """Per row, how many voters hold a label other than the row's."""
    others = np.zeros(len(winners), np.int32)
    for row in range(len(winners)):
        for voter in voters[indptr[row] : indptr[row + 1]]:
            others[row] += labels[voter] >= 0 and labels[voter] != winners[row]
    return others
