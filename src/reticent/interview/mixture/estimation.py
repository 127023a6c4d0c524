"""From users' states to the mixture's parameters, in three steps.

`find_centres` groups the users by k-means, with no group smaller than `min_group`.
`sum_statistics` adds them up by group and by item, and `estimate` turns those sums into parameters.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.draws import draw
from reticent.data.linalg import cross_product
from reticent.data.schema import Schema
from reticent.data.shards import Shards
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.embedding import Embedding, RatingFactors, UserStates
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.opening import favoured_categories
from reticent.interview.settings import Settings
from reticent.threads import blocks


def find_centres(
    users: Shards[UserStates], n_users: int, min_group: int, config: MixtureConfig, seed: int
) -> Floats:
    count = max(min(config.max_prototypes, n_users // max(min_group, 5)), 1)
    firsts = users.gather(_first, count, seed)
    draws = np.concatenate([draws for draws, _ in firsts])
    features = np.concatenate([features for _, features in firsts])
    centres = features[np.argsort(draws)[:count]]
    sampled = min(config.kmeans_users / n_users, 1)
    for min_size in config.kmeans_min_sizes:
        sizes, sums = users.sum(_totals, centres, sampled, seed)
        kept = sizes >= min(max(min_size * min_group * sampled, 1), sizes.max())
        centres = (sums[kept] / sizes[kept, None]).astype(np.float32)
    # Dropping a centre changes how distances round, which can empty one of two that are alike.
    while True:
        sizes = users.sum(_totals, centres, 1.0, seed)[0]
        if (kept := sizes >= min(min_group, sizes.max())).all():
            return centres
        centres = centres[kept]


def nearest(features: Floats, centres: Floats) -> Ints:
    half_norms = np.square(centres).sum(axis=1) / 2
    groups = np.empty(len(features), np.int32)
    for block in blocks(len(features), 4096):
        groups[block] = (features[block] @ centres.T - half_norms).argmax(axis=1)
    return groups


def membership(groups: Ints, weights: Floats, count: int) -> Sparse:
    """Prototypes × users, holding each user's weight."""
    pointers = np.arange(len(groups) + 1, dtype=np.int32)
    return sp.csc_array((weights, groups, pointers), (count, len(groups))).tocsr()


def _first(users: UserStates, count: int, seed: int) -> tuple[Floats, Floats]:
    draws = draw(users.matrices.shard.keys, "centres", seed)
    first = np.argsort(draws)[:count]
    return draws[first], users.features[first]


def _totals(users: UserStates, centres: Floats, sampled: float, seed: int) -> tuple[Ints, Floats]:
    features = users.features[draw(users.matrices.shard.keys, "centres", seed) < sampled]
    groups = nearest(features, centres)
    members = membership(groups, np.ones(len(groups)), len(centres))
    return np.bincount(groups, minlength=len(centres)), members @ features


class SufficientStatistics(NamedTuple):
    """Sums are weighted by recency, but for those named `counts`."""

    gram: Floats
    factor_covariance: Floats
    seen: Floats
    """Items × (1, state), summed over the item's raters."""
    liked: Floats
    thumbs: Floats
    """Items × (likes, raters, the residuals of the likes, all residuals), not weighted."""
    group_weights: Floats
    group_counts: Ints
    group_states: Floats
    group_answers: Floats
    """(seen, liked) × prototypes × candidates."""
    pair_counts: Floats
    """Candidates × candidates: users who saw both."""
    named: Floats
    """Items × (1, state), summed over users by their chance of naming the item as a favourite."""
    picked: Floats
    """Categories × (1, state), summed over the users who would pick the category."""
    picked_counts: Ints
    group_picks: Floats
    """Prototypes × categories."""


def sum_statistics(
    users: UserStates,
    centres: Floats,
    candidates: Ints,
    schema: Schema,
    like_rates: Floats,
    opening_size: int,
) -> SufficientStatistics:
    matrices = users.matrices
    states = users.states
    weights = matrices.weights
    seen = matrices.seen
    liked = matrices.liked
    extended = np.c_[np.ones(len(states), np.float32), states]
    groups = nearest(users.features, centres)
    members = membership(groups, weights, len(centres))
    asked_seen = seen[:, candidates]
    asked_liked = liked[:, candidates]
    residuals = matrices.residuals.data
    thumbs = [liked.data, seen.data, liked.data * residuals, residuals]
    named = matrices.scaled(
        matrices.favoured, weights / np.maximum(matrices.favoured.sum(axis=1), 1)
    )
    ratings = matrices.shard.ratings
    likes = ratings.keep(schema.scale.liked(ratings.values))
    picks = np.zeros((len(states), schema.categories.shape[1] + 1), np.float32)
    np.put_along_axis(picks, favoured_categories(likes, schema, like_rates, opening_size), 1, 1)
    picks = picks[:, :-1]
    return SufficientStatistics(
        gram=states.T @ (states * weights[:, None].astype(np.float64)),
        factor_covariance=users.factor_covariance,
        seen=matrices.recency.T @ extended,
        liked=matrices.recent(liked).T @ extended,
        thumbs=np.column_stack([np.bincount(seen.indices, each, seen.shape[1]) for each in thumbs]),
        group_weights=np.bincount(groups, weights, len(centres)).astype(np.float64),
        group_counts=np.bincount(groups, minlength=len(centres)),
        group_states=members @ states,
        group_answers=np.array([(members @ each).toarray() for each in (asked_seen, asked_liked)]),
        pair_counts=cross_product(asked_seen, asked_seen),
        named=named.T @ extended,
        picked=picks.T @ (weights[:, None] * extended),
        picked_counts=np.count_nonzero(picks, axis=0),
        group_picks=members @ picks,
    )


