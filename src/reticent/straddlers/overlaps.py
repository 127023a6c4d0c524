"""The hammock graph at every width at once, from the matrix of items that each pair shares."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

from reticent.arrays import Ints
from reticent.data.ratings import Ratings
from reticent.metrics.estimate import Estimate
from reticent.straddlers.incidence import adjacency, transposed
from reticent.straddlers.kernels.bitsets import fill_overlaps, maximum_spanning_tree, path_lengths
from reticent.threads import blocks, in_order

POPULAR_SHARE = 0.07
"""An item rated by more of the users than this is quicker as a bit than as a list of raters."""


def count_overlaps(ratings: Ratings) -> Ints:
    """Users × users, with 0 on the diagonal."""
    users = ratings.n_users
    popular = ratings.per_item() > POPULAR_SHARE * ratings.n_users
    is_popular = popular[ratings.items]
    word, bit = np.divmod((popular.cumsum() - 1)[ratings.items[is_popular]], 64)
    bits = np.zeros((-(-popular.sum() // 64), users), np.uint64)
    cells = word * users + ratings.users()[is_popular]
    np.add.at(bits.ravel(), cells, np.uint64(1) << bit.astype(np.uint64))

    rare = replace(ratings, times=None).keep(~is_popular)
    lists = adjacency(rare), adjacency(transposed(rare))
    out = np.empty((users, users), np.uint16 if ratings.per_user().max() < 2**16 else np.uint32)
    jobs = in_order(
        lambda rows: fill_overlaps(out, rows.start, rows.stop, bits, *lists), blocks(users, 64)
    )
    list(jobs)
    return out


class ExactHammocks:
    def __init__(self, ratings: Ratings) -> None:
        self.overlaps = count_overlaps(ratings)
        # Users are connected at a width just if the maximum spanning tree connects them at it.
        self._parents, self._widths = maximum_spanning_tree(self.overlaps)

    def components(self, width: int) -> Ints:
        """A label per user."""
        children = np.flatnonzero(self._widths >= width)
        links = (np.ones(len(children)), (children, self._parents[children]))
        forest = sp.csr_array(links, self.overlaps.shape)
        return np.asarray(connected_components(forest, directed=False)[1])

    @cached_property
    def joins(self) -> Ints:
        """Each time that two components become one as the width falls: the width, the size of the
        smaller, and the size of the largest component afterwards."""
        groups = DisjointSet(range(len(self._widths)))
        giant = 1
        joins = []
        for user in np.argsort(-self._widths)[: np.count_nonzero(self._widths)].tolist():
            parent = int(self._parents[user])
            sizes = groups.subset_size(user), groups.subset_size(parent)
            groups.merge(user, parent)
            giant = max(giant, sum(sizes))
            joins.append((self._widths[user], min(sizes), giant))
        return np.array(joins, int).reshape(-1, 3)

    def edges(self, width: int) -> Estimate:
        rows = blocks(len(self.overlaps), 256)
        ends = sum(in_order(lambda at: np.count_nonzero(self.overlaps[at] >= width), rows))
        edges = int(ends) // 2
        return Estimate(edges, edges, edges)

    def mean_path(self, width: int, components: Ints) -> Estimate | None:
        sizes = np.bincount(components)
        linked = np.flatnonzero(sizes[components] > 1)
        if not len(linked):
            return None
        adjacent = np.zeros((len(linked), -(-len(linked) // 64) * 8), np.uint8)
        rows = blocks(len(linked), 128)

        def pack(at: slice) -> None:
            wide = (self.overlaps[linked[at]] >= width).take(linked, axis=1)
            adjacent[at, : -(-len(linked) // 8)] = np.packbits(wide, axis=1, bitorder="little")

        list(in_order(pack, rows))
        words = adjacent.view(np.uint64)
        total = sum(in_order(lambda at: path_lengths(words, at.start, at.stop), rows))
        mean = total / int(sizes @ (sizes - 1))
        return Estimate(mean, mean, mean)
