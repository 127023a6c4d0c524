"""Suppress and coarsen, so that a few known ratings or times single fewer people out."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.ratings import Ratings
from reticent.metrics.release import Release

TIME_UNITS = {"year": "Y", "month": "M", "day": "D"}


@dataclass(frozen=True)
class Generalisation:
    rare: float
    """The least rated items are dropped, until they account for this share of the ratings."""
    levels: int | None = None
    """3 keeps dislike, like and love. 2 keeps dislike and like."""
    longest: int | None = None
    """No record holds more ratings than this."""

    def apply(self, release: Release, rng: np.random.Generator, *, split: bool) -> Release:
        """Long histories become several records if `split`, and are cut short if not."""
        ratings, owners = release.ratings, release.owners
        ratings = ratings.keep(_common(ratings.per_item(), self.rare)[ratings.items])
        if self.levels:
            values = _coarsened(ratings.values, release.scale.like_above, self.levels)
            ratings = replace(ratings, values=values)
        if self.longest and split:
            ratings, rows = _split(ratings, self.longest, rng)
            owners = owners[rows]
        elif self.longest:
            ratings = ratings.keep(_random_ranks(ratings, rng) < self.longest)
        return replace(release, ratings=ratings, owners=owners)


# Rare items cost rankings almost nothing, and coarse ratings cost only predictions. Short records
# cost both, and until they are very short they take away more of the rivals than of the person.
HIERARCHY = (
    Generalisation(0.02),
    Generalisation(0.02, 3),
    *(Generalisation(rare, 2) for rare in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)),
    *(Generalisation(0.7, 2, longest) for longest in (16, 8, 4)),
)


def with_coarse_times(ratings: Ratings, times: str) -> Ratings:
    """Each time becomes the start of its year, month or day in UTC, unless `times` is "drop"."""
    if times == "drop" or ratings.times is None:
        return replace(ratings, times=None)
    starts = ratings.times.astype("datetime64[s]").astype(f"datetime64[{TIME_UNITS[times]}]")
    return replace(ratings, times=(starts - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _common(raters: Ints, rare: float) -> Mask:
    counts = np.sort(raters)
    return np.asarray(raters >= counts[np.searchsorted(np.cumsum(counts), rare * counts.sum())])


def _coarsened(values: Floats, like_above: float, levels: int) -> Floats:
    """Each rating becomes the mean of its band, so that predictions stay unbiased."""
    bands = (values > like_above).astype(np.int8)
    if levels > 2 and bands.any():
        bands += values > values[bands > 0].mean()
    means = np.bincount(bands, values) / np.maximum(np.bincount(bands), 1)
    return np.array([f"{mean:.3g}" for mean in means], np.float32)[bands]


def _split(ratings: Ratings, longest: int, rng: np.random.Generator) -> tuple[Ratings, Ints]:
    """Deal each history into records of near-equal length. Also returns each record's old row."""
    pieces = -(-ratings.per_user() // longest)
    users = ratings.users()
    records = (np.cumsum(pieces) - pieces)[users] + _random_ranks(ratings, rng) % pieces[users]
    shape = int(pieces.sum()), ratings.n_items
    dealt = Ratings.from_triples(records, ratings.items, ratings.values, shape, ratings.times)
    return dealt, np.repeat(np.arange(ratings.n_users), pieces)


def _random_ranks(ratings: Ratings, rng: np.random.Generator) -> Ints:
    users = ratings.users()
    shuffled = np.argsort(users + rng.random(len(ratings)))
    return np.asarray(shuffled - ratings.indptr[users])
