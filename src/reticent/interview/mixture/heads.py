"""From the state to attributes, user vectors and ratings, set right on rehearsed interviews."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from reticent.arrays import Floats, Ints
from reticent.data.draws import draw, draw_per_rating
from reticent.execution.shards import Shards
from reticent.interview.factors import by_column
from reticent.interview.item_means import TINY
from reticent.interview.method import Plan
from reticent.interview.mixture.embedding import Embedded
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import RECALL
from reticent.interview.rehearsal import rehearse
from reticent.interview.targets import Targets

REHEARSED_USERS = 5000
# Calibration chooses among these multiples of an attribute's loadings.
TRUSTS = np.linspace(0, 2, 41)
# Where the questions tell too little to calibrate on, other answers must still move the guess.
TRUST_PRIOR = 2 * (TRUSTS - 1) ** 2
# How many users' worth of "no effect" each estimate starts from.
TARGET_PENALTY, SHIFT_PENALTY = 100.0, 25.0


class _Regression(NamedTuple):
    """Sums for least squares of targets on (1, state), over the users who have the targets."""

    grams: Floats
    totals: Floats

    def loadings(self, penalty: float) -> Floats:
        """Targets × state."""
        ridge = np.diag(np.r_[TINY, np.full(len(self.grams) - 1, penalty)])
        return np.asarray(np.linalg.solve(self.grams + ridge, self.totals)[1:].T)


class _Verdicts(NamedTuple):
    losses: dict[str, Floats]
    """Per attribute, the loss at each of TRUSTS."""
    raters: Floats
    errors: Floats


def fit_heads(
    mixture: Mixture, users: Shards[Embedded], n_users: int, targets: Targets, plan: Plan
) -> Parameters:
    min_group, seed = plan.min_group, plan.seed
    halves = [users.sum(_attribute_sums, targets, half, seed) for half in (0, 1)]
    sums = {name: _Regression(*map(np.add, *(half[name] for half in halves))) for name in halves[0]}

    def loadings(sums: dict[str, _Regression]) -> dict[str, Floats]:
        return {name: _logits(each, targets, name, min_group) for name, each in sums.items()}

    # Each half is guessed with the other half's loadings, or overfitting would look like skill.
    crossed = [loadings(half) for half in reversed(halves)]
    verdicts = users.sum(_rehearse, mixture, targets, crossed, REHEARSED_USERS / n_users, seed)
    fitted, spreads = loadings(sums), np.tile(targets.spreads, (2, 1))
    for name, span in targets.spans.items():
        losses = verdicts.losses[name]
        best = (losses + TRUST_PRIOR).argmin()
        fitted[name] = fitted[name] * TRUSTS[best]
        if targets.numeric[span.start]:
            fitted[name] *= targets.spreads[span.start]
            spreads[1, span] *= np.sqrt(min((losses[best] + TINY) / (losses[0] + TINY), 1))
    vectors, p = users.sum(_vector_sums), mixture.parameters
    return replace(
        p,
        mean_shifts=verdicts.errors / (verdicts.raters + SHIFT_PENALTY),
        target_means=targets.means,
        target_spreads=spreads,
        target_loadings=np.vstack([np.empty((0, len(p.precision))), *fitted.values()]),
        vector_mean=vectors.totals[0] / max(vectors.grams[0, 0], TINY),
        vector_loadings=vectors.loadings(10.0),
    )


def _logits(sums: _Regression, targets: Targets, name: str, min_group: int) -> Floats:
    """To first order, a class's log odds move by the change in its chance over its share."""
    span, loadings = targets.spans[name], sums.loadings(TARGET_PENALTY)
    if targets.numeric[span.start]:
        return np.asarray(loadings * (sums.grams[0, 0] >= min_group))
    enough = sums.totals[0] >= min_group
    return np.asarray(loadings * (enough / np.maximum(targets.means[span], TINY))[:, None])


def _regression(users: Embedded, rows: Ints, values: Floats) -> _Regression:
    states = np.c_[np.ones(len(rows)), users.states[rows]]
    return _Regression(states.T @ states, states.T @ values[rows])


def _halves(users: Embedded, seed: int) -> Ints:
    return (draw(users.histories.shard.keys, "halves", seed) < 0.5).astype(np.int64)


def _attribute_sums(
    users: Embedded, targets: Targets, half: int, seed: int
) -> dict[str, _Regression]:
    labelled, values = targets.counted(targets.rows(users.histories.shard))
    inside = _halves(users, seed) == half
    return {
        name: _regression(users, np.flatnonzero(inside * labelled[:, span.start]), values[:, span])
        for name, span in targets.spans.items()
    }


def _vector_sums(users: Embedded) -> _Regression:
    vectors = users.histories.shard.vectors
    return _regression(users, np.flatnonzero(~np.isnan(vectors).any(axis=1)), vectors)


def _rehearse(
    users: Embedded,
    mixture: Mixture,
    targets: Targets,
    crossed: list[dict[str, Floats]],
    sampled: float,
    seed: int,
) -> _Verdicts:
    rows = np.flatnonzero(draw(users.histories.shard.keys, "rehearsal", seed) < sampled)
    shard, halves, p = (
        users.histories.shard.take(rows),
        _halves(users, seed)[rows],
        mixture.parameters,
    )
    recalled = draw_per_rating(shard.keys, shard.ratings, "recall", seed) < RECALL
    forgetful = replace(shard, ratings=shard.ratings.keep(recalled))
    states = mixture.states(rehearse(forgetful, mixture.next_screens, mixture.outline))

    labelled, values = targets.counted(targets.rows(shard))
    losses = {}
    for name, span in targets.spans.items():
        known = labelled[:, span.start] > 0
        first, second = (states[known] @ half[name].T for half in crossed)
        shifts = TRUSTS[:, None, None] * np.where(halves[known, None], second, first)
        if targets.numeric[span.start]:
            each = np.square(values[known, span] - shifts)
        else:
            prior = np.log(np.maximum(targets.means[span], 1e-9))
            each = -values[known, span] * log_softmax(prior + shifts, axis=2)
        losses[name] = each.sum(axis=(1, 2))

    # An item's mean already reflects who rates it, so their taste must not count twice.
    ratings, weights = shard.ratings, shard.weights()
    above = ratings.values - p.means[mixture.places[ratings.items]]
    raters = by_column(ratings, p.profiled, weights)
    tastes = (raters.T @ states[:, : p.rating_loadings.shape[1]] * p.rating_loadings).sum(axis=1)
    errors = by_column(ratings, p.profiled, weights * above).sum(axis=0) - p.spread * tastes
    return _Verdicts(losses, raters.sum(axis=0), errors)
