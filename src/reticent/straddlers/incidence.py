"""The ratings as a graph of users and items, which can be walked from either side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.ratings import Ratings
from reticent.straddlers.kernels.label_propagation import majority_vote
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
