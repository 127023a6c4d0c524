"""Training users, cut into shards. Interview methods see data in no other form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.draws import draw, user_keys
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.schema import Schema
from reticent.data.shards import LocalShards, Shards
from reticent.data.variants import by_work
from reticent.errors import ReticentError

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
    strongest: float | None = None
    """The greatest strength in a log of events. None for ratings and for plain likes."""

    def take(self, users: Ints) -> "Shard":
        return replace(
            self,
            keys=self.keys[users],
            ratings=self.ratings.take_users(users),
            labels={name: values[users] for name, values in self.labels.items()},
            vectors=self.vectors[users],
        )

    def weights(self) -> Floats:
        """How much each rating counts, from 1 down, by its age and its strength."""
        return self.decay() if self.strongest is None else self.decay() * self.strengths()

    def user_weights(self) -> Floats:
        """The mean weight by age of each user's ratings."""
        if self.recency is None:
            return np.ones(len(self.keys))
        totals = np.bincount(self.ratings.users(), self.decay(), len(self.keys))
        return totals / np.maximum(self.ratings.per_user(), 1)

    def strengths(self) -> Floats:
        """How much of a like each event is, from 1 down. A rating is always whole."""
        if self.strongest is None:
            return np.ones(len(self.ratings), np.float32)
        return self.ratings.values / np.float32(self.strongest)

    def decay(self) -> Floats:
        """How much each rating counts by its age. A rating with no time counts in full."""
        if self.recency is None or self.ratings.times is None:
            return np.ones(len(self.ratings), np.float32)
        days = np.nan_to_num(self.recency.now - self.ratings.times) / SECONDS_PER_DAY
        return np.asarray(np.exp2(-days / self.recency.half_life), np.float32)


@dataclass(frozen=True, eq=False)
class TrainSet:
    """The users that a method learns from."""

    shards: Shards[Shard]
    schema: Schema
    askable: Mask
    """Per item: whether it may be a question."""
    item_vectors: Floats | None = None
    """The team's own description of each item, with a row of NaN where there is none."""

    @staticmethod
    def of(data: Dataset, attributes: Sequence[Attribute] = ()) -> "TrainSet":
        return ShardedDataset.of(data).train_set(attributes)

    @property
    def n_items(self) -> int:
        return self.schema.n_items

    @property
    def scale(self) -> Scale:
        return self.schema.scale

    @property
    def attributes(self) -> Mapping[str, tuple[str, ...]]:
        return self.schema.attributes

    def select(self, keys: Ints) -> "TrainSet":
        """The users with these keys."""
        return replace(self, shards=self.shards.map(_selected, np.sort(keys)))

    def rekeyed(self, secret: bytes) -> "TrainSet":
        """With keys, and so draws, that nobody can tell from the ids without the secret."""
        return replace(self, shards=self.shards.map(_rekeyed, secret))

    def over_works(self, works: Ints | None, n_items: int) -> "TrainSet":
        """With ratings over a whole catalogue, in which the variants of a work are merged."""
        shards = self.shards.map(_by_work, works, n_items)
        return replace(self, shards=shards, schema=replace(self.schema, n_items=n_items))

    def before(self, time: float) -> "TrainSet":
        """Without the ratings made at this time or later."""
        return replace(self, shards=self.shards.map(_before, time))

    def decayed(self, half_life: float) -> "TrainSet":
        """With each rating weighted by its age, which counts from the newest one."""
        now = float(np.fmax.reduce(self.shards.gather(_latest)))
        if np.isnan(now):
            raise ReticentError("--half-life needs a time for each rating, and this data has none.")
        return replace(self, shards=self.shards.map(_decayed, Recency(half_life, now)))

    def part(self, start: float, stop: float, purpose: str, seed: int) -> "TrainSet":
        """The users whose random draw lies in [start, stop)."""
        return replace(self, shards=self.shards.map(_drawn, start, stop, True, purpose, seed))

    def without_part(self, start: float, stop: float, purpose: str, seed: int) -> "TrainSet":
        return replace(self, shards=self.shards.map(_drawn, start, stop, False, purpose, seed))

    def keys(self) -> Ints:
        return np.concatenate(self.shards.gather(_keys))

    def count_users(self) -> int:
        return self.shards.sum(_count_users)


