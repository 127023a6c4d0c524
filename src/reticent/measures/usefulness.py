"""How much of the source's worth to a recommender a release keeps.

A fifth of the source's ratings is held out, and those cells are taken out of the release too. Two
models then learn from each: EASE (Steck 2019) ranks items, and a low-rank model predicts ratings.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from sklearn.utils.extmath import randomized_svd

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.dataset import Dataset
from reticent.data.draws import draw_per_rating
from reticent.data.ratings import Ratings
from reticent.execution.threads import blocks, in_order, repeatable
from reticent.measures.bootstrap import Bootstrap, Resampled
from reticent.measures.estimate import Estimate
from reticent.measures.metrics import TOP, ndcg, rmse
from reticent.measures.release import Release

HELD_OUT = 0.2
MOST_USERS, MOST_RATINGS, RANKED_ITEMS = 30_000, 3_000_000, 2000
RANK = 20
BIAS_PRIOR = 5
BLOCK = 1024


@dataclass(frozen=True)
class Comparison:
    source: Estimate
    release: Estimate
    baseline: Estimate
    """Popularity for rankings, and item means for ratings, both from the source."""
    ratio: Estimate
    """Release over source."""


@dataclass(frozen=True)
class Usefulness:
    """A measure is None where the data leaves nothing to score it on."""

    ndcg: Comparison | None
    rmse: Comparison | None
    users: int
    sampled: bool


def usefulness_kept(release: Release, seed: int = 0) -> Usefulness:
    return UsefulnessJudge(release.source, seed).judge(release)


class UsefulnessJudge:
    """Scores the source once, for any number of releases of it."""

    def __init__(self, source: Dataset, seed: int = 0) -> None:
        whole = Release.in_place(source)
        usable = source.ratings.per_user() > 1
        self._users = whole.sample(usable, seed, MOST_USERS, MOST_RATINGS)
        self._sampled = len(self._users) < int(usable.sum())
        self._keys, self._scale, self._seed = whole.keys[self._users], source.scale, seed
        self._bootstrap = Bootstrap(len(self._users), seed=seed)

        ratings = source.ratings.take_users(self._users)
        held_out = draw_per_rating(self._keys, ratings, "usefulness", seed) < HELD_OUT
        self._known, self._held_out = ratings.keep(~held_out), ratings.keep(held_out)
        self._liked = self._held_out.keep(source.scale.liked(self._held_out.values))
        with repeatable():
            self._ndcg = self._ranking(self._known, np.arange(len(self._users)))
            self._rmse = self._prediction(self._known, np.arange(len(self._users)))

    def judge(self, release: Release) -> Usefulness:
        """Models learn from all of a user's records, and serve the user by their longest."""
        place = np.full(release.original.n_users + 1, -1)  # the last is for owner -1
        place[self._users] = np.arange(len(self._users))
        strangers = (release.owners < 0) & (not self._sampled)
        records = np.flatnonzero((place[release.owners] >= 0) | strangers)
        records = records[np.argsort(place[release.owners[records]], kind="stable")]
        ratings = release.ratings.take_users(records)
        cells = _cells(ratings, place[release.owners[records]], ratings.n_items)
        hidden = _cells(self._held_out, np.arange(len(self._users)), ratings.n_items)
        known = ratings.keep(~np.isin(cells, hidden))

        row = np.full(release.ratings.n_users + 1, -1)  # the last is for a user with no record
        row[records] = np.arange(len(records))
        rows = row[release.longest_records[self._users]]
        with repeatable():
            ranking, prediction = self._ranking(known, rows), self._prediction(known, rows)
        return Usefulness(
            _compare(self._ndcg[0], ranking[0], self._ndcg[1]),
            None if self._scale.implicit else _compare(self._rmse[0], prediction[0], self._rmse[1]),
            len(self._users),
            self._sampled,
        )

    def _ranking(self, lessons: Ratings, rows: Ints) -> tuple[Resampled, Resampled]:
        """NDCG@10 of EASE and of popularity. Each user is served by their row of `lessons`."""
        raters = lessons.per_item()
        columns = np.argsort(-raters, kind="stable")[:RANKED_ITEMS]
        seen = lessons.matrix()[:, columns]
        weights = _ease(seen)
        known = replace(self._known, n_items=lessons.n_items).matrix()[:, columns]
        served = sp.vstack([seen, sp.csr_array((1, len(columns)), dtype=np.float32)], "csr")[rows]

        def score(block: slice) -> Floats:
            barred: Floats = np.where(known[block].toarray() > 0, -np.inf, 0.0)
            liked = [
                set(self._liked.items[self._liked.span(user)].tolist())
                for user in range(block.start, block.stop)
            ]
            # The trace of popularity decides for a user of whom the model knows nothing.
            popular = barred - np.arange(len(columns), dtype=float)
            lists = _top(served[block] @ weights + 1e-12 * popular), _top(popular)
            return np.array([list(map(ndcg, columns[top].tolist(), liked)) for top in lists])

        scores = np.hstack([np.empty((2, 0)), *in_order(score, blocks(len(rows), BLOCK))])
        return self._bootstrap.mean(scores[0]), self._bootstrap.mean(scores[1])

    def _prediction(self, lessons: Ratings, rows: Ints) -> tuple[Resampled, Resampled]:
        """RMSE of biases with a truncated SVD of what they leave, and of item means alone."""
        scale, test = self._scale, self._held_out
        users, tested = test.users(), rows[test.users()]
        mean = lessons.values.mean(dtype=np.float64) if len(lessons) else scale.low
        item_bias = _bias(lessons.items, lessons.values - mean, lessons.n_items)
        left = lessons.values - mean - item_bias[lessons.items]
        user_bias = _bias(lessons.users(), left, lessons.n_users + 1)  # the last serves row -1
        left -= user_bias[lessons.users()]
        item_means = mean + item_bias[test.items]
        guesses = item_means + user_bias[tested]
        if left.any():
            rank = min(RANK, *lessons.shape)
            matrix = lessons.matrix(left.astype(np.float32))
            tastes, weights, traits = randomized_svd(matrix, rank, n_iter=5, random_state=0)
            tastes = np.vstack([tastes * weights, np.zeros(rank, np.float32)])
            guesses += np.einsum("ck,ck->c", tastes[tested], traits.T[test.items])

        def error(guesses: Floats) -> Resampled:
            squares = (guesses.clip(scale.low, scale.high) - test.values) ** 2
            per_user = np.bincount(users, squares, len(rows)).astype(float)
            return rmse(self._bootstrap, per_user, test.per_user())

        return error(guesses), error(item_means)


