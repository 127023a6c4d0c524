"""The best few of many scores."""

import numpy as np

from reticent.arrays import Floats, Ints


def top(scores: Floats, count: int) -> Ints:
    """The positions of the highest scores, best first, with ties going to the lower position."""
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    if count == 0:
        return np.empty(0, np.int64)
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
