"""Which ratings a recommender would miss most.

A teacher reads each whole history, with its likes, and shortlists what the user should be offered.
A rating is worth keeping if it moves a plain item-to-item model, which sees only the kept ratings,
towards that shortlist. Both are EASE regressions (Steck 2019) over the most rated items.
"""

from dataclasses import replace

import numpy as np
import scipy.linalg

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.execution.threads import blocks, in_order
from reticent.kernels.thinning import support

ITEMS, SHORTLIST, TEACHING_USERS = 1800, 64, 15_000
FEWEST_RATINGS = 5
SHARPNESS = 9.0
SEEN_WEIGHT = 0.5
BLOCK = 2048


class Worth:
    def __init__(self, ratings: Ratings, scale: Scale, rng: np.random.Generator) -> None:
        popular = np.argsort(-ratings.per_item(), kind="stable")[:ITEMS]
        slots = np.full(ratings.n_items, -1, np.int16)
        slots[popular] = np.arange(len(popular))
        self._indptr, self._slots = ratings.indptr, slots[ratings.items]

        evidence = SEEN_WEIGHT + scale.liked(ratings.values).astype(np.float32)
        rows = replace(
            ratings, items=self._slots, values=evidence, n_items=len(popular), times=None
        )
        rows = rows.keep(self._slots >= 0)
        histories = rows.matrix(rows.values)
        users = np.flatnonzero(rows.per_user() >= FEWEST_RATINGS)
        self._weights, teacher = _fit(histories[rng.permutation(users)[:TEACHING_USERS]])

        shape = ratings.n_users, min(SHORTLIST, len(popular))
        self._shortlists, self._wanted = np.zeros(shape, np.int16), np.zeros(shape, np.float32)
        parts = [users[block] for block in blocks(len(users), BLOCK)]
        lists = in_order(lambda part: self._shortlist(histories[part], teacher), parts)
        for part, (shortlists, wanted) in zip(parts, lists, strict=True):
            self._shortlists[part], self._wanted[part] = shortlists, wanted

    def given(self, kept: Mask) -> Floats:
        """Per rating, kept or not, its worth in standard deviations of its user's ratings."""

        def of_block(users: slice) -> Floats:
            indptr = self._indptr[users.start : users.stop + 1]
            cells = slice(indptr[0], indptr[-1])
            lists = self._shortlists[users], self._wanted[users]
            history = indptr - indptr[0], self._slots[cells], kept[cells]
            return support(*history, self._weights, *lists, SHARPNESS)

        return np.concatenate(list(in_order(of_block, blocks(len(self._wanted), BLOCK))))

    def _shortlist(self, histories: Sparse, teacher: Floats) -> tuple[Ints, Floats]:
        """The unseen items that either model favours, and the teacher's share for each."""
        taught = histories @ teacher
        taught[histories.nonzero()] = -np.inf
        favour = taught + histories.sign() @ self._weights
        size = self._wanted.shape[1]
        shortlists = np.argpartition(-favour, size - 1, axis=1)[:, :size]
        scores = np.take_along_axis(taught, shortlists, axis=1)
        best = np.maximum(scores.max(axis=1, keepdims=True), 1e-3)
        shares = np.exp(SHARPNESS * (scores / best - 1))
        return shortlists, shares / (shares.sum(axis=1, keepdims=True) + 1e-30)


def _fit(histories: Sparse) -> tuple[Floats, Floats]:
    """The weights from seen to seen, and the teacher's, from the evidence to liked."""
    evidence = histories.toarray()
    seen, liked = np.sign(evidence), (evidence > SEEN_WEIGHT).astype(np.float32)
    ridge = 20 * np.sqrt(max(histories.nnz / histories.shape[1], 1))
    return _regress(seen, seen, ridge), _regress(evidence, liked, 1.6 * ridge)


def _regress(inputs: Floats, outputs: Floats, ridge: float) -> Floats:
    """Ridge regression in which no item may predict itself."""
    inverse = scipy.linalg.inv(inputs.T @ inputs + np.diag(np.full(inputs.shape[1], ridge, "f")))
    weights = inverse @ (inputs.T @ outputs)
    weights -= inverse * (np.diag(weights) / np.diag(inverse))
    return np.ascontiguousarray(weights, np.float32)
