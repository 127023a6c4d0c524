"""Users with far more ratings than anyone else: crawlers, test accounts and shared logins."""

import logging

import numpy as np

from reticent.arrays import Ints, Mask

# In MovieLens the longest history is at most 2.6 times the 99th percentile.
OUTLIER_FACTOR = 3
# In a shop most histories are so short that a keen customer would be an outlier.
PLAUSIBLE_LENGTH = 2000


def find_bots(lengths: Ints, n_items: int) -> Mask:
    """From each user's number of ratings. One such user can outweigh all others on rare items."""
    longest = np.sort(lengths)[-max(len(lengths) // 100, 5) :]
    limit = max(OUTLIER_FACTOR * longest.min(initial=n_items), min(PLAUSIBLE_LENGTH, n_items // 2))
    bots = np.asarray(lengths > limit)
    if count := np.count_nonzero(bots):
        logging.getLogger("reticent").warning(
            "Training leaves out %s with more than %s ratings, which is far more than the others "
            "have and looks like a bot.",
            "1 user" if count == 1 else f"{count:,} users",
            f"{limit:,}",
        )
    return bots
