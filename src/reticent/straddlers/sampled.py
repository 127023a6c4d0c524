"""The hammock graph of too many users for a matrix. Components are exact; the rest is sampled."""

from functools import cached_property

import numpy as np
from scipy import stats

from reticent.arrays import Floats, Ints, Mask
from reticent.data.ratings import Ratings
from reticent.metrics.estimate import Estimate
from reticent.straddlers.incidence import adjacency, transposed
from reticent.straddlers.kernels.hammock_search import breadth_first
from reticent.threads import in_order

EDGE_SAMPLE = 400
PATH_SAMPLE = 24


class SampledHammocks:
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
