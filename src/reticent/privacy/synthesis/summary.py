"""The private summary, and how each step's noisy sums set what the next one measures.

A user's *state* is a short vector: a constant 1, the log of their activity, their tastes, and how
often they like.

Nothing here sees real data. The constants were tuned on MovieLens 1M and on generated data.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from reticent.arrays import Floats, Ints
from reticent.data.scale import Scale
from reticent.errors import ReticentError
from reticent.privacy.synthesis.columns import ClassList

LENGTH_EDGES = 2 ** np.arange(12)
LIKING_PRIOR = 5
FALSE_DISCOVERIES = 0.1
MODELLED_RANGE = (100, 2000)
PAIRED_RANGE = (80, 400)
MAX_TASTES = 24
LIKE_TASTES = 6
# Directions just under the noise still hold some signal, which the later steps can measure.
FAINT_TASTES = 4
POPULARITY_DAMPING = 0.3
# Top tens come from popular items, so an item under FULL_SIGNAL weighs less: count ** focus.
FULL_SIGNAL = 25
# States are made this long, on average, so that clipping leaves few users' share unused.
OVERSHOOT = 1.4
MAX_CLUSTERS = 24


class Reach(NamedTuple):
    """How far down the catalogue the summary looks."""

    modelled_signal: float
    """An item is modelled if its count reaches so many deviations of noise."""
    paired_signal: float
    """And it has its pairs counted at so many."""
    focus: float


COPY_REACH = Reach(3, 12, 0.7)
MODEL_REACH = Reach(2, 10, 0.45)
"""A ranker gains from faint items, where a copy gains from sharper popular ones."""


@dataclass(frozen=True, eq=False)
class ChosenItems:
    known: Ints
    """The catalogue's rows that may be named."""
    known_counts: Floats
    """For each of those, the noisy sum over its raters of 1 / √(their number of ratings)."""
    deviation: float
    """Of that noise."""
    rows: Ints
    """Those whose counts stand out of the noise, most rated first."""
    counts: Floats
    """The same sum for each of `rows`, and never under `deviation`."""
    weights: Floats
    """Up to 1, for the first, which are modelled. The rest are drawn by their counts."""
    pair_weights: Floats
    """For the first few, whose pairs are counted."""

    @property
    def n_modelled(self) -> int:
        return len(self.weights)


@dataclass(frozen=True, eq=False)
class Moments:
    """Per item, class or cluster, the noisy sum of its users' states times `weights`."""

    sums: Floats
    deviation: Floats
    """Of each row's noise, as a column."""
    weights: Floats
    """A weight of 0 leaves that part of the state out of `sums`."""

    def pooled(self, other: "Moments") -> "Moments":
        """Averaged with a second measurement of the same sums, each weighted by its precision."""
        own = self.deviation**-2
        others = other.deviation**-2
        sums = (own * self.sums + others * other.sums) / (own + others)
        return Moments(sums, (own + others) ** -0.5, self.weights)

    def unweighted(self, item_weights: Floats) -> "Moments":
        """Undo the weight that each row was multiplied by."""
        column = item_weights[:, None]
        return Moments(self.sums / column, self.deviation / column, self.weights)


@dataclass(frozen=True, eq=False)
class Projection:
    """From a history to a state: a constant 1, then parts of about mean 0 and variance 1."""

    n_users: float
    items: ChosenItems
    directions: Floats
    strengths: Floats
    """How much each taste matters, where the first is 1."""
    transform: Floats

    @property
    def size(self) -> int:
        return len(self.transform)

    @property
    def even_weights(self) -> Floats:
        """Equal weights on the parts of a state, so small that few states are clipped."""
        return np.full(self.size, 1 / (1.4 * np.sqrt(self.size)))

    @property
    def seen_weights(self) -> Floats:
        return OVERSHOOT * _unit(np.r_[1.2, 0.6, self.strengths, 0])

    @property
    def like_weights(self) -> Floats:
        strongest = np.arange(len(self.strengths)) < LIKE_TASTES
        return _unit(np.r_[3, 0.6, self.strengths * strongest, 0])

    @property
    def liking_deviation(self) -> float:
        """Of likes less dislikes per rating, between users who are otherwise alike."""
        return float(1 / self.transform[-1, -1])

    def whitened(self, products: Floats) -> "Projection":
        """Rescaled to mean 0 and variance 1, by the noisy sum of the states' outer products."""
        second = (products + products.T) / 2
        expected = self.n_users * self.even_weights[0] ** 2
        # Where noise swamps the sum, keep to the first guess, which is the identity.
        second = (second + np.eye(self.size)) / (max(second[0, 0], expected / 2) + 1)
        mean = second[0, 1:].clip(-2, 2)
        values, vectors = np.linalg.eigh(second[1:, 1:] - np.outer(mean, mean))
        root = np.linalg.cholesky(vectors * values.clip(0.15, 4) @ vectors.T)
        return replace(self, transform=self.transform @ _affine(mean, np.linalg.inv(root).T))

    def lengths(self, states: Floats) -> Floats:
        """The squared norm of the weighted histories of users with these states."""
        logs = states @ np.linalg.inv(self.transform)[:, 1]
        return np.asarray(np.expm1(logs.clip(0.01, np.log(MODELLED_RANGE[1]))))


