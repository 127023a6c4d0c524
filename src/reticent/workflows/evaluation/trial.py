"""Which users train an interview, which take it, and which of their ratings judge it."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Mask
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.draws import draw, draw_per_rating, user_keys
from reticent.data.ratings import Ratings
from reticent.errors import ReticentError, listing
from reticent.workflows.fitting import MIN_USERS, attributes_for
from reticent.workflows.settings import TrainSettings

SPLITS = ("random", "time")
HELD_OUT = 0.2
# The default sample of new users holds about this many ratings, within these sizes.
SAMPLED_RATINGS, SAMPLED_USERS = 500_000, (3_000, 30_000)
KNOWN_PER_NEW_USER = 2


@dataclass(frozen=True, eq=False)
class Trial:
    training: Dataset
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

    def protected(self, settings: TrainSettings) -> tuple[str, ...]:
        """The names in `protect`, as the data spells them."""
        wanted = {name.casefold() for name in settings.protect}
        return tuple(known.name for known in self.attributes if known.name.casefold() in wanted)

    def unprotected(self, settings: TrainSettings) -> TrainSettings:
        """The same interview, exposing the same attributes, with no leak budget."""
        names = tuple(attribute.name for attribute in self.attributes)
        return settings.model_copy(update={"protect": (), "attributes": names})


def users_needed(settings: TrainSettings) -> int:
    """For training to be possible once the new users are set aside."""
    return int(np.ceil(max(MIN_USERS, 2 * settings.min_group) / (1 - HELD_OUT)))


def set_up_trial(
    data: Dataset, settings: TrainSettings, *, split: str = "random", max_users: int | None = None
) -> Trial:
    _check(data, settings, split, max_users)
    attributes = attributes_for(data, settings)
    keys, notes = user_keys(data.users), []
    shuffled = np.argsort(draw(keys, "new users", settings.seed), kind="stable")
    count = int(HELD_OUT * len(keys))
    is_new = np.zeros(len(keys), bool)
    if split == "time":
        is_new, past = _newest(data.ratings, count)
        training = replace(data, ratings=past).take_users(np.flatnonzero(~is_new))
        later = data.ratings.per_user()[~is_new].sum() - len(training.ratings)
        notes.append(f"Training left out {later:,} ratings made after the first new user came.")
    else:
        is_new[shuffled[:count]] = True
        training = data.take_users(np.flatnonzero(~is_new))

    most = max_users or _sample_size(data)
    new = np.sort(shuffled[is_new[shuffled]][:most])
    known = np.sort(shuffled[~is_new[shuffled]][: KNOWN_PER_NEW_USER * most])
    if len(new) + len(known) < len(keys):
        notes.append(
            f"To save time, {len(new):,} of the {is_new.sum():,} new users were interviewed, and "
            f"attackers learned from {len(known):,} of the {len(training.users):,} training users."
        )
    chosen = np.concatenate([new, known])
    sample = data.take_users(chosen)
    hide = draw_per_rating(keys[chosen], sample.ratings, "hidden ratings", settings.seed) < HELD_OUT
    return Trial(
        training,
        replace(sample, ratings=sample.ratings.keep(~hide)),
        sample.ratings.keep(hide).take_users(np.arange(len(new))),
        tuple(attribute.take(chosen) for attribute in attributes),
        tuple(notes),
    )


def _check(data: Dataset, settings: TrainSettings, split: str, max_users: int | None) -> None:
    if not isinstance(data, Dataset):
        raise ReticentError("Give the Dataset that reticent.read(...) returns.")
    if split not in SPLITS:
        raise ReticentError(f"There is no split {split!r}. The splits are: {listing(SPLITS)}.")
    if max_users is not None and (not isinstance(max_users, int) or max_users < 1):
        raise ReticentError(f"max_users (--max-users) can't be {max_users!r}. Give 1 or more.")
    if len(data.users) < users_needed(settings):
        raise ReticentError(
            f"Testing on held-out users needs at least {users_needed(settings)} users, "
            f"and there are {len(data.users)}."
        )


def _sample_size(data: Dataset) -> int:
    """Users with few ratings are quick to interview, and it takes more of them to see a gain."""
    return int(np.clip(SAMPLED_RATINGS * len(data.users) / len(data.ratings), *SAMPLED_USERS))


def _newest(ratings: Ratings, count: int) -> tuple[Mask, Ratings]:
    """Up to `count` users who came last, and the ratings made before any of them came."""
    if ratings.times is None:
        raise ReticentError("--split time needs a time for each rating, and this data has none.")
    came = np.full(ratings.n_users, np.nan)
    np.fmin.at(came, ratings.users(), ratings.times)
    came[np.isnan(came)] = -np.inf
    is_new = came > np.sort(came)[-count - 1]
    if not is_new.any():
        raise ReticentError("No users came later than the rest. Use --split random.")
    return is_new, ratings.keep(~(ratings.times >= came[is_new].min()))