def estimate(
    sums: SufficientStatistics,
    embedding: Embedding,
    factors: RatingFactors,
    items: ItemMeans,
    frequent: Ints,
    candidates: Ints,
    n_general: int,
    askable: Mask,
    settings: Settings,
    config: MixtureConfig,
) -> Parameters:
    """Everything but the content model and the heads."""
    weight = sums.group_weights.sum()
    state = len(sums.gram)
    size = factors.loadings.shape[1]
    asked = len(candidates)
    shares = sums.group_weights / weight
    gram = sums.gram + config.loading_penalty * weight / items.users * np.eye(state)
    gram[:size, :size] += sums.factor_covariance
    inverse = np.linalg.inv(gram)
    seen_rates, seen_loadings = _regression(sums.seen, weight, inverse)
    like_rates, like_loadings = _regression(sums.liked, weight, inverse)
    centres, covariance = _centres(sums, size, config)

    def expected(rates: Floats, loadings: Floats, chosen: Ints | slice) -> Floats:
        return np.asarray(rates[chosen] * (1 + centres @ loadings[chosen].T))

    seen = expected(seen_rates, seen_loadings, candidates)
    liked = expected(like_rates, like_loadings, candidates)
    totals = np.array([sums.group_answers[0] - sums.group_answers[1], sums.group_answers[1]])
    predicted = np.array([seen - liked, liked]).clip(0, 1)
    chances = _blended(sums, totals, predicted, config.prototype_smoothing).clip(0, 1)
    seen_rows = config.recall * seen_rates[:, None] * seen_loadings
    explained = (seen_rows @ covariance * seen_rows).sum(axis=1)
    between = (seen_rows @ (centres.T * shares @ centres) * seen_rows).sum(axis=1)
    variance = config.recall * seen_rates * (1 - config.recall * seen_rates)
    within = np.maximum(variance - between, variance / 4)

    leading = slice(config.n_axis_items)
    rating_weight = config.stars_weight if settings.stars else config.rating_weight
    rating_weight *= config.protected_rating_share if settings.protect else 1
    axes = _principal_axes(
        expected(like_rates, like_loadings, leading).clip(0, 1),
        like_rates[leading, None] * like_loadings[leading],
        rating_weight * embedding.rating_metric,
        shares,
        centres,
        covariance,
        config,
    )
    # The ranker learns no taste from a dislike, and protection leaves items that get many.
    like_shares = like_rates[candidates] / np.maximum(seen_rates[candidates], TINY)
    likers = sums.thumbs[:, :1]
    favourite_loadings = _regression(sums.named, weight, inverse)[1]
    category_lifts, category_loadings = _categories(
        sums, inverse, centres, settings.min_group, config
    )
    means = items.means[frequent]
    average = means + items.spread * (factors.offsets + factors.loadings @ embedding.mean_factors)
    return Parameters(
        frequent=frequent,
        askable=askable[frequent].astype(np.int64),
        seen_rates=seen_rates,
        like_rates=like_rates,
        seen_loadings=seen_loadings,
        like_loadings=like_loadings,
        means=np.r_[means, _mean_of_the_rest(items, frequent)],
        mean_shifts=np.zeros(len(frequent) + 1),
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
        axis_centres=axes[0],
        axis_loadings=axes[1],
        favourite_loadings=favourite_loadings * likers / (likers + config.favourite_smoothing),
        category_lifts=category_lifts,
        category_loadings=category_loadings,
        boosts=like_shares if settings.protect else np.ones(asked),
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
    gram = sums.gram
    weights = sums.group_weights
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
    counts = np.c_[raters - likes, likes]
    totals = np.c_[total - liked_total, liked_total]
    usual = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.asarray((totals + smoothing * usual) / (counts + smoothing))


def _mean_of_the_rest(items: ItemMeans, frequent: Ints) -> float:
    raters = items.raters.copy()
    raters[frequent] = 0
    return float(np.average(items.means, weights=raters)) if raters.any() else items.overall


def _correlations(pairs: Floats, users: int, min_group: int) -> Floats:
    """Between having seen one candidate and another. 0 where too few have seen both."""
    rates = np.diag(pairs) / users
    deviations = np.sqrt(rates * (1 - rates)) + 1e-9
    correlations = (pairs / users - np.outer(rates, rates)) / np.outer(deviations, deviations)
    return np.where(pairs >= min_group, correlations.clip(-1, 1), 0)


def _principal_axes(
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
    by_state = np.r_[config.within_weight * unit * (shares @ damping) * like_rows, rating_rows]
    between = by_prototype.T * np.sqrt(shares)
    within = by_state @ np.linalg.cholesky(covariance)
    axes = np.linalg.svd(np.c_[between, within / 2], full_matrices=False)[0][:, : config.n_axes]
    return by_prototype @ axes, axes.T @ by_state