def _ease(seen: Sparse) -> Floats:
    """B = I − P / diag(P), where P = (XᵀX + λI)⁻¹."""

    def gram_of(block: slice) -> Floats:
        dense = seen[block].toarray()
        return np.asarray(dense.T @ dense)

    size = seen.shape[1]
    ridge = 25 * np.sqrt(max(seen.nnz / size, 1)) * np.eye(size, dtype=np.float32)
    gram = sum(in_order(gram_of, blocks(seen.shape[0], BLOCK)), ridge.astype(np.float32))
    inverse = scipy.linalg.solve(gram, np.eye(size, dtype=np.float32), assume_a="pos")
    return np.ascontiguousarray(np.eye(size, dtype=np.float32) - inverse / np.diag(inverse))


def _top(scores: Floats) -> Ints:
    count = min(TOP, scores.shape[1])
    best = np.argpartition(-scores, count - 1, axis=1)[:, :count]
    order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1, kind="stable")
    return np.take_along_axis(best, order, axis=1)


def _bias(groups: Ints, residuals: Floats, count: int) -> Floats:
    return np.bincount(groups, residuals, count) / (
        np.bincount(groups, minlength=count) + BIAS_PRIOR
    )


def _cells(ratings: Ratings, users: Ints, n_items: int) -> Ints:
    return np.repeat(users, ratings.per_user()) * n_items + ratings.items


def _compare(source: Resampled, release: Resampled, baseline: Resampled) -> Comparison | None:
    figures = [figure.estimate() for figure in (source, release, baseline, release / source)]
    known = [figure for figure in figures if figure is not None]
    return Comparison(*known) if len(known) == len(figures) else None
