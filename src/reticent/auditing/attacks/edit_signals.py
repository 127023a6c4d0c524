"""What an edit disturbs in a history, as numbers per cell. They need the release and no labels.

An edit picks the ratings that a recommender would not miss, leaves gaps where the rest of the
history predicts a rating, and moves values away from what the user's habits predict.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from reticent.arrays import Array, Floats, Ints
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.metrics import linear_models
from reticent.metrics.importance import Importance
from reticent.metrics.linear_models import at_cells, per_rating, user_sums
from reticent.metrics.thinning import weighted_sums
from reticent.threads import blocks, in_order

RANK, COARSE_RANK = 48, 12
MAX_GAPS = 256
LOG_FLOOR = 0.02
BLOCK = 2048


@dataclass(frozen=True, eq=False)
class CellSignals:
    cells: Ratings
    signals: Floats
    """Cells × signals."""

    def sums(self, item_weights: Floats, users: Ints) -> Floats:
        """Users × (weights · signals)."""
        table = self.cells.indptr, self.cells.items, self.signals
        return weighted_sums(*table, item_weights, users).reshape(len(users), -1)


class EditSignals:
    """Signals at the `rated` cells, and at the `gaps`: the unrated items that fit a user best."""

    def __init__(self, released: Ratings, scale: Scale) -> None:
        rng = np.random.default_rng(0)
        self._importance = Importance(released, scale, rng)
        entries = linear_models.unit_entries(released)
        rows = released.matrix(entries)
        items = linear_models.svd_factors(rows, RANK, rng)
        users = released.matrix() @ items
        expected, gaps = self._ease_scores(released)

        low_rank = at_cells(released, users, items)
        coarse = at_cells(released, users[:, :COARSE_RANK], items[:, :COARSE_RANK])
        atypical = (1 - low_rank.clip(0, 0.9)) ** 4
        importance = self._importance.given(released, np.ones(len(released), bool))
        removable = expit(-2 * importance - 1)
        signals = [np.ones_like(entries), low_rank, coarse, atypical, removable]
        signals += [importance, importance**2, expit(-7 * importance - 3)]
        signals += _fit_signals(released, expected)
        if scale.implicit:
            signals.append(removable * atypical)
        else:
            signals += _value_signals(released, scale, removable * atypical)
        self.rated = CellSignals(released, np.column_stack(signals).astype(np.float32, copy=False))

        # A gap that the edits made is one that they would pick: atypical, and hardly missed.
        by_ease, by_svd = gaps.values.clip(0), at_cells(gaps, users, items).clip(0)
        importance, atypical = self._if_added(released, gaps), (1 - by_svd.clip(0, 0.9)) ** 4
        needless = expit(-7 * importance - 3)
        coarse = at_cells(gaps, users[:, :COARSE_RANK], items[:, :COARSE_RANK])
        signals = [by_ease, by_svd, coarse, np.log(by_ease + LOG_FLOOR), atypical]
        signals += [importance, importance**2, expit(-3 * importance - 1)]
        signals += [needless, needless * atypical]
        weighted = (by_ease * signal for signal in signals)
        self.gaps = CellSignals(gaps, np.column_stack([by_ease, by_svd, by_svd**2, *weighted]))

    def _if_added(self, released: Ratings, gaps: Ratings) -> Floats:
        """Each gap's importance, on the scale of its user's ratings."""
        users, items = np.r_[released.users(), gaps.users()], np.r_[released.items, gaps.items]
        order = np.argsort(users, kind="stable")
        rated, indptr = order < len(released), released.indptr + gaps.indptr
        cells = Ratings(indptr, items[order], rated.astype(np.float32), released.n_items)
        importance = self._importance.given(cells, rated)
        squares = user_sums(released, importance[rated] ** 2) / np.maximum(released.per_user(), 1)
        deviations = per_rating(gaps, np.sqrt(squares + 1e-9))
        return np.asarray(np.clip(importance[~rated] / deviations, -4, 4))

    def decorrelated(self, item_weights: Floats) -> Floats:
        """Each item's weight less what similar items explain, much as in a regression."""
        items, result = self._importance.items, item_weights.copy()
        result[items] -= self._importance.student.T @ item_weights[items]
        return result

    def _ease_scores(self, released: Ratings) -> tuple[Floats, Ratings]:
        """The score of each rating from the rest of its history, and the best unrated cells."""
        items, weights = self._importance.items, self._importance.student
        column = np.full(released.n_items, -1)
        column[items] = np.arange(len(items))
        count = int(np.clip(2 * len(released) // released.n_users, 1, min(MAX_GAPS, len(items))))

        def of_block(users: slice) -> tuple[Floats, Ints, Floats]:
            block = released.take_users(np.arange(users.start, users.stop))
            seen, columns = block.matrix()[:, items], column[block.items]
            scores = seen @ weights
            expected = scores[block.users(), columns] * (columns >= 0)
            scores[seen.nonzero()] = 0
            best = np.argpartition(-scores, count - 1, axis=1)[:, :count]
            return expected, items[best].ravel(), np.take_along_axis(scores, best, 1).ravel()

        parts = in_order(of_block, blocks(released.n_users, BLOCK))
        expected, gap_items, gap_scores = map(np.concatenate, zip(*parts, strict=True))
        users = np.arange(released.n_users).repeat(count)
        return expected, Ratings.from_triples(users, gap_items, gap_scores, released.shape)


def _fit_signals(ratings: Ratings, expected: Floats) -> list[Floats]:
    """How well an item fits the history: as it is, for such an item, and for such a user."""
    lengths = np.maximum(ratings.per_user(), 1)
    by_popularity = (ratings.per_item() / len(ratings))[ratings.items] * lengths[ratings.users()]
    log = np.log(expected.clip(0) + LOG_FLOOR)
    lift = log - np.log(by_popularity.astype(np.float32) + LOG_FLOOR)
    centred = expected - per_rating(ratings, user_sums(ratings, expected) / lengths)
    z_score = centred / per_rating(
        ratings, np.sqrt(user_sums(ratings, centred**2) / lengths) + 1e-3
    )
    for_item = expected - linear_models.item_biases(ratings, expected)[ratings.items]
    return [expected, log, lift, lift**2, z_score, z_score**2, for_item]


def _value_signals(ratings: Ratings, scale: Scale, removable: Floats) -> list[Array]:
    """How far a value lies from what is usual, and from what the user's other values predict."""
    residuals = linear_models.residuals(ratings)
    residuals /= residuals.std() or 1
    table = ratings.matrix(residuals * linear_models.unit_entries(ratings))
    items = linear_models.svd_factors(table, COARSE_RANK, np.random.default_rng(0))
    # A rating's own share of the fit is taken out, or it would predict itself.
    predicted = at_cells(ratings, ratings.matrix(residuals) @ items, items)
    predicted -= residuals * (items**2).sum(axis=1)[ratings.items]
    usual, from_item = np.exp(-np.abs(residuals)), linear_models.item_residuals(ratings)
    return [
        *(residuals, residuals**2, usual, usual * removable, from_item, np.abs(from_item)),
        *(predicted, predicted * residuals, np.exp(-np.abs(residuals - predicted))),
        *(ratings.values == scale.high, scale.liked(ratings.values)),
    ]
