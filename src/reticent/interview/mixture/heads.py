"""From the state to attributes and ratings, calibrated on simulated interviews."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from reticent.arrays import Floats, Ints
from reticent.data.draws import draw, draw_per_rating
from reticent.data.shards import Shards
from reticent.interview.factors import by_column
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.mixture.embedding import UserStates
from reticent.interview.mixture.histories import LENGTHS, Histories, calibrate_histories
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.opening import simulate_openings
from reticent.interview.settings import Settings
from reticent.interview.simulation import simulate
from reticent.interview.targets import Targets
from reticent.ranking.evidence import Answer, Evidence, Kind

# Calibration chooses among these multiples of an attribute's loadings.
MULTIPLIERS = np.linspace(0, 2, 21)
# Where the questions tell too little to calibrate on, other answers must still move the guess.
MULTIPLIER_PRIOR = 2 * (MULTIPLIERS - 1) ** 2
# A bound on time.
HISTORY_USERS = 1200


class _Regression(NamedTuple):
    """Sums for least squares of targets on (1, state), over the users who have the targets."""

    grams: Floats
    totals: Floats

    def loadings(self, penalty: float) -> Floats:
        """Targets × state."""
        ridge = np.diag(np.r_[TINY, np.full(len(self.grams) - 1, penalty)])
        return np.asarray(np.linalg.solve(self.grams + ridge, self.totals)[1:].T)


class _Calibration(NamedTuple):
    losses: dict[str, Floats]
    """Per attribute, the loss at each of MULTIPLIERS."""
    opening_losses: dict[str, Floats]
    raters: Floats
    errors: Floats


def fit_heads(
    mixture: Mixture,
    users: Shards[UserStates],
    items: ItemMeans,
    targets: Targets,
    settings: Settings,
) -> Parameters:
    min_group = settings.min_group
    seed = settings.seed
    config = mixture.config
    halves = [users.sum(_attribute_sums, targets, half, seed) for half in (0, 1)]
    sums = {name: _Regression(*map(np.add, *(half[name] for half in halves))) for name in halves[0]}

    def loadings(sums: dict[str, _Regression]) -> dict[str, Floats]:
        return {
            name: _logits(each, targets, name, min_group, config.target_penalty)
            for name, each in sums.items()
        }

    # Each half is guessed with the other half's loadings, or overfitting would look like skill.
    crossed = [loadings(half) for half in reversed(halves)]
    calibration = users.sum(_calibrate, mixture, targets, crossed, items, seed)
    size = len(mixture.parameters.precision)
    general, with_opening = (
        _calibrated(loadings(sums), losses, targets, size)
        for losses in (calibration.losses, calibration.opening_losses)
    )
    history: Floats = np.zeros((3, 2, len(LENGTHS), 0))
    if targets.spans:
        parts = users.gather(
            _simulate_histories, mixture, targets, HISTORY_USERS / items.users, seed
        )
        histories = Histories(*map(np.concatenate, zip(*parts, strict=True)))
        by_half = [_calibrated(half, calibration.losses, targets, size)[0] for half in crossed]
        history = calibrate_histories(histories, targets, general[0], by_half, general[1][1])
    p = mixture.parameters
    return replace(
        p,
        mean_shifts=calibration.errors / (calibration.raters + config.shift_penalty),
        target_means=targets.means,
        target_loadings=general[0],
        target_spreads=general[1],
        opening_target_loadings=with_opening[0],
        opening_target_spreads=with_opening[1],
        history_lengths=np.array(LENGTHS),
        history_calibration=history,
    )


def uncalibrated_loadings(
    users: Shards[UserStates], keys: Ints, targets: Targets, settings: Settings, penalty: float
) -> Floats:
    """Targets × state, from the users with these keys. They rank people as calibrated ones do."""
    sums = users.sum(_sums_among, targets, keys)
    return np.vstack(
        [_logits(sums[name], targets, name, settings.min_group, penalty) for name in sums]
    )


def _calibrated(
    fitted: dict[str, Floats], losses: dict[str, Floats], targets: Targets, size: int
) -> tuple[Floats, Floats]:
    """The loadings at each attribute's best multiplier, and the spreads before and after."""
    loadings = np.zeros((len(targets.means), size))
    spreads = np.tile(targets.spreads, (2, 1))
    for name, span in targets.spans.items():
        best = (losses[name] + MULTIPLIER_PRIOR).argmin()
        loadings[span] = fitted[name] * MULTIPLIERS[best]
        if targets.numeric[span.start]:
            loadings[span] *= targets.spreads[span.start]
            left = (losses[name][best] + TINY) / (losses[name][0] + TINY)
            spreads[1, span] *= np.sqrt(min(left, 1))
    return loadings, spreads


def _logits(
    sums: _Regression, targets: Targets, name: str, min_group: int, penalty: float
) -> Floats:
    """To first order, a class's log odds move by the change in its chance over its share."""
    span = targets.spans[name]
    loadings = sums.loadings(penalty)
    if targets.numeric[span.start]:
        return np.asarray(loadings * (sums.grams[0, 0] >= min_group))
    enough = sums.totals[0] >= min_group
    return np.asarray(loadings * (enough / np.maximum(targets.means[span], TINY))[:, None])


