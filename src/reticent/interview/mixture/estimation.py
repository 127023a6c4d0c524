"""From sums over users to the mixture's parameters."""

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.embedding import Embedding
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.rating_factors import RatingFactors
from reticent.interview.mixture.statistics import SufficientStatistics
from reticent.interview.settings import Settings


def estimate(
    sums: SufficientStatistics,
    embedding: Embedding,
    factors: RatingFactors,
    items: ItemMeans,
    profiled: Ints,
    candidates: Ints,
    n_general: int,
    askable: Mask,
    settings: Settings,
    config: MixtureConfig,
) -> Parameters:
    """Everything but links, boosts, the content model and the heads."""
    weight, state = sums.group_weights.sum(), len(sums.gram)
    size, asked = factors.loadings.shape[1], len(candidates)
    shares = sums.group_weights / weight
    gram = sums.gram + config.loading_penalty * weight / items.users * np.eye(state)
    gram[:size, :size] += sums.factor_covariance
    inverse = np.linalg.inv(gram)
    seen_rates, seen_loadings = _regression(sums.seen, weight, inverse)
    like_rates, like_loadings = _regression(sums.liked, weight, inverse)
    centres, covariance = _centres(sums, size, config)

    def expected(rates: Floats, loadings: Floats, chosen: Ints | slice) -> Floats:
        return np.asarray(rates[chosen] * (1 + centres @ loadings[chosen].T))

    seen, liked = (
        expected(seen_rates, seen_loadings, candidates),
        expected(like_rates, like_loadings, candidates),
    )
    totals = np.array([sums.group_answers[0] - sums.group_answers[1], sums.group_answers[1]])
    predicted = np.array([seen - liked, liked]).clip(0, 1)
    chances = _blended(sums, totals, predicted, config.prototype_smoothing).clip(0, 1)
    seen_rows = config.recall * seen_rates[:, None] * seen_loadings
    explained = (seen_rows @ covariance * seen_rows).sum(axis=1)
    between = (seen_rows @ (centres.T * shares @ centres) * seen_rows).sum(axis=1)
    variance = config.recall * seen_rates * (1 - config.recall * seen_rates)
    within = np.maximum(variance - between, variance / 4)

    leading = slice(config.n_goal_items)
    rating_goal = config.stars_goal if settings.stars else config.rating_goal
    rating_goal *= config.protected_goal_share if settings.protect else 1
    goals, opened_goals = (
        _goals(
            expected(like_rates, like_loadings, leading).clip(0, 1),
            like_rates[leading, None] * like_loadings[leading],
            share * rating_goal * embedding.rating_metric,
            shares,
            centres,
            covariance,
            config,
        )
        for share in (1, config.opened_goal_share)
    )
    likers = sums.thumbs[:, :1]
    favourite_loadings = _regression(sums.named, weight, inverse)[1]
    category_lifts, category_loadings = _categories(
        sums, inverse, centres, settings.min_group, config
    )
    means = items.means[profiled]
    average = means + items.spread * (factors.offsets + factors.loadings @ embedding.mean_factors)
    return Parameters(
        profiled=profiled,
        askable=askable[profiled].astype(np.int64),
        seen_rates=seen_rates,
        like_rates=like_rates,
        seen_loadings=seen_loadings,
        like_loadings=like_loadings,
        means=np.r_[means, _mean_of_the_rest(items, profiled)],
        mean_shifts=np.zeros(len(profiled) + 1),
        rating_loadings=np.vstack([factors.loadings, factors.typical]),
        thumbs=np.c_[
            means[:, None] + items.spread * _thumbs(sums.thumbs, config.thumb_smoothing), average
        ],
        spread=np.array(items.spread),
        shares=shares,
        centres=centres,
        precision=np.linalg.inv(covariance),
        seen_noise=np.maximum(within - explained, config.min_seen_noise * within) + 1e-9,
        candidates=candidates,
        n_general=np.array(n_general),
        chances=chances,
        # Only a screen of several items needs these, and zeros cost a page nothing.
        correlations=_correlations(sums.pair_counts, items.users, settings.min_group)
        * (settings.per_screen > 1),
        goal_centres=goals[0],
        goal_loadings=goals[1],
        opened_goal_centres=opened_goals[0],
        opened_goal_loadings=opened_goals[1],
        favourite_loadings=favourite_loadings * likers / (likers + config.favourite_smoothing),
        category_lifts=category_lifts,
        category_loadings=category_loadings,
        boosts=np.ones(asked),
        penalties=np.zeros(asked),
    )


