"""The hammock graph at every width: exact, or sampled where the users are too many."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy import stats
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

from reticent.arrays import Floats, Ints, Mask
from reticent.data.ratings import Ratings
from reticent.metrics.estimate import Estimate
from reticent.straddlers.incidence import adjacency, transposed
from reticent.straddlers.kernels.bitsets import fill_overlaps, maximum_spanning_tree, path_lengths
from reticent.straddlers.kernels.hammock_search import breadth_first
from reticent.threads import blocks, in_order

POPULAR_SHARE = 0.07
"""An item rated by more of the users than this is quicker as a bit than as a list of raters."""

EDGE_SAMPLE = 400
PATH_SAMPLE = 24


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
    """From the matrix of the items that each pair of users shares."""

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
        """A row for each merge of two components as the width falls.

        It has the width, the size of the smaller one, and the size of the largest after the merge.
        """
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


class SampledHammocks:
    """With no such matrix. Components are exact, and the rest is sampled."""

    def __init__(self, ratings: Ratings) -> None:
        by_item = transposed(ratings)
        self._by_item = by_item.take_users(np.argsort(by_item.per_user(), kind="stable"))
        self._by_user = transposed(self._by_item)
        self._sizes = ratings.per_user()

    def components(self, width: int) -> Ints:
        # The most active users go first, as they clear the lists of raters soonest.
        sources = np.argsort(-self._sizes, kind="stable")
        origins = self._search(sources, self._sizes >= width, width)[0]
        alone = np.arange(len(origins))
        return np.unique(np.where(origins < 0, alone, origins), return_inverse=True)[1]

    def edges(self, width: int) -> Estimate:
        """Half of the sum of degrees, by Hansen and Hurwitz's estimator."""
        chances, histograms = self._overlap_sample
        return _mean(np.array([histogram[width:].sum() for histogram in histograms]) / chances / 2)

    def mean_path(self, width: int, components: Ints) -> Estimate | None:
        """A source is drawn in proportion to the pairs that it is in, so its mean is unbiased."""
        partners = np.bincount(components)[components] - 1
        if not partners.any():
            return None

        def mean_from(source: int) -> float:
            lengths = self._search(np.array([source]), components == components[source], width)[1]
            return float(lengths.sum() / partners[source])

        rng = np.random.default_rng(width)
        sources = rng.choice(len(partners), PATH_SAMPLE, p=partners / partners.sum())
        return _mean(np.array(list(in_order(mean_from, sources))))

    def _search(self, sources: Ints, allowed: Mask, width: int) -> tuple[Ints, Ints]:
        lists = adjacency(self._by_user), adjacency(self._by_item)
        return breadth_first(sources, allowed, width, *lists)

    @cached_property
    def _overlap_sample(self) -> tuple[Floats, list[Ints]]:
        """Each drawn user's chance, and how many others share each number of items with them.

        Active users have most of the wide hammocks, so they are drawn more often.
        """
        chances = np.sqrt(self._sizes) / np.sqrt(self._sizes).sum()
        users = np.random.default_rng(0).choice(len(chances), EDGE_SAMPLE, p=chances)
        raters = self._by_item.matrix()

        def histogram(user: int) -> Ints:
            shared = self._by_user.take_users(np.array([user])).matrix() @ raters
            return np.bincount(shared.data[shared.indices != user].astype(int))

        return chances[users], list(in_order(histogram, users))


def _mean(sample: Floats) -> Estimate:
    mean = sample.mean()
    margin = stats.t.ppf(0.975, len(sample) - 1) * stats.sem(sample)
    return Estimate(float(mean), max(float(mean - margin), 0), float(mean + margin))
