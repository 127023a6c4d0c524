"""A small world in which it is known what each item tells."""

from dataclasses import replace

import numpy as np

from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import FIVE_STARS, IMPLICIT
from reticent.data.train_set import ShardedDataset
from reticent.data.vocabulary import Vocabulary
from reticent.interview.interviewer import implementation_of
from reticent.interview.settings import Settings
from reticent.ranking.evidence import Answer, Evidence, Kind

LIKE, DISLIKE, UNKNOWN, SKIP = map(Answer, (Kind.LIKE, Kind.DISLIKE, Kind.UNKNOWN, Kind.SKIP))
TREES = ("treemulti", "fmf", "treemean", "treesingle")
LISTS = ("mean", "variance", "weight", "popular")

ITEMS = 50
# Fans like the first item and the FOR_FANS, and the others dislike them and like the FOR_OTHERS.
# The next three items are mostly rated by women, by the old, and in the north.
TASTE_ITEM, GENDER_ITEM, AGE_ITEM, REGION_ITEM, BEST_ITEM, POPULAR_ITEM = range(6)
FOR_FANS, FOR_OTHERS, RARE = np.arange(6, 26), np.arange(26, 46), np.arange(46, 50)


def world(users=1500, seed=0):
    """A data set, and which of its users are fans."""
    rng = np.random.default_rng(seed)
    fan, female = rng.random((2, users)) < 0.5
    age, region = rng.normal(40, 10, users), rng.integers(3, size=users)
    chances = np.full((users, ITEMS), 0.3)
    chances[:, [TASTE_ITEM, POPULAR_ITEM]] = 0.9, 0.98
    chances[:, GENDER_ITEM] = np.where(female, 0.85, 0.15)
    chances[:, AGE_ITEM] = np.where(age > 40, 0.8, 0.1)
    chances[:, REGION_ITEM] = np.where(region == 0, 0.8, 0.1)
    seen = rng.random(chances.shape) < chances
    seen[:, RARE] = False
    seen[np.arange(12), np.repeat(RARE, 3)] = True

    stars = rng.normal(3.3, 0.6, seen.shape)
    stars[:, FOR_FANS] += np.where(fan, 0.9, -0.9)[:, None]
    stars[:, FOR_OTHERS] -= np.where(fan, 0.9, -0.9)[:, None]
    stars[:, TASTE_ITEM], stars[:, BEST_ITEM] = np.where(fan, 5, 1), 5
    user, item = np.nonzero(seen)
    missing = np.where(rng.random(users) < 0.3, np.nan, 0)
    attributes = [
        Attribute("gender", missing + ~female, ("F", "M")),
        Attribute("age", missing[::-1] + age),
        Attribute("region", region.astype(float), ("north", "south", "west")),
    ]
    names = [str(row) for row in range(ITEMS)]
    data = Dataset(
        Vocabulary(f"{seed}/{row}" for row in range(users)),
        Vocabulary(names),
        Ratings.from_triples(user, item, stars[seen].round().clip(1, 5), seen.shape),
        FIVE_STARS,
        names,
        {attribute.name: attribute for attribute in attributes},
    )
    return data, fan


def only_likes(data):
    ratings = data.ratings.keep(data.scale.liked(data.ratings.values))
    return replace(
        data, ratings=replace(ratings, values=np.ones_like(ratings.values)), scale=IMPLICIT
    )


def train_set_of(data, attributes=None, half_life=None):
    names = data.attributes if attributes is None else attributes
    train_set = ShardedDataset.of(data).train_set(data.attributes_named(names))
    return train_set if half_life is None else train_set.decayed(half_life)


def settings_for(method, **changes):
    return Settings(**{"method": method, "questions": 3, "per_screen": 1, **changes})


def fit(train_set, method, askable=None, penalty=None, **changes):
    module, settings = implementation_of(method), settings_for(method, **changes)
    train_set = train_set if askable is None else replace(train_set, askable=askable)
    if penalty is None:
        return module.fit(train_set, settings, module.Config())
    return module.PenalizedTrainer(train_set, settings, module.Config()).fit(penalty)


def interview(model, data, user):
    """The answers that a user of the data set would give."""
    span = data.ratings.span(user)
    liked = data.scale.liked(data.ratings.values[span])
    known = dict(zip(data.ratings.items[span].tolist(), liked, strict=True))
    answers = {}
    while screen := model.screen(Evidence(answers), None):
        for item in screen:
            answers[item] = UNKNOWN if item not in known else LIKE if known[item] else DISLIKE
    return Evidence(answers)
