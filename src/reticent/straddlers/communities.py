"""Find domains from the ratings alone: groups of items that few users leave.

Label propagation makes many small groups. Any group that its users often leave then joins the
group that they leave it for, until only closed groups are left. Unlike the top singular vectors,
this needs no number of domains, and is not drawn to the loose ends that sparse data is full of.
"""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.ratings import Ratings
from reticent.straddlers.incidence import Incidence, count_minority, majority_labels

MAX_CROSSING = 1 / 3
"""Of the users who rate in a domain, the largest share that also rates elsewhere."""
MAX_CONDUCTANCE = 0.15
"""While borders are rough: the share of its users' votes that may lie outside a closed group."""
MIN_DENSITY = 1.5
"""Ratings per user and item. A tree has 1, and any of its branches would pass for a domain."""
SWEEPS = 3
RESOLUTION = 0.5
"""A label's penalty is this times its share of all votes, as in modularity. It keeps a large
domain's label from flooding a small domain through a straddler."""


def find_communities(graph: Incidence, min_users: int) -> Ints:
    """A label for every item. What belongs to no closed group goes with the largest."""
    # A user with one rating links no items, and an item with one rater links no users.
    ratings = graph.by_user.keep(graph.popularity[graph.by_user.items] > 1)
    core = Incidence(ratings.take_users(np.flatnonzero(ratings.per_user() > 1)))
    if not len(core.by_user):
        return np.zeros(ratings.n_items, np.int32)
    labels = np.where(core.popularity > 0, np.arange(ratings.n_items), -1)
    for refine, rough in ((_propagate, True), (_refine_borders, False)):
        merging = True
        while merging:
            labels = _renumbered(refine(core, labels))
            groups = _Communities(core.by_user, labels)
            closed = groups.closed(min_users, rough)
            merged = groups.merged(closed)
            merging = merged.max() < labels.max()
            labels = np.where(labels < 0, -1, merged[labels])
    labels = _refine_borders(graph, np.where(closed[labels] & (labels >= 0), labels, -1))
    largest = np.bincount(labels[labels >= 0], graph.popularity[labels >= 0], 1).argmax()
    return np.where(labels < 0, largest, labels).astype(np.int32)


def _propagate(core: Incidence, labels: Ints) -> Ints:
    """Users and items take each other's labels in turn. A user has one vote, however active."""
    votes = 1 / core.by_user.per_user()
    received = core.by_user.matrix().T @ votes
    for _ in range(SWEEPS):
        homes = majority_labels(core.by_user, labels, None, _penalties(labels, received))
        labels = majority_labels(core.by_item, homes, votes, _penalties(homes, np.ones(len(homes))))
    return labels


def _refine_borders(graph: Incidence, labels: Ints) -> Ints:
    """Give each item to the users who stray least, so that a rare item which a straddler shares
    with one local does not make the local a straddler too."""
    ratings = graph.by_user
    # Whoever rated one item would only echo its label.
    weights = np.where(ratings.per_user() > 1, 1, 1e-12)
    for _ in range(SWEEPS):
        homes = majority_labels(ratings, labels)
        outside = count_minority(ratings.indptr, ratings.items, labels, homes)
        labels = majority_labels(graph.by_item, homes, weights / np.maximum(outside, 1.0) ** 2)
    return labels


def _penalties(labels: Ints, weights: Floats) -> Floats:
    return np.bincount(labels + 1, weights)[1:] * RESOLUTION / float(weights.sum())


def _renumbered(labels: Ints) -> Ints:
    return np.where(labels < 0, -1, np.unique(labels, return_inverse=True)[1] - (labels.min() < 0))


class _Communities:
    def __init__(self, ratings: Ratings, labels: Ints) -> None:
        self._items = np.bincount(labels[labels >= 0])
        self._homes = majority_labels(ratings, labels)
        users = ratings.n_users
        groups = len(self._items)
        cells = np.ones(len(ratings), np.float32), labels[ratings.items], ratings.indptr.copy()
        self._visits: Sparse = sp.csr_array(cells, (users, groups))
        self._visits.sum_duplicates()
        votes = sp.csr_array(
            (1 / ratings.per_user(), (self._homes, np.arange(users))), (groups, users)
        )
        flows = votes @ self._visits
        self._flows: Sparse = (flows + flows.T).tocoo()

    def closed(self, min_users: int, rough: bool) -> Mask:
        visits = self._visits
        groups = len(self._items)
        residents = np.bincount(self._homes, minlength=groups)
        staying = np.bincount(self._homes[np.diff(visits.indptr) == 1], minlength=groups)
        separate = staying >= (1 - MAX_CROSSING) * np.bincount(visits.indices, minlength=groups)
        if rough:
            separate |= self._flows.diagonal() >= (1 - MAX_CONDUCTANCE) * self._flows.sum(axis=1)
        dense = visits.sum(axis=0) >= MIN_DENSITY * (residents + self._items)
        return np.asarray(separate & dense & (residents >= min_users))

    def merged(self, closed: Mask) -> Ints:
        """Each group's new label, once every open one has joined its closest."""
        flows = self._flows
        groups = np.arange(len(closed))
        leaving = (flows.row != flows.col) & ~closed[flows.row]
        source = flows.row[leaving]
        target = flows.col[leaving]
        flow = flows.data[leaving]
        most = np.zeros(len(groups))
        closest = groups.copy()
        np.maximum.at(most, source, flow)
        closest[source[flow == most[source]]] = target[flow == most[source]]
        links = sp.csr_array((np.ones(len(groups)), (groups, closest)), flows.shape)
        return np.asarray(connected_components(links, directed=False)[1])