@dataclass(frozen=True, eq=False)
class Clusters:
    """The states as a mixture of Gaussians with one covariance, found by private k-means."""

    shares: Floats
    centres: Floats
    metric: Floats

    def discriminants(self) -> Floats:
        """A state's nearest centre is the one with the largest product."""
        pulls = self.centres * self.metric
        return np.asarray(np.c_[-(pulls * self.centres).sum(axis=1) / 2, pulls].T)

    def moved(self, moments: Moments) -> "Clusters":
        """One round of k-means, from each cluster's noisy sum. Small clusters are shrunk."""
        sums = moments.sums / moments.weights
        noise = moments.deviation / moments.weights[0]
        sizes = np.maximum(sums[:, :1], 1)
        centres = sums[:, 1:] / sizes / (1 + 3 * (noise / sizes) ** 2)
        shares = sizes[:, 0] / sizes.sum()
        return replace(self, shares=shares, centres=centres - shares @ centres)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        between = self.centres.T * self.shares @ self.centres
        values, vectors = np.linalg.eigh(np.eye(len(between)) - between)
        deviations = np.sqrt(values.clip(0.05))
        offsets = rng.standard_normal((count, len(between))) * deviations @ vectors.T
        homes = rng.choice(len(self.shares), count, p=self.shares)
        return np.asarray(np.c_[np.ones(count), self.centres[homes] + offsets])


@dataclass(frozen=True, eq=False)
class PrivateSummary:
    """All that is learnt from real users. Items are numbered as in `items.rows`."""

    scale: Scale
    """Its `levels` are the grid of ratings, or of the strengths of events."""
    items: ChosenItems
    projection: Projection
    clusters: Clusters
    seen: Moments
    """Per modelled item, the sum of its raters' states."""
    own: Floats | None
    """Per paired item, how many times its own direction is in that sum. Only a model needs it."""
    levels: Floats
    """How common each level of the grid of ratings is."""
    likes: Moments | None
    """The same, added for a like and subtracted for a dislike. None if ratings don't vary."""
    columns: list[ClassList]
    attributes: Moments | None
    """Per class of `columns`, the sum of its users' states."""


def choose_items(counts: Floats, deviation: float, listed: bool, reach: Reach) -> ChosenItems:
    """Without a public catalogue, `counts` is 0 for the items that missed the threshold."""
    known = np.arange(len(counts)) if listed else np.flatnonzero(counts)
    if len(known) < 2:
        raise ReticentError(
            "Too few items were rated by enough users to be named privately. Give the catalogue "
            "with --items, which makes it public, or a larger --epsilon."
        )
    known_counts = counts[known]
    rows = known[np.argsort(-known_counts, kind="stable")]
    signals = counts[rows] / deviation
    # Benjamini and Hochberg: of the items kept, few owe their count to noise alone.
    real = ndtr(-signals) * len(rows) <= FALSE_DISCOVERIES * np.arange(1, len(rows) + 1)
    n_real = np.flatnonzero(real).max(initial=0) + 1
    rows = rows[: max(n_real, MODELLED_RANGE[0])]
    counts = np.maximum(counts[rows], deviation)
    modelled = int(np.clip((signals > reach.modelled_signal).sum(), *MODELLED_RANGE))
    n_paired = int(np.clip((signals > reach.paired_signal).sum(), *PAIRED_RANGE))
    paired = counts[:n_paired]
    capped = np.minimum(counts[:modelled], FULL_SIGNAL * deviation)
    weights = (capped / capped[0]) ** reach.focus
    pair_weights = (paired[0] / paired) ** POPULARITY_DAMPING
    return ChosenItems(known, known_counts, deviation, rows, counts, weights, pair_weights)


def project(items: ChosenItems, lengths: Floats, pairs: Floats, deviation: float) -> Projection:
    """The tastes are the eigenvectors of the pair counts that stand out of the noise."""
    size = len(items.pair_weights)
    n_users = max(float(lengths.sum()), 20)
    gram = np.zeros((size, size))
    gram[np.triu_indices(size, 1)] = pairs / np.sqrt(2)  # see PAIR_RADIUS
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(gram + gram.T))
    edge = deviation * np.sqrt(2 * size)  # the largest eigenvalue of the noise alone
    # The first direction is popularity, which the number of ratings already stands for.
    n_clear = int((values[1:] > edge).sum())
    kept = slice(1, 1 + min(n_clear + FAINT_TASTES, MAX_TASTES))
    variances = np.maximum(values[kept], 0) / n_users + 1 / size

    shares = np.maximum(lengths - np.abs(lengths).min(), 0) ** 2 + 1e-9
    typical = shares @ np.log(LENGTH_EDGES * 1.4) / shares.sum()
    means = np.r_[typical, np.zeros(len(variances)), 0]
    transform = _affine(means, np.diag(1 / np.r_[1, np.sqrt(variances), 0.4]))
    strengths = (variances / variances[0]) ** 0.25
    return Projection(n_users, items, vectors[:, kept], strengths, transform)


def first_clusters(projection: Projection, deviation: float) -> Clusters:
    """Where k-means starts, with as many centres as can each stand well above the noise."""
    noise = deviation / projection.even_weights[0]
    count = int(np.clip(projection.n_users / (10 * noise), 1, MAX_CLUSTERS))
    centres = np.random.default_rng(0).standard_normal((count, projection.size - 1)) / 2
    metric = np.r_[1.5, projection.strengths**4, 0.1]
    return Clusters(np.full(count, 1 / count), centres, metric)


def significant(counts: Floats, deviation: float) -> Floats:
    """0 for the counts that may be noise alone. The largest is kept anyway."""
    kept = (counts > 3.5 * deviation) | (counts == counts.max())
    return np.where(kept, np.maximum(counts, deviation), 0)


def _affine(mean: Floats, matrix: Floats) -> Floats:
    """Takes (1, x) to (1, (x − mean) matrix)."""
    return np.block([[np.ones(1), -mean @ matrix], [np.zeros((len(mean), 1)), matrix]])


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector))
