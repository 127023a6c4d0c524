"""The sums over users that the mixture's parameters are estimated from."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.schema import Schema
from reticent.interview.mixture.embedding import UserStates
from reticent.interview.mixture.prototypes import membership, nearest
from reticent.interview.opening import favoured_categories
from reticent.interview.products import cross_product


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
    matrices, states = users.matrices, users.states
    weights, seen, liked = matrices.weights, matrices.seen, matrices.liked
    extended = np.c_[np.ones(len(states), np.float32), states]
    groups = nearest(users.features, centres)
    members = membership(groups, weights, len(centres))
    asked_seen, asked_liked = seen[:, candidates], liked[:, candidates]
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
