"""Which users train an interview, which take it, and which of their ratings score it."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.draws import draw, draw_per_rating, user_keys
from reticent.data.ratings import Ratings
from reticent.data.train_set import Shard, TrainSet
from reticent.data.variants import by_work
from reticent.errors import ReticentError, listing
from reticent.interview.fitting import TrainingInputs
from reticent.interview.settings import Settings

SPLITS = ("random", "time")
HELD_OUT = 0.2
# The default sample of new users holds about this many ratings, within these sizes.
SAMPLED_RATINGS = 500_000
SAMPLED_USERS = (3_000, 30_000)
KNOWN_PER_NEW_USER = 2


@dataclass(frozen=True, eq=False)
class Split:
    training: TrainingInputs
    training_users: Ints
    cutoff: float
    """Training sees no rating from this time on."""
    respondents: Dataset
    """The new users, then training users for attackers to learn from, with their answer sets."""
    hidden: Ratings
    """The new users' other ratings, which no interview sees."""
    attributes: tuple[Attribute, ...]
    """Of the respondents."""
    notes: tuple[str, ...]

    @property
    def n_new(self) -> int:
        return self.hidden.n_users

    @property
    def is_new(self) -> Mask:
        return np.arange(len(self.respondents.users)) < self.n_new

    def wanted(self) -> Ratings:
        """The hidden likes that could be recommended."""
        wanted = self.respondents.scale.liked(self.hidden.values)
        if (available := self.training.catalogue.stock.works) is not None:
            wanted &= available[self.hidden.items]
        return self.hidden.keep(wanted)

    def sample(self, new: int, known: int) -> "Split":
        """With at most so many new and training respondents. Both are in random order."""
        rows = np.arange(len(self.respondents.users))
        kept = np.r_[rows[: self.n_new][:new], rows[self.n_new :][:known]]
        if len(kept) == len(rows):
            return self
        return replace(
            self,
            respondents=self.respondents.take_users(kept),
            hidden=self.hidden.take_users(rows[: self.n_new][:new]),
            attributes=tuple(attribute.take(kept) for attribute in self.attributes),
        )

    def training_dataset(self) -> Dataset:
        """The training users, for a method that takes a `Dataset`."""
        data = self.training.source.data.take_users(self.training_users)
        ratings = by_work(data.ratings, self.training.catalogue.works, len(data.items))
        return replace(data, ratings=ratings.before(self.cutoff))


def users_needed(settings: Settings) -> int:
    """For training to be possible once the new users are set aside."""
    return int(np.ceil(settings.min_users / (1 - HELD_OUT)))


def split_users(
    whole: TrainingInputs, settings: Settings, by: str = "random", max_users: int | None = None
) -> Split:
    """Only the respondents' ratings leave their shards, and their number is bounded."""
    _check(whole.data, settings, by, max_users)
    keys = user_keys(whole.data.users)
    notes = []
    lengths = whole.source.per_user(Ratings.per_user)
    shuffled = np.argsort(draw(keys, "new users", settings.seed), kind="stable")
    shuffled = shuffled[~whole.bots[shuffled]]
    count = int(HELD_OUT * len(shuffled))
    cutoff = np.inf
    if by == "time":
        is_new, cutoff = _newest(whole.source.per_user(_first_times), count)
        train_set = whole.train_set.select(keys[~is_new]).before(cutoff)
        later = lengths[~is_new & ~whole.bots].sum() - train_set.shards.sum(_count_ratings)
        notes.append(f"Training left out {later:,} ratings made after the first new user came.")
    else:
        is_new = np.isin(np.arange(len(keys)), shuffled[:count])
        train_set = whole.train_set.select(keys[~is_new])

    # Users with few ratings are quick to interview, and it takes more of them to see a gain.
    most = max_users or int(np.clip(SAMPLED_RATINGS / lengths[shuffled].mean(), *SAMPLED_USERS))
    new = shuffled[is_new[shuffled]][:most]
    known = shuffled[~is_new[shuffled]][: KNOWN_PER_NEW_USER * most]
    if len(new) + len(known) < len(shuffled):
        notes.append(
            f"To save time, {len(new):,} of the {is_new.sum():,} new users were interviewed, and "
            f"attackers learned from {len(known):,} of the {(~is_new).sum():,} training users."
        )
    chosen = np.concatenate([new, known])
    ratings = _gathered(whole.train_set, keys[chosen])
    hide = draw_per_rating(keys[chosen], ratings, "hidden ratings", settings.seed) < HELD_OUT
    return Split(
        replace(whole, train_set=train_set),
        np.flatnonzero(~is_new & ~whole.bots),
        cutoff,
        replace(whole.data.take_users(chosen), ratings=ratings.keep(~hide)),
        ratings.keep(hide).take_users(np.arange(len(new))),
        tuple(attribute.take(chosen) for attribute in whole.attributes),
        tuple(notes),
    )


def _check(data: Dataset, settings: Settings, by: str, max_users: int | None) -> None:
    if by not in SPLITS:
        raise ReticentError(f"There is no split {by!r}. The splits are: {listing(SPLITS)}.")
    if max_users is not None and (not isinstance(max_users, int) or max_users < 1):
        raise ReticentError(f"max_users (--max-users) can't be {max_users!r}. Give 1 or more.")
    if len(data.users) < users_needed(settings):
        raise ReticentError(
            f"Testing on held-out users needs at least {users_needed(settings)} users, "
            f"and there are {len(data.users)}."
        )


def _gathered(train_set: TrainSet, keys: Ints) -> Ratings:
    """The ratings of the users with these keys, in their order."""
    found, parts = zip(*train_set.select(keys).shards.gather(_keys_and_ratings), strict=True)
    order = np.argsort(np.concatenate(found))
    return Ratings.stacked(parts).take_users(order[np.sort(keys).searchsorted(keys)])


def _newest(came: Floats, count: int) -> tuple[Mask, float]:
    """Up to `count` users who came last, and when the first of them came."""
    if np.isinf(came).all():
        raise ReticentError("--split time needs a time for each rating, and this data has none.")
    is_new = came > np.sort(came)[-count - 1]
    if not is_new.any():
        raise ReticentError("No users came later than the rest. Use --split random.")
    return is_new, float(came[is_new].min())


def _first_times(ratings: Ratings) -> Floats:
    came = np.full(ratings.n_users, np.nan)
    if ratings.times is not None:
        np.fmin.at(came, ratings.users(), ratings.times)
    return np.where(np.isnan(came), -np.inf, came)


def _keys_and_ratings(shard: Shard) -> tuple[Ints, Ratings]:
    return shard.keys, shard.ratings


def _count_ratings(shard: Shard) -> int:
    return len(shard.ratings)
