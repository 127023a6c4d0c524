"""The best few of many scores."""

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.compiled import kernel

# Insertion takes time in the square of the count.
MOST_INSERTED = 200
# Most blocks of this many scores hold no contender, which vector instructions tell at once.
BLOCK = 64


def top(scores: Floats, eligible: Mask, count: int) -> Ints:
    """The eligible positions with the highest scores, best first. Ties go to the lower position."""
    if 0 < count <= MOST_INSERTED:
        return _inserted(scores, eligible, int(count))
    if 0 < count < eligible.sum():  # sort the contenders alone, not the whole catalogue
        eligible = eligible & (scores >= np.partition(scores[eligible], -count)[-count])
    return top_plainly(scores, eligible, count)


def top_plainly(scores: Floats, eligible: Mask, count: int) -> Ints:
    positions = np.flatnonzero(eligible)
    return positions[np.argsort(-scores[positions], kind="stable")[:count]]


@kernel
def _inserted(scores: Floats, eligible: Mask, count: int) -> Ints:
    best = np.empty(count + 1, np.int64)
    held = 0
    bar = -np.inf
    for start in range(0, len(scores), BLOCK):
        block = scores[start : start + BLOCK]
        if held == count and not _count_over(block, bar):
            continue
        for position in range(start, start + len(block)):
            score = scores[position]
            if (score > bar or held < count) and eligible[position]:
                place = held
                while place > 0 and score > scores[best[place - 1]]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = position
                held = min(held + 1, count)
                bar = scores[best[held - 1]]
    return best[:held]


@kernel
def _count_over(scores: Floats, bar: float) -> int:
    count = 0
    for at in range(len(scores)):
        count += scores[at] > bar
    return count
