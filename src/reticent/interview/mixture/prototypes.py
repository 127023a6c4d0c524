"""Groups of users with like tastes, by k-means over shards. None is smaller than `min_group`."""

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.draws import draw
from reticent.execution.shards import Shards
from reticent.execution.threads import blocks
from reticent.interview.mixture.embedding import Embedded

MOST_PROTOTYPES = 320
# Rounds of k-means. Each drops the groups that are under this share of `min_group`.
ROUNDS = (0.1, 0.1, 0.3, 0.5, 0.7, 0.8)
# More users than this would move the centres no further.
USERS_PER_ROUND = 40_000


def find_centres(users: Shards[Embedded], n_users: int, min_group: int, seed: int) -> Floats:
    count = max(min(MOST_PROTOTYPES, n_users // max(min_group, 5)), 1)
    draws, places = map(np.concatenate, zip(*users.gather(_first, count, seed), strict=True))
    centres = places[np.argsort(draws)[:count]]
    sampled = min(USERS_PER_ROUND / n_users, 1)
    for least in ROUNDS:
        sizes, sums = users.sum(_totals, centres, sampled, seed)
        kept = sizes >= min(max(least * min_group * sampled, 1), sizes.max())
        centres = (sums[kept] / sizes[kept, None]).astype(np.float32)
    # With the centres fixed, dropping a group can only enlarge the others.
    sizes = users.sum(_totals, centres, 1.0, seed)[0]
    return np.asarray(centres[sizes >= min(min_group, sizes.max())])


def nearest(places: Floats, centres: Floats) -> Ints:
    half_norms = np.square(centres).sum(axis=1) / 2
    groups = np.empty(len(places), np.int32)
    for block in blocks(len(places), 4096):
        groups[block] = (places[block] @ centres.T - half_norms).argmax(axis=1)
    return groups


def membership(groups: Ints, weights: Floats, count: int) -> Sparse:
    """Prototypes × users, holding each user's weight."""
    pointers = np.arange(len(groups) + 1, dtype=np.int32)
    return sp.csc_array((weights, groups, pointers), (count, len(groups))).tocsr()


def _first(users: Embedded, count: int, seed: int) -> tuple[Floats, Floats]:
    draws = draw(users.histories.shard.keys, "centres", seed)
    first = np.argsort(draws)[:count]
    return draws[first], users.places[first]


def _totals(users: Embedded, centres: Floats, sampled: float, seed: int) -> tuple[Ints, Floats]:
    places = users.places[draw(users.histories.shard.keys, "centres", seed) < sampled]
    groups = nearest(places, centres)
    members = membership(groups, np.ones(len(groups)), len(centres))
    return np.bincount(groups, minlength=len(centres)), members @ places
