"""A shop with planted tastes."""

import numpy as np

import reticent
from reticent.data.dataset import Unrated
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT
from reticent.data.vocabulary import Vocabulary

SHELVES = ("baking", "sailing", "poetry", "chess")
SIZE = 20
IDS = [f"{shelf}{number}" for shelf in SHELVES for number in range(SIZE)]


def bookshop(taste=0.35, users=900):
    """Each customer buys from one shelf most. Earlier numbers sell better."""
    rng = np.random.default_rng(0)
    shelves, numbers = np.divmod(np.arange(len(IDS)), SIZE)
    own = rng.integers(len(SHELVES), size=(users, 1)) == shelves
    bought = rng.random(own.shape) < (0.06 + taste * own) * 8 / (numbers + 4)
    ratings = Ratings.from_triples(*np.nonzero(bought), np.ones(bought.sum()), bought.shape)
    authors = ["Okafor" if item == "chess3" else f"Writer{item}" for item in IDS]
    return reticent.Dataset(
        Vocabulary(map(str, range(users))),
        Vocabulary(IDS),
        ratings,
        IMPLICIT,
        [item.upper() + "!" for item in IDS],
        item_columns={"category": [SHELVES[at] for at in shelves], "author": authors},
        unrated=Unrated(
            Vocabulary(["new", "other"]),
            ["Endgames", "Openings"],
            {"category": ["chess", "chess"], "author": ["Okafor", "Lund"]},
        ),
        strengths={"peek": 0.2},
    )
