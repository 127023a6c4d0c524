"""The ranker's tables, from noisy sums. This is post-processing: it sees no real data.

Noise on every pair of items would drown the links. So the tastes and the items' text first say
which pairs are likely to be links, and only those are counted.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.linalg import largest, rounded
from reticent.ranking.tables import DEGREE_SMOOTHING, N_LINKS, Tables

# Each further pair that is counted weakens what a user adds to the others.
PAIRS_PER_ITEM = 8
MAX_SHARE_OF_PAIRS = 1 / 8
# What a squared cosine of texts counts for in choosing pairs, beside a correlation of tastes.
TEXT_WEIGHT = 1.3
POPULARITY_POWER = 0.25
# A link is what a pair has beyond the tastes, less so many deviations of noise.
LINK_THRESHOLD = 1.3


@dataclass(frozen=True, eq=False)
class NoisyItems:
    """In these sums a user counts as 1 / √(their number of ratings)."""

    n_users: float
    counts: Floats
    """Per item of the catalogue."""
    likes: Floats
    taste_sums: Floats
    """Items × tastes: the sum of the raters' tastes, which have variance 1."""
    items: Ints
    """Those that have tastes."""

    @cached_property
    def scales(self) -> Floats:
        """As in `Tables`. The Gram matrix here has each history at length 1."""
        return np.asarray(
            ((self.counts[self.items] + DEGREE_SMOOTHING) / self._root_length) ** -0.5
        )

    @cached_property
    def factors(self) -> Floats:
        """Their products are the scaled Gram matrix, as far as tastes explain it."""
        return np.asarray(self.taste_sums[self.items] * self.scales[:, None] / self.n_users**0.5)

    @property
    def like_rates(self) -> Floats:
        """None is 0, since the lowest is what a new item gets."""
        rates = self.likes * self._root_length / self.n_users
        return np.asarray(np.minimum(np.maximum(rates, rates[rates > 0].min()), 1))

    @property
    def _root_length(self) -> float:
        """The mean root of a user's number of ratings."""
        return max(float(self.counts.sum()) / self.n_users, 1)


def likely_pairs(noisy: NoisyItems, text: Sparse, vectors: Floats) -> Ints:
    """2 × pairs, as positions in `noisy.items`."""
    items = noisy.items
    cosines = (text[items] @ text[items].T).toarray()
    # Teams' vectors are closer to each other than texts are.
    cosines = np.maximum(cosines, np.maximum(vectors[items] @ vectors[items].T, 0) ** 3)
    popularity = noisy.counts[items] ** POPULARITY_POWER
    promise = (noisy.factors @ noisy.factors.T + TEXT_WEIGHT * cosines**2) * popularity
    promise *= popularity[:, None]
    pairs = np.array(np.triu_indices(len(items), 1))
    count = min(PAIRS_PER_ITEM * len(items), int(MAX_SHARE_OF_PAIRS * pairs.shape[1]))
    if not count:
        return pairs[:, :0]
    return pairs[:, np.sort(np.argpartition(-promise[tuple(pairs)], count)[:count])]


def private_tables(noisy: NoisyItems, pairs: Ints, together: Floats, deviation: float) -> Tables:
    """`together` is the noisy count of each pair, with this deviation."""
    tastes, roots, _ = np.linalg.svd(noisy.factors, full_matrices=False)
    counts = noisy.counts[noisy.items]
    first, second = pairs
    by_taste = (noisy.factors[first] * noisy.factors[second]).sum(axis=1)
    by_taste /= noisy.scales[first] * noisy.scales[second]
    expected = np.maximum(counts[first] * counts[second] / noisy.n_users + by_taste, 0)
    # Users were clipped by their number of pairs, so the unit of `together` has to be fitted.
    expected *= max(together @ expected, 0) / (expected @ expected or 1)
    excess = np.zeros((len(counts), len(counts)))
    excess[first, second] = together - expected - LINK_THRESHOLD * deviation
    excess[second, first] = excess[first, second]
    linked, strengths = largest(excess, min(N_LINKS, len(counts)))
    tables = Tables(
        like_rates=noisy.like_rates,
        items=noisy.items,
        scales=noisy.scales,
        tastes=rounded(tastes),
        eigenvalues=roots**2,
        link_positions=linked,
        link_strengths=rounded(strengths / (counts[:, None] + DEGREE_SMOOTHING)),
    )
    return Tables.from_arrays(tables.arrays(), len(noisy.counts))
