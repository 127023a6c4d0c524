"""The sums over users that the mixture's parameters are estimated from."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.mixture.embedding import Embedded
from reticent.interview.mixture.prototypes import membership, nearest

# Links lead to this many of the most rated items at most, which bounds the table of pairs.
MOST_LINKED = 6000


class Tallies(NamedTuple):
    """Sums are weighted by recency, but for those named `counts`."""

    gram: Floats
    doubt: Floats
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


def tally(users: Embedded, centres: Floats, candidates: Ints) -> Tallies:
    histories, states = users.histories, users.states
    weights, seen, liked = histories.weights, histories.seen, histories.liked
    extended = np.c_[np.ones(len(states), np.float32), states]
    groups = nearest(users.places, centres)
    members = membership(groups, weights, len(centres))
    asked_seen, asked_liked = seen[:, candidates], liked[:, candidates]
    residuals = histories.residuals.data
    thumbs = [liked.data, seen.data, liked.data * residuals, residuals]
    linked = liked[:, :MOST_LINKED]
    linked.eliminate_zeros()
    by_candidate = asked_seen.T.tocsr()
    return Tallies(
        gram=states.T @ (states * weights[:, None].astype(np.float64)),
        doubt=users.doubt,
        seen=histories.recency.T @ extended,
        liked=histories.recent(liked).T @ extended,
        thumbs=np.column_stack([np.bincount(seen.indices, each, seen.shape[1]) for each in thumbs]),
        group_weights=np.bincount(groups, weights, len(centres)).astype(np.float64),
        group_counts=np.bincount(groups, minlength=len(centres)),
        group_states=members @ states,
        group_answers=np.array([(members @ each).toarray() for each in (asked_seen, asked_liked)]),
        pair_counts=(by_candidate @ asked_seen).toarray(),
        follower_counts=(by_candidate @ linked).toarray(),
    )
