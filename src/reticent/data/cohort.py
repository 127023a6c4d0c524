"""Training users, cut into shards. Interview methods see data in no other form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.draws import draw, user_keys
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.execution.shards import LocalShards, Shards

RATINGS_PER_SHARD = 1_000_000
SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class Recency:
    """A rating counts half as much for every `half_life` days that it is older than `now`."""

    half_life: float
    now: float


@dataclass(frozen=True, eq=False)
class Shard:
    """Some users, in order of their keys. It may hold none."""

    keys: Ints
    ratings: Ratings
    labels: Mapping[str, Floats]
    """Each attribute's values, as in `Attribute.values`."""
    vectors: Floats
    """The users' vectors in the team's own recommender: NaN rows if missing, no columns if none."""
    recency: Recency | None = None

    def take(self, users: Ints) -> "Shard":
        return replace(
            self,
            keys=self.keys[users],
            ratings=self.ratings.take_users(users),
            labels={name: values[users] for name, values in self.labels.items()},
            vectors=self.vectors[users],
        )

    def weights(self) -> Floats:
        """How much each rating counts, from 1 down. A rating with no time counts in full."""
        if self.recency is None or self.ratings.times is None:
            return np.ones(len(self.ratings), np.float32)
        days = np.nan_to_num(self.recency.now - self.ratings.times) / SECONDS_PER_DAY
        return np.asarray(np.exp2(-days / self.recency.half_life), np.float32)


@dataclass(frozen=True, eq=False)
class Cohort:
    shards: Shards[Shard]
    n_items: int
    scale: Scale
    attributes: Mapping[str, tuple[str, ...]]
    """Each attribute's classes, or none if it is a number."""
    vector_size: int = 0

    @classmethod
    def of(
        cls,
        data: Dataset,
        attributes: Sequence[Attribute],
        vectors: Floats | None = None,
        recency: Recency | None = None,
    ) -> "Cohort":
        keys = user_keys(data.users)
        vectors = np.empty((len(keys), 0), np.float32) if vectors is None else vectors
        labels = {attribute.name: attribute.values for attribute in attributes}
        everyone = Shard(keys, data.ratings, labels, vectors, recency)
        order = np.argsort(keys, kind="stable")
        count = shard_count(len(data.ratings))
        homes = keys[order] % np.uint64(count)
        return cls(
            LocalShards([order[homes == home] for home in range(count)]).map(everyone.take),
            len(data.items),
            data.scale,
            {attribute.name: attribute.classes for attribute in attributes},
            vectors.shape[1],
        )

    def part(self, start: float, stop: float, purpose: str, seed: int) -> "Cohort":
        """The users whose random draw lies in [start, stop)."""
        return replace(self, shards=self.shards.map(_drawn, start, stop, True, purpose, seed))

    def without_part(self, start: float, stop: float, purpose: str, seed: int) -> "Cohort":
        return replace(self, shards=self.shards.map(_drawn, start, stop, False, purpose, seed))

    def count_users(self) -> int:
        return self.shards.sum(_count_users)


def shard_count(n_ratings: int) -> int:
    """Fixed by the data alone, so that every machine adds the same sums in the same order."""
    return 4 * -(-max(n_ratings, 1) // (4 * RATINGS_PER_SHARD))


def _drawn(shard: Shard, start: float, stop: float, inside: bool, purpose: str, seed: int) -> Shard:
    draws = draw(shard.keys, purpose, seed)
    return shard.take(np.flatnonzero(((start <= draws) & (draws < stop)) == inside))


def _count_users(shard: Shard) -> int:
    return len(shard.keys)