def _categories(
    sums: SufficientStatistics,
    inverse_gram: Floats,
    centres: Floats,
    min_group: int,
    config: MixtureConfig,
) -> tuple[Floats, Floats]:
    """Lifts per prototype and loadings, of picking each category. Neutral if too few would."""
    rates, loadings = _regression(sums.picked, sums.group_weights.sum(), inverse_gram)
    predicted = (rates * (1 + centres @ loadings.T)).clip(0, 1)
    chances = _blended(sums, sums.group_picks, predicted, config.category_smoothing)
    lifts = chances.T / np.maximum(rates, TINY)[:, None] + config.category_floor
    enough = (sums.picked_counts >= min_group)[:, None]
    return np.where(enough, lifts, 1), loadings * enough


def _regression(sums: Floats, weight: float, inverse_gram: Floats) -> tuple[Floats, Floats]:
    """Each item's rate, and its least-squares loadings on the state relative to that rate."""
    totals = sums[:, 0].astype(np.float64)
    loadings = weight * (sums[:, 1:] / np.maximum(totals, TINY)[:, None]) @ inverse_gram
    return np.minimum(totals / weight, 1), loadings.clip(-1e4, 1e4)


def _centres(sums: SufficientStatistics, size: int, config: MixtureConfig) -> tuple[Floats, Floats]:
    """The prototypes' states, and the covariance of users' states around them."""
    gram, weights = sums.gram, sums.group_weights
    centres = sums.group_states / weights[:, None]
    taste = slice(size, None)
    ridge = np.eye(len(gram))[taste, taste]
    predicted = centres[:, taste] @ np.linalg.solve(gram[taste, taste] + ridge, gram[taste, :size])
    centres[:, :size] += config.centre_smoothing * (predicted - centres[:, :size])
    cross = centres.T @ sums.group_states
    scatter = gram - cross - cross.T + centres.T * weights @ centres
    scatter[:size, :size] += sums.factor_covariance
    return centres, scatter / weights.sum() + 1e-3 * np.eye(len(gram))


def _blended(
    sums: SufficientStatistics, totals: Floats, predicted: Floats, smoothing: float
) -> Floats:
    """Each prototype's own shares, with some users' worth of what its state predicts."""
    own = (sums.group_counts / (sums.group_counts + smoothing))[:, None]
    return np.asarray(own * totals / sums.group_weights[:, None] + (1 - own) * predicted)


def _thumbs(sums: Floats, smoothing: float) -> Floats:
    """Per item, the mean residual of the dislikes and of the likes, shrunk to all items'."""
    likes, raters, liked_total, total = sums.T
    counts, totals = np.c_[raters - likes, likes], np.c_[total - liked_total, liked_total]
    usual = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.asarray((totals + smoothing * usual) / (counts + smoothing))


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
    config: MixtureConfig,
) -> tuple[Floats, Floats]:
    """What questions should pin down: likes of the leading items, and ratings, in few dimensions.

    A user who likes twice as much of everything needs the same list, so activity is damped.
    """
    damping = (likes.sum(axis=1, keepdims=True) / max(likes.shape[1], 1) + 1e-6) ** -0.5
    ranking = likes * damping
    ranking -= shares @ ranking
    unit = (shares @ np.square(ranking).sum(axis=1) + TINY) ** -0.5
    rating_rows = np.zeros((len(rating_metric), len(covariance)))
    rating_rows[:, : len(rating_metric)] = rating_metric.T
    by_prototype = np.c_[unit * ranking, centres @ rating_rows.T]
    by_state = np.r_[config.within_goal * unit * (shares @ damping) * like_rows, rating_rows]
    between, within = by_prototype.T * np.sqrt(shares), by_state @ np.linalg.cholesky(covariance)
    axes = np.linalg.svd(np.c_[between, within / 2], full_matrices=False)[0][:, : config.n_goals]
    return by_prototype @ axes, axes.T @ by_state
