"""Find domains from the ratings alone: groups of items that few users leave.

Label propagation makes many small groups. Any group that its users often leave then joins the
group that they leave it for, until only closed groups are left. Unlike the top singular vectors,
this needs no number of domains, and is not drawn to the loose ends that sparse data is full of.
"""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from reticent.arrays import Floats, Ints, Mask
from reticent.data.ratings import Ratings
from reticent.graph.incidence import Incidence, majority_labels
from reticent.kernels.votes import count_others

MOST_CROSSING = 1 / 3
"""Of the users who rate in a domain, the largest share that also rates elsewhere."""
SWEEPS = 3
# A label's handicap is this times its share of all votes, as in modularity. It keeps a large
# domain's label from flooding a small domain through a straddler.
RESOLUTION = 0.5


def find_communities(graph: Incidence, min_users: int) -> Ints:
    """A label for every item. What belongs to no closed group goes with the largest."""
    # A user with one rating links no items, and an item with one rater links no users.
    ratings = graph.by_user.keep(graph.popularity[graph.by_user.items] > 1)
    core = Incidence(ratings.take_users(np.flatnonzero(ratings.per_user() > 1)))
    if not len(core.by_user):
        return np.zeros(ratings.n_items, np.int32)
    labels = np.where(core.popularity > 0, np.arange(ratings.n_items), -1)
    while True:
        labels = _propagate(core, labels)
        joined, closed = _join_open_groups(core.by_user, labels, min_users)
        if np.array_equal(joined, labels):
            break
        labels = joined
    labels = np.where(closed[labels] & (labels >= 0), labels, -1)
    if labels.max() > 0:
        labels = _settle(graph, labels)
    largest = np.bincount(labels[labels >= 0], graph.popularity[labels >= 0], 1).argmax()
    return np.where(labels < 0, largest, labels).astype(np.int32)


def _propagate(core: Incidence, labels: Ints) -> Ints:
    """Users and items take each other's labels in turn. A user has one vote, however active."""
    votes = 1 / core.by_user.per_user()
    received = core.by_user.matrix().T @ votes
    for _ in range(SWEEPS):
        homes = majority_labels(core.by_user, labels, None, _handicaps(labels, received))
        labels = majority_labels(core.by_item, homes, votes, _handicaps(homes, np.ones(len(homes))))
    return _renumbered(labels)


def _handicaps(labels: Ints, weights: Floats) -> Floats:
    return RESOLUTION * np.bincount(labels + 1, weights)[1:] / weights.sum()


def _renumbered(labels: Ints) -> Ints:
    return np.where(labels < 0, -1, np.unique(labels, return_inverse=True)[1] - (labels.min() < 0))


def _join_open_groups(ratings: Ratings, labels: Ints, min_users: int) -> tuple[Ints, Mask]:
    """The labels after each open group has joined its closest, and which groups were closed."""
    groups = labels.max() + 1
    homes = majority_labels(ratings, labels)
    visits = sp.csr_array(
        (np.ones(len(ratings), np.float32), labels[ratings.items], ratings.indptr),
        shape=(ratings.n_users, groups),
        copy=True,
    )
    visits.sum_duplicates()
    visited = np.diff(visits.indptr)
    staying = np.bincount(homes[visited == 1], minlength=groups)
    visitors = np.bincount(visits.indices, minlength=groups)
    closed = (staying >= (1 - MOST_CROSSING) * visitors) & (
        np.bincount(homes, minlength=groups) >= min_users
    )

    residents = sp.csr_array(
        (1 / ratings.per_user(), (homes, np.arange(len(homes)))), shape=(groups, len(homes))
    )
    traffic = residents @ visits
    traffic = (traffic + traffic.T).tocoo()
    leaving = (traffic.row != traffic.col) & ~closed[traffic.row]
    source, target, flow = traffic.row[leaving], traffic.col[leaving], traffic.data[leaving]
    most = np.zeros(groups)
    np.maximum.at(most, source, flow)
    closest = np.arange(groups)
    closest[source[flow == most[source]]] = target[flow == most[source]]
    links = sp.csr_array((np.ones(groups), (np.arange(groups), closest)), shape=(groups, groups))
    merged = connected_components(links, directed=False)[1]
    return np.where(labels < 0, -1, merged[labels]), closed


def _settle(graph: Incidence, labels: Ints) -> Ints:
    """Give each item to the users who stray least, so that a rare item which a straddler shares
    with one local does not make the local a straddler too."""
    ratings = graph.by_user
    for _ in range(SWEEPS):
        homes = majority_labels(ratings, labels)
        strays = count_others(ratings.indptr, ratings.items, labels, homes)
        labels = majority_labels(graph.by_item, homes, 1 / np.maximum(strays, 1) ** 2)
    return labels
