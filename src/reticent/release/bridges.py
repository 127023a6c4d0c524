"""Take people off the bridges whose crowd is too small to hide them."""

import numpy as np

from reticent.arrays import Mask
from reticent.straddlers.crossings import Crossings


def exposing_ratings(crossings: Crossings) -> tuple[Mask, int]:
    """Per exposed straddler, their ratings in the domain where they rated less; and how many
    people that is."""
    ratings = crossings.data.ratings
    exposing, exposed = np.zeros(len(ratings), bool), set()
    for pair in crossings.small_pairs:
        for user in crossings.crowd(*pair).tolist():
            exposed.add(user)
            exposing[ratings.span(user)] |= crossings.exposing(user, pair)
    return exposing, len(exposed)
