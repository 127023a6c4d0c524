"""Which ratings a recommender would miss most.

A teacher reads each whole history, with its likes, and shortlists what the user should be offered.
A rating is important if it moves a student, which sees only which items were kept, towards that
shortlist. Both are EASE models of the most rated items.
"""

from dataclasses import replace

import numpy as np

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.metrics.linear_models import ease
from reticent.metrics.thinning import importance
from reticent.threads import blocks, in_order

ITEMS, SHORTLIST, TRAINING_USERS = 1800, 64, 15_000
MIN_RATINGS = 5
STUDENT_PENALTY, TEACHER_PENALTY = 20, 32
INVERSE_TEMPERATURE = 9.0
SEEN_WEIGHT = 0.5
BLOCK = 2048


class Importance:
    """`items` are the most rated items, and `student` has the weights among them."""

    def __init__(self, ratings: Ratings, scale: Scale, rng: np.random.Generator) -> None:
        self.items = popular = np.argsort(-ratings.per_item(), kind="stable")[:ITEMS]
        columns = self._column_of = np.full(ratings.n_items, -1, np.int16)
        columns[popular] = np.arange(len(popular))

        evidence = SEEN_WEIGHT + scale.liked(ratings.values).astype(np.float32)
        rows = replace(ratings, items=columns[ratings.items], values=evidence, n_items=len(popular))
        rows = rows.keep(rows.items >= 0)
        histories = rows.matrix(rows.values)
        users = np.flatnonzero(rows.per_user() >= MIN_RATINGS)
        train = histories[rng.permutation(users)[:TRAINING_USERS]]
        self.student = ease(train.sign(), STUDENT_PENALTY)
        teacher = ease(train, TEACHER_PENALTY, (train > SEEN_WEIGHT).astype(np.float32))

        shape = ratings.n_users, min(SHORTLIST, len(popular))
        self._shortlists, self._targets = np.zeros(shape, np.int16), np.zeros(shape, np.float32)
        parts = [users[block] for block in blocks(len(users), BLOCK)]
        lists = in_order(lambda part: self._shortlist(histories[part], teacher), parts)
        for part, (shortlists, targets) in zip(parts, lists, strict=True):
            self._shortlists[part], self._targets[part] = shortlists, targets

    def given(self, cells: Ratings, kept: Mask) -> Floats:
        """Per cell of the same users, kept or not, its importance in deviations of its user's."""

        def of_block(users: slice) -> Floats:
            indptr = cells.indptr[users.start : users.stop + 1]
            span = slice(indptr[0], indptr[-1])
            lists = self._shortlists[users], self._targets[users]
            history = indptr - indptr[0], self._column_of[cells.items[span]], kept[span]
            return importance(*history, self.student, *lists, INVERSE_TEMPERATURE)

        return np.concatenate(list(in_order(of_block, blocks(len(self._targets), BLOCK))))

    def _shortlist(self, histories: Sparse, teacher: Floats) -> tuple[Ints, Floats]:
        """The unseen items that the two models favour, and the teacher's softmax over them."""
        taught = histories @ teacher
        taught[histories.nonzero()] = -np.inf
        both, size = taught + histories.sign() @ self.student, self._targets.shape[1]
        shortlists = np.argpartition(-both, size - 1, axis=1)[:, :size]
        scores = np.take_along_axis(taught, shortlists, axis=1)
        best = np.maximum(scores.max(axis=1, keepdims=True), 1e-3)
        shares = np.exp(INVERSE_TEMPERATURE * (scores / best - 1))
        return shortlists, shares / (shares.sum(axis=1, keepdims=True) + 1e-30)
