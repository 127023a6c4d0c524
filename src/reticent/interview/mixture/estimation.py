"""From sums over users to the mixture's parameters."""

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.method import Plan
from reticent.interview.mixture.embedding import ACTIVE_FACTORS, Embedding
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import RECALL
from reticent.interview.mixture.rating_factors import RatingFactors
from reticent.interview.mixture.tallies import Tallies

# A prototype's own answers are blended with this many users' worth of what its state predicts.
SMOOTHING = 20.0
# No prototype's chance falls below this share of everyone's.
FLOOR = 0.02
# A prototype's rating factors move this far towards what its taste predicts.
RATING_SMOOTHING = 0.3
# How many users' worth of "no effect" each item's loadings start from.
RIDGE = 10.0
GOALS = 12
GOAL_ITEMS = 600
# What predicted ratings, and differences within a prototype, count for beside the ranking.
RATING_GOAL, STARS_GOAL, WITHIN_GOAL = 1.6, 1.4, 0.7
# Protection rules out the items that serve the ranking best, so ratings must give way as well.
PROTECTED_SHARE = 0.65


def estimate(
    tallies: Tallies,
    embedding: Embedding,
    factors: RatingFactors,
    items: ItemMeans,
    profiled: Ints,
    candidates: Ints,
    plan: Plan,
) -> Parameters:
    """Everything but links, boosts and what rehearsals decide, which start out with no effect."""
    weight, state = tallies.group_weights.sum(), len(tallies.gram)
    size, asked = factors.loadings.shape[1], len(candidates)
    shares = tallies.group_weights / weight
    gram = tallies.gram + RIDGE * weight / items.users * np.eye(state)
    gram[:size, :size] += tallies.doubt
    inverse = np.linalg.inv(gram)
    seen_rates, seen_loadings = _regression(tallies.seen, weight, inverse)
    like_rates, like_loadings = _regression(tallies.liked, weight, inverse)
    centres, covariance = _centres(tallies, size)

    def expected(rates: Floats, loadings: Floats, chosen: Ints | slice) -> Floats:
        return np.asarray(rates[chosen] * (1 + centres @ loadings[chosen].T))

    seen, liked = (
        expected(seen_rates, seen_loadings, candidates),
        expected(like_rates, like_loadings, candidates),
    )
    chances = _chances(tallies, np.array([seen - liked, liked]))
    seen_rows = RECALL * seen_rates[:, None] * seen_loadings
    explained = (seen_rows @ covariance * seen_rows).sum(axis=1)
    between = (seen_rows @ (centres.T * shares @ centres) * seen_rows).sum(axis=1)
    variance = RECALL * seen_rates * (1 - RECALL * seen_rates)
    within = np.maximum(variance - between, variance / 4)

    leading, rating_goal = slice(GOAL_ITEMS), STARS_GOAL if plan.stars else RATING_GOAL
    goal_centres, goal_loadings = _goals(
        expected(like_rates, like_loadings, leading).clip(0, 1),
        like_rates[leading, None] * like_loadings[leading],
        rating_goal * (PROTECTED_SHARE if plan.protect else 1) * embedding.rating_metric,
        shares,
        centres,
        covariance,
    )
    means = items.means[profiled]
    average = means + items.spread * (factors.offsets + factors.loadings @ embedding.mean_factors)
    return Parameters(
        profiled=profiled,
        askable=plan.askable[profiled].astype(np.int64),
        seen_rates=seen_rates,
        like_rates=like_rates,
        seen_loadings=seen_loadings,
        like_loadings=like_loadings,
        means=np.r_[means, _mean_of_the_rest(items, profiled)],
        mean_shifts=np.zeros(len(profiled) + 1),
        rating_loadings=np.vstack([factors.loadings, factors.typical]),
        thumbs=np.c_[means[:, None] + items.spread * _thumbs(tallies.thumbs), average],
        spread=np.array(items.spread),
        shares=shares,
        centres=centres,
        precision=np.linalg.inv(covariance),
        seen_noise=np.maximum(within - explained, 0.3 * within) + 1e-9,
        candidates=candidates,
        chances=chances,
        correlations=_correlations(tallies.pair_counts, items.users, plan.min_group),
        goal_centres=goal_centres,
        goal_loadings=goal_loadings,
        boosts=np.ones(asked),
        penalties=np.zeros(asked),
        link_items=np.zeros((asked, 0), np.int64),
        link_strengths=np.zeros((asked, 0)),
        target_means=np.zeros(0),
        target_spreads=np.zeros((2, 0)),
        target_loadings=np.zeros((0, state)),
        vector_mean=np.zeros(0),
        vector_loadings=np.zeros((0, state)),
    )


