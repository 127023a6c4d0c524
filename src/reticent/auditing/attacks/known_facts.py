"""What an attacker knows about a person beforehand: a few of their ratings in the original."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.dataset import Dataset
from reticent.data.draws import draw_per_rating
from reticent.data.train_set import SECONDS_PER_DAY

DAYS_OFF = 14
WRONG_ONE_IN = 4


@dataclass(frozen=True)
class Knowledge:
    items: int
    """At most: of someone with a shorter history, the attacker knows all of it."""
    ratings: bool = False
    dates: bool = False
    noisy: bool = False
    """Ratings are off by up to a step, dates by up to 14 days, and one item in four is wrong."""

    @property
    def details(self) -> str:
        known = [name for name in ("ratings", "dates") if getattr(self, name)]
        return f"with {' and '.join(known)}" if known else "alone"


@dataclass(frozen=True, eq=False)
class Facts:
    """One row per target and one column per fact. A short history leaves items of -1."""

    items: Ints
    values: Floats
    days: Floats

    @classmethod
    def about(cls, source: Dataset, targets: Ints, keys: Ints, count: int, seed: int) -> "Facts":
        """`count` random ratings of each target."""
        histories = source.ratings.take_users(targets)
        draws = draw_per_rating(keys[targets], histories, "known facts", seed)
        shuffled = np.argsort(histories.users() + draws)
        positions = histories.indptr[:-1, None] + np.arange(count)
        real = positions < histories.indptr[1:, None]
        at = shuffled[np.where(real, positions, 0)]
        days = np.full(at.shape, np.nan) if histories.times is None else day_of(histories.times[at])
        return cls(np.where(real, histories.items[at], -1), histories.values[at], days)

    def first(self, count: int) -> "Facts":
        """So that knowing more items adds to what knowing fewer gives."""
        return Facts(self.items[:, :count].copy(), self.values[:, :count], self.days[:, :count])

    def misremembered(self, source: Dataset, seed: int) -> "Facts":
        rng = np.random.default_rng(seed)
        shape, scale = self.items.shape, source.scale
        # The wrong place moves from target to target, so a quarter is wrong of any number known.
        wrong = (np.indices(shape).sum(axis=0) % WRONG_ONE_IN == 0) & (self.items >= 0)
        # A wrong item is drawn by popularity, as people mistake one well-known title for another.
        items = np.where(wrong, rng.choice(source.ratings.items, shape), self.items)
        step = min(np.diff(scale.levels), default=(scale.high - scale.low) / 4)
        values = np.clip(self.values + step * rng.integers(-1, 2, shape), scale.low, scale.high)
        return Facts(items, values, self.days + rng.integers(-DAYS_OFF, DAYS_OFF + 1, shape))


def day_of(times: Floats) -> Floats:
    return np.floor(times / SECONDS_PER_DAY)
