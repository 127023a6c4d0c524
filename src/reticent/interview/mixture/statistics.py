"""The sums over users that the mixture's parameters are estimated from."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.mixture.embedding import UserStates
from reticent.interview.mixture.prototypes import membership, nearest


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
    follower_counts: Floats
    """Candidates × linked items: users who saw the one and liked the other."""


def sum_statistics(
    users: UserStates, centres: Floats, candidates: Ints, max_linked: int
) -> SufficientStatistics:
    matrices, states = users.matrices, users.states
    weights, seen, liked = matrices.weights, matrices.seen, matrices.liked
    extended = np.c_[np.ones(len(states), np.float32), states]
    groups = nearest(users.features, centres)
    members = membership(groups, weights, len(centres))
    asked_seen, asked_liked = seen[:, candidates], liked[:, candidates]
    residuals = matrices.residuals.data
    thumbs = [liked.data, seen.data, liked.data * residuals, residuals]
    linked = liked[:, :max_linked]
    linked.eliminate_zeros()
    by_candidate = asked_seen.T.tocsr()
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
        pair_counts=(by_candidate @ asked_seen).toarray(),
        follower_counts=(by_candidate @ linked).toarray(),
    )
