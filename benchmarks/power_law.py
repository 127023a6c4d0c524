"""Made-up logs of any size, with the long tails of real ones, for measuring time and memory."""

import numpy as np

from reticent.arrays import Ints
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import FIVE_STARS, IMPLICIT
from reticent.data.vocabulary import Vocabulary

TASTES = 16
HEAVIEST_USER = 20_000


def power_law_data(
    ratings: int, users: int, items: int, implicit: bool = False, seed: int = 0
) -> Dataset:
    """About `ratings` ratings. The first user rates 20,000 items, and everyone rates the first.

    A shop has no such item. It would be a sure hit at the top of every list, and so hide any lift.
    """
    rng = np.random.default_rng(seed)
    taste = rng.integers(TASTES, size=users)
    user, item = np.divmod(_distinct_pairs(ratings, taste, items, implicit, rng), items)
    stars = rng.normal(3.3, 0.4, users)[user] + rng.normal(0, 0.4, items)[item]
    stars += 0.7 * (item % TASTES == taste[user]) + rng.normal(0, 0.7, len(user))
    values = np.ones(len(user)) if implicit else stars.round().clip(1, 5)
    times = 1.6e9 + rng.integers(10**8, size=users)[user] + rng.integers(10**7, size=len(user))
    male = rng.random(users) < np.linspace(0.15, 0.85, TASTES)[taste]
    names = Vocabulary(str(row + 1) for row in range(items))
    return Dataset(
        users=Vocabulary(str(row + 1) for row in range(users)),
        items=names,
        ratings=Ratings.from_triples(user, item, values, (users, items), times),
        scale=IMPLICIT if implicit else FIVE_STARS,
        titles=names.ids,
        attributes={"gender": Attribute("gender", male.astype(float), ("F", "M"))},
    )


def _distinct_pairs(
    wanted: int, taste: Ints, items: int, shop: bool, rng: np.random.Generator
) -> Ints:
    """Sorted values of user × items + item."""
    users = len(taste)
    activity = rng.lognormal(0, 1.1, users)
    wanted = min(wanted, users * items // 2)
    heaviest = np.arange(min(HEAVIEST_USER, items // 2))
    firsts = _picks(taste, items, rng) if shop else 0
    pairs = _distinct(np.concatenate([np.arange(users) * items + firsts, heaviest]))
    while (missing := wanted - len(pairs)) > wanted // 100:
        user = np.repeat(np.arange(users), rng.multinomial(missing, activity / activity.sum()))
        pairs = _distinct(np.concatenate([pairs, user * items + _picks(taste[user], items, rng)]))
    return pairs


def _picks(taste: Ints, items: int, rng: np.random.Generator) -> Ints:
    """An item's chance falls as 1 / (rank + 30), and half of the picks follow the user's taste."""
    item = (30 * (items / 30 + 1) ** rng.random(len(taste)) - 30).astype(np.int64)
    return np.where(rng.random(len(taste)) < 0.5, item - item % TASTES + taste, item) % items


def _distinct(values: Ints) -> Ints:
    """Sorting is several times quicker than the hashing in np.unique at this size."""
    values.sort()
    return np.compress(np.diff(values, prepend=-1) != 0, values)