def _regression(users: UserStates, rows: Ints, values: Floats) -> _Regression:
    states = np.c_[np.ones(len(rows)), users.states[rows]]
    return _Regression(states.T @ states, states.T @ values[rows])


def _halves(users: UserStates, seed: int) -> Ints:
    return (draw(users.matrices.shard.keys, "halves", seed) < 0.5).astype(np.int64)


def _attribute_sums(
    users: UserStates, targets: Targets, half: int, seed: int
) -> dict[str, _Regression]:
    return _sums_among(users, targets, users.matrices.shard.keys[_halves(users, seed) == half])


def _sums_among(users: UserStates, targets: Targets, keys: Ints) -> dict[str, _Regression]:
    labelled, values = targets.counted(targets.rows(users.matrices.shard))
    inside = np.isin(users.matrices.shard.keys, keys)
    return {
        name: _regression(users, np.flatnonzero(inside * labelled[:, span.start]), values[:, span])
        for name, span in targets.spans.items()
    }


def _simulate_histories(
    users: UserStates, mixture: Mixture, targets: Targets, share: float, seed: int
) -> Histories:
    """Some users give a random part of their ratings, and half of them answer the questions too."""
    lots = draw(users.matrices.shard.keys, "histories", seed) / share
    rows = np.flatnonzero(lots < 1)
    shard = users.matrices.shard.take(rows)
    ratings = shard.ratings
    wanted = 2 * LENGTHS[-1] ** draw(shard.keys, "lengths", seed)
    chances = (wanted / np.maximum(ratings.per_user(), 1))[ratings.users()]
    given = ratings.keep(draw_per_rating(shard.keys, ratings, "histories", seed) < chances)
    asked = simulate(mixture, ratings)
    scale = mixture.schema.scale
    kinds = (Kind.DISLIKE + scale.liked(given.values)).tolist()
    stars = [None] * len(given) if scale.implicit else given.values.tolist()
    states = np.zeros((len(rows), len(mixture.parameters.precision)))
    for user, lot in enumerate(lots[rows].tolist()):
        span = given.span(user)
        answers = map(Answer, kinds[span], stars[span])
        known = dict(zip(given.items[span].tolist(), answers, strict=True))
        states[user] = mixture.believe(
            Evidence(asked.answers(user) if lot < 0.5 else {}, known)
        ).state
    return Histories(
        given.per_user(),
        1.0 * (lots[rows] < 0.5),
        states,
        targets.rows(shard),
        _halves(users, seed)[rows],
    )


def _calibrate(
    users: UserStates,
    mixture: Mixture,
    targets: Targets,
    crossed: list[dict[str, Floats]],
    items: ItemMeans,
    seed: int,
) -> _Calibration:
    sampled = mixture.config.calibration_users / items.users
    lots = draw(users.matrices.shard.keys, "rehearsal", seed)
    rows = np.flatnonzero(lots < sampled)
    shard = users.matrices.shard.take(rows)
    halves = _halves(users, seed)[rows]
    p = mixture.parameters
    recalled = draw_per_rating(shard.keys, shard.ratings, "recall", seed) < mixture.config.recall
    remembered = shard.ratings.keep(recalled)
    transcripts = simulate(mixture, remembered)
    states = mixture.states(transcripts)
    # The same answers serve for users who give an opening, which saves a second interview.
    # An opening tells more, so half as many users calibrate it as well.
    size = mixture.config.opening_size
    some = np.flatnonzero(lots[rows] < sampled / 2)
    favourites, categories = simulate_openings(
        shard.keys[some],
        remembered.take_users(some),
        mixture.schema,
        items.like_rates,
        size,
        size,
        seed,
    )
    with_opening = replace(transcripts.take(some), favourites=favourites, categories=categories)
    labels = targets.rows(shard)
    losses = _losses(states, targets, labels, crossed, halves)
    opening_losses = _losses(
        mixture.states(with_opening), targets, labels[some], crossed, halves[some]
    )

    # An item's mean already reflects who rates it, so their taste must not count twice.
    ratings = shard.ratings
    weights = shard.weights()
    above = ratings.values - p.means[mixture.positions[ratings.items]]
    raters = by_column(ratings, p.frequent, weights)
    tastes = (raters.T @ states[:, : p.rating_loadings.shape[1]] * p.rating_loadings).sum(axis=1)
    errors = by_column(ratings, p.frequent, weights * above).sum(axis=0) - p.spread * tastes
    return _Calibration(losses, opening_losses, raters.sum(axis=0), errors)


def _losses(
    states: Floats, targets: Targets, rows: Floats, crossed: list[dict[str, Floats]], halves: Ints
) -> dict[str, Floats]:
    losses = {}
    (labelled, values) = targets.counted(rows)
    for name, span in targets.spans.items():
        known = labelled[:, span.start] > 0
        first, second = (states[known] @ half[name].T for half in crossed)
        shifts = MULTIPLIERS[:, None, None] * np.where(halves[known, None], second, first)
        if targets.numeric[span.start]:
            each = np.square(values[known, span] - shifts)
        else:
            prior = np.log(np.maximum(targets.means[span], 1e-9))
            each = -values[known, span] * log_softmax(prior + shifts, axis=2)
        losses[name] = each.sum(axis=(1, 2))
    return losses
