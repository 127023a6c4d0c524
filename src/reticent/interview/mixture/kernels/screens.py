"""Fill each user's screen greedily, with the open candidates whose gain most exceeds their penalty.

`by_seeing` is users × axes × candidates and `by_rating` users × candidates, from `answer_effects`.
What a chosen item will tell need not be asked twice, so its correlates lose gain. Gains are
rounded to one part in `resolution`, so that rounding errors can't break a tie between equal items.
"""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel


class CandidateTerms(NamedTuple):
    """Per candidate."""

    boosts: Floats
    penalties: Floats
    correlations: Floats


@kernel
def fill_screens(
    by_seeing: Floats,
    by_rating: Floats,
    multipliers: Floats,
    terms: CandidateTerms,
    count: int,
    resolution: float,
) -> Ints:
    """Users × `count` candidates, with -1 where none is left. A multiplier of 0 closes one."""
    chosen = np.full((len(multipliers), count), -1)
    for user in range(len(multipliers)):
        remaining = by_seeing[user].copy()
        shut = multipliers[user] == 0
        discounts = terms.boosts * multipliers[user]
        for place in range(count):
            gain = by_rating[user].copy()
            for axis in range(len(remaining)):
                for c in range(len(gain)):
                    gain[c] += remaining[axis, c] ** 2
            best_gain = 1e-300
            best_score = -np.inf
            best = -1
            for c in range(len(gain)):
                gain[c] *= 0 if shut[c] else discounts[c]
                best_gain = max(best_gain, gain[c])
            for c in range(len(gain)):
                score = np.floor(resolution * (gain[c] / best_gain - terms.penalties[c]) + 0.5)
                if score > best_score and not shut[c]:
                    best_score = score
                    best = c
            chosen[user, place] = best
            if best < 0 or place + 1 == count:
                break
            shut[best] = True
            alike = terms.correlations[best]
            for axis in range(len(remaining)):
                explained = remaining[axis, best]
                for c in range(len(gain)):
                    remaining[axis, c] -= explained * alike[c]
            for c in range(len(gain)):
                discounts[c] *= (1 - max(alike[c], 0) ** 2) ** 2
    return chosen
