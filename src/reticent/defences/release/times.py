"""The exact second of a rating is as good as a name, so a release has coarse times or none."""

from dataclasses import replace

import numpy as np

from reticent.data.ratings import Ratings

UNITS = {"year": "Y", "month": "M", "day": "D"}


def with_coarse_times(ratings: Ratings, times: str) -> Ratings:
    """Each time becomes the start of its year, month or day in UTC, unless `times` is "drop"."""
    if times == "drop" or ratings.times is None:
        return replace(ratings, times=None)
    starts = ratings.times.astype("datetime64[s]").astype(f"datetime64[{UNITS[times]}]")
    return replace(ratings, times=(starts - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
