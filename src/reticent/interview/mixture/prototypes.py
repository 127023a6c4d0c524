"""Groups of users with like tastes, by k-means over shards. None is smaller than `min_group`."""

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.draws import draw
from reticent.data.shards import Shards
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.embedding import UserStates
from reticent.threads import blocks


def find_centres(
    users: Shards[UserStates], n_users: int, min_group: int, config: MixtureConfig, seed: int
) -> Floats:
    count = max(min(config.max_prototypes, n_users // max(min_group, 5)), 1)
    draws, features = map(np.concatenate, zip(*users.gather(_first, count, seed), strict=True))
    centres = features[np.argsort(draws)[:count]]
    sampled = min(config.kmeans_users / n_users, 1)
    for min_size in config.kmeans_min_sizes:
        sizes, sums = users.sum(_totals, centres, sampled, seed)
        kept = sizes >= min(max(min_size * min_group * sampled, 1), sizes.max())
        centres = (sums[kept] / sizes[kept, None]).astype(np.float32)
    # With the centres fixed, dropping a group can only enlarge the others.
    sizes = users.sum(_totals, centres, 1.0, seed)[0]
    return np.asarray(centres[sizes >= min(min_group, sizes.max())])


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