@dataclass(frozen=True, eq=False)
class ShardedDataset:
    """A data set whose ratings lie in shards, on this machine or on a cluster."""

    data: Dataset
    """Ids, attributes and item details. On a cluster, it has no ratings."""
    shards: Shards[tuple[Ints, Ratings]]
    """Each shard's user keys and ratings."""
    rows: Sequence[Ints]
    """Each shard's users, as rows of `data`."""

    @classmethod
    def of(cls, data: Dataset) -> "ShardedDataset":
        if not isinstance(data, Dataset):
            raise ReticentError("Give the Dataset that reticent.read(...) returns.")
        keys = user_keys(data.users)
        count = shard_count(len(data.ratings))
        order = np.argsort(keys, kind="stable")
        homes = keys[order] % np.uint64(count)
        rows = [order[homes == home] for home in range(count)]
        shards = LocalShards(rows).map(lambda users: (keys[users], data.ratings.take_users(users)))
        return cls(data, shards, rows)

    def per_user(self, function: Callable[..., Array], *arguments: object) -> Array:
        """`function(ratings, *arguments)` gives a value per user. Returns them in row order."""
        values = np.concatenate(self.shards.gather(_on_ratings, function, arguments))
        return values[np.argsort(np.concatenate(self.rows))]

    def per_item(self) -> Ints:
        counts: Ints = self.shards.sum(_on_ratings, Ratings.per_item, ())
        return counts

    def train_set(self, attributes: Sequence[Attribute], vectors: Floats | None = None) -> TrainSet:
        """Send each shard its users' labels and vectors."""
        data = self.data
        vectors = np.empty((len(data.users), 0), np.float32) if vectors is None else vectors
        details = [
            ({attribute.name: attribute.values[users] for attribute in attributes}, vectors[users])
            for users in self.rows
        ]
        classes = {attribute.name: attribute.classes for attribute in attributes}
        return TrainSet(
            self.shards.paired(details).map(_assembled, self._strongest()),
            Schema(len(data.items), data.scale, classes, sp.csr_array((len(data.items), 0))),
            np.ones(len(data.items), bool),
        )

    def _strongest(self) -> float | None:
        """Strengths are relative, so that a log of views alone is a log of likes."""
        if not self.data.scale.implicit:
            return None
        ends = np.concatenate(self.shards.gather(_on_ratings, _ends, ()))
        return float(ends.max()) if len(ends) and ends.min() < 1 else None


def shard_count(n_ratings: int) -> int:
    """Fixed by the data alone, so that every machine adds the same sums in the same order."""
    return 4 * -(-max(n_ratings, 1) // (4 * RATINGS_PER_SHARD))


def _drawn(shard: Shard, start: float, stop: float, inside: bool, purpose: str, seed: int) -> Shard:
    draws = draw(shard.keys, purpose, seed)
    return shard.take(np.flatnonzero(((start <= draws) & (draws < stop)) == inside))


def _keys(shard: Shard) -> Ints:
    return shard.keys


def _count_users(shard: Shard) -> int:
    return len(shard.keys)


def _selected(shard: Shard, keys: Ints) -> Shard:
    """`keys` are in order. `np.isin` would hash them all again for each shard."""
    found = keys.searchsorted(shard.keys, "right") > keys.searchsorted(shard.keys)
    return shard.take(np.flatnonzero(found))


def _rekeyed(shard: Shard, secret: bytes) -> Shard:
    keys = user_keys(map(str, shard.keys.tolist()), secret)
    return replace(shard, keys=keys).take(np.argsort(keys))


def _by_work(shard: Shard, works: Ints | None, n_items: int) -> Shard:
    return replace(shard, ratings=by_work(shard.ratings, works, n_items))


def _before(shard: Shard, time: float) -> Shard:
    return replace(shard, ratings=shard.ratings.before(time))


def _latest(shard: Shard) -> float:
    times = shard.ratings.times
    return np.nan if times is None else float(np.fmax.reduce(times, initial=np.nan))


def _decayed(shard: Shard, recency: Recency) -> Shard:
    return replace(shard, recency=recency)


def _on_ratings(
    piece: tuple[Ints, Ratings], function: Callable[..., Array], arguments: Sequence[object]
) -> Array:
    return function(piece[1], *arguments)


def _ends(ratings: Ratings) -> Floats:
    values = ratings.values
    return np.array([values.min(), values.max()] if len(values) else [])


def _assembled(
    pair: tuple[tuple[Ints, Ratings], tuple[Mapping[str, Floats], Floats]], strongest: float | None
) -> Shard:
    return Shard(*pair[0], *pair[1], strongest=strongest)