def _regression(sums: Floats, weight: float, inverse_gram: Floats) -> tuple[Floats, Floats]:
    """Each item's rate, and its least-squares loadings on the state relative to that rate."""
    totals = sums[:, 0].astype(np.float64)
    loadings = weight * (sums[:, 1:] / np.maximum(totals, TINY)[:, None]) @ inverse_gram
    return np.minimum(totals / weight, 1), loadings.clip(-1e4, 1e4)


def _centres(tallies: Tallies, size: int) -> tuple[Floats, Floats]:
    """The prototypes' states, and the covariance of users' states around them."""
    gram, weights = tallies.gram, tallies.group_weights
    centres = tallies.group_states / weights[:, None]
    taste = slice(size + min(size, ACTIVE_FACTORS), None)
    ridge = np.eye(len(gram))[taste, taste]
    predicted = centres[:, taste] @ np.linalg.solve(gram[taste, taste] + ridge, gram[taste, :size])
    centres[:, :size] += RATING_SMOOTHING * (predicted - centres[:, :size])
    cross = centres.T @ tallies.group_states
    scatter = gram - cross - cross.T + centres.T * weights @ centres
    scatter[:size, :size] += tallies.doubt
    return centres, scatter / weights.sum() + 1e-3 * np.eye(len(gram))


def _chances(tallies: Tallies, predicted: Floats) -> Floats:
    seen, liked = tallies.group_answers
    sums, weights = np.array([seen - liked, liked]), tallies.group_weights
    trust = (tallies.group_counts / (tallies.group_counts + SMOOTHING))[:, None]
    blended = trust * sums / weights[:, None] + (1 - trust) * predicted.clip(0, 1)
    everyone = sums.sum(axis=1, keepdims=True) / weights.sum()
    return np.asarray(((1 - FLOOR) * blended + FLOOR * everyone).clip(0, 1))


def _thumbs(sums: Floats) -> Floats:
    """Per item, the mean residual of the dislikes and of the likes, shrunk to all items'."""
    likes, raters, liked_total, total = sums.T
    counts, totals = np.c_[raters - likes, likes], np.c_[total - liked_total, liked_total]
    usual = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.asarray((totals + 10 * usual) / (counts + 10))


def _mean_of_the_rest(items: ItemMeans, profiled: Ints) -> float:
    raters = items.raters.copy()
    raters[profiled] = 0
    return float(np.average(items.means, weights=raters)) if raters.any() else items.overall


def _correlations(pairs: Floats, users: int, min_group: int) -> Floats:
    """Between having seen one candidate and another. 0 where too few have seen both."""
    rates = np.diag(pairs) / users
    deviations = np.sqrt(rates * (1 - rates)) + 1e-9
    correlations = (pairs / users - np.outer(rates, rates)) / np.outer(deviations, deviations)
    return np.where(pairs >= min_group, correlations.clip(-1, 1), 0)


def _goals(
    likes: Floats,
    like_rows: Floats,
    rating_metric: Floats,
    shares: Floats,
    centres: Floats,
    covariance: Floats,
) -> tuple[Floats, Floats]:
    """What questions should pin down: likes of the leading items, and ratings, in few dimensions.

    A user who likes twice as much of everything needs the same list, so activity is damped.
    """
    damping = (likes.sum(axis=1, keepdims=True) / max(likes.shape[1], 1) + 1e-6) ** -0.5
    ranking = likes * damping
    ranking -= shares @ ranking
    unit = (shares @ np.square(ranking).sum(axis=1) + TINY) ** -0.5
    rating_rows = np.zeros((len(rating_metric), len(covariance)))
    rating_rows[:, : len(rating_metric)] = 1.65 * rating_metric.T
    by_prototype = np.c_[unit * ranking, centres @ rating_rows.T]
    by_state = np.r_[WITHIN_GOAL * unit * (shares @ damping) * like_rows, rating_rows]
    between, within = by_prototype.T * np.sqrt(shares), by_state @ np.linalg.cholesky(covariance)
    axes = np.linalg.svd(np.c_[between, within / 2], full_matrices=False)[0][:, :GOALS]
    return by_prototype @ axes, axes.T @ by_state
