"""Take people off the bridges whose crowd is too small to hide them."""

import numpy as np

from reticent.arrays import Mask
from reticent.graph.crossings import Crossings


def exposing_ratings(crossings: Crossings) -> tuple[Mask, int]:
    """Per exposed straddler, their ratings in the domain where they rated less; and how many
    people that is."""
    ratings, domains = crossings.data.ratings, crossings.domains
    exposing, exposed = np.zeros(len(ratings), bool), set()
    for pair in crossings.crossed_pairs():
        crowd = crossings.crowd(*pair).tolist()
        if len(crowd) >= crossings.min_crowd:
            continue
        exposed.update(crowd)
        for user in crowd:
            theirs = domains.of_item[ratings.items[ratings.span(user)]]
            sides = [theirs == domain for domain in reversed(pair)]
            exposing[ratings.span(user)] |= min(sides, key=np.count_nonzero)
    return exposing, len(exposed)
