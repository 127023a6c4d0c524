"""Made-up ratings with planted tastes, attributes and straddlers, for the demo and the tests."""

from itertools import product

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset, Provenance
from reticent.data.ratings import Ratings
from reticent.data.scale import FIVE_STARS
from reticent.data.vocabulary import Vocabulary

# A title is one word from each list.
GENRES = {
    "space": ("Orbital Silent Frozen Distant Binary Hollow Crimson Last",
              "Comet Nebula Airlock Starliner Moonbase Quasar"),
    "romance": ("Summer Paris Midnight Stolen Autumn Seaside Secret Unsent",
                "Waltz Letters Wedding Serenade Promise Bouquet"),
    "crime": ("Crooked Harbour Velvet Double Backstreet Cold Missing Perfect",
              "Alibi Heist Witness Verdict Ransom Stakeout"),
    "comedy": ("Accidental Hopeless Royal Runaway Wobbly Reluctant Noisy Spare",
               "Plumber Llama Uncle Picnic Dentist Roommate"),
    "western": ("Dusty Lonesome Copper Outlaw Sunburnt Rattling Broken Prairie",
                "Canyon Saddle Sheriff Stagecoach Mesa Corral"),
    "horror": ("Whispering Rotten Pale Buried Crawling Nameless Drowned Hungry",
               "Cellar Scarecrow Attic Seance Crypt Marsh"),
    "gardening": ("Growing Pruning Potting Rescuing Choosing Watering Grafting Sowing",
                  "Roses Tomatoes Ferns Orchids Apples Herbs"),
    "cooking": ("Simple Rustic Weeknight Spicy Festive Thrifty Smoky Coastal",
                "Soups Breads Curries Pies Noodles Salads"),
}  # fmt: skip
IS_BOOK = np.array([False, False, False, False, False, False, True, True])
FEMALE_EFFECT = np.array([-0.5, 0.8, -0.1, 0.2, -0.5, -0.2, 0.3, -0.3])
AGE_EFFECT = np.array([-0.3, 0.0, 0.3, -0.2, 0.7, -0.7, 0.4, -0.4])
READERS_SHARE = 0.12
BOOKS_PER_STRADDLER = 8
FIRST_DAY = 1_704_067_200
YEAR = 365 * 86_400


def demo_data(users: int = 2000, seed: int = 0, straddlers: int = 3) -> Dataset:
    """Film fans and book readers who share nothing, but for the first few users, who rate both."""
    rng = np.random.default_rng(seed)
    titles, genres = _catalogue()
    female = rng.random(users) < 0.45
    age = np.clip(np.round(rng.gamma(9.0, 4.2, users)), 18, 80)
    effect = np.outer(female - 0.45, 2 * FEMALE_EFFECT) + np.outer((age - 38) / 13, AGE_EFFECT)
    taste = (effect + rng.normal(size=effect.shape))[:, genres]

    popularity = -0.9 * np.log(rng.permutation(len(titles)) + 12.0)
    seen = _pick_items(taste + popularity, IS_BOOK[genres], straddlers, rng)
    item_bias = rng.normal(0, 0.35, len(titles)) + 0.2 * (popularity - popularity.mean())
    user_bias = rng.normal(0, 0.4, (users, 1))
    stars = 2.9 + 0.55 * taste + item_bias + user_bias + rng.normal(0, 0.6, seen.shape)

    user, item = np.nonzero(seen)
    joined = FIRST_DAY + rng.integers(2 * YEAR, size=users)
    times = joined[user] + rng.integers(YEAR // 4, size=len(user))
    return Dataset(
        users=Vocabulary(str(row + 1) for row in range(users)),
        items=Vocabulary(str(row + 1) for row in range(len(titles))),
        ratings=Ratings.from_triples(user, item, stars[seen].round().clip(1, 5), seen.shape, times),
        scale=FIVE_STARS,
        titles=titles,
        attributes={
            "gender": Attribute("gender", np.where(female, 0.0, 1.0), ("F", "M")),
            "age": Attribute("age", age),
        },
        item_columns={
            "genre": [list(GENRES)[genre] for genre in genres],
            "domain": ["books" if IS_BOOK[genre] else "films" for genre in genres],
        },
        sources=(Provenance("ratings", "generated data"),),
        notes=("This data is generated. Its people and titles are made up.",),
    )


def _catalogue() -> tuple[list[str], list[int]]:
    titles = []
    genres = []
    for genre, (firsts, seconds) in enumerate(GENRES.values()):
        for first, second in product(firsts.split(), seconds.split()):
            titles.append(f"{first} {second}" if IS_BOOK[genre] else f"The {first} {second}")
            genres.append(genre)
    return titles, genres


def _pick_items(logits: Floats, is_book: Mask, straddlers: int, rng: np.random.Generator) -> Mask:
    users = len(logits)
    reader = (rng.random(users) < READERS_SHARE) & (np.arange(users) >= straddlers)
    activity = np.clip(rng.lognormal(3.6, 0.5, users), 12, 150)
    films = np.where(reader, 0, activity)
    books = np.where(reader, np.clip(activity / 2, 12, 48), 0)
    books[:straddlers] = BOOKS_PER_STRADDLER

    # The top k after Gumbel noise is a sample without replacement, in proportion to exp(logits).
    noisy = logits + rng.gumbel(size=logits.shape)
    seen = np.zeros(logits.shape, bool)
    for shelf, count in ((~is_book, films), (is_book, books)):
        seen[:, shelf] = np.argsort(np.argsort(-noisy[:, shelf])) < count[:, None]
    return seen
