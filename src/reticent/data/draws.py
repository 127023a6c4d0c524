"""Random draws that depend on who a user is, not on where their row happens to lie."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.ratings import Ratings


def user_keys(ids: Iterable[str], secret: bytes = b"") -> Ints:
    """A stable 64-bit hash of each id."""
    digests = b"".join(blake2b(name.encode(), digest_size=8, key=secret).digest() for name in ids)
    return np.frombuffer(digests, dtype="<u8")


def draw(keys: Ints, purpose: str, seed: int) -> Floats:
    """One uniform number in [0, 1) per key. Other purposes and seeds draw independently."""
    mixed = _scramble(keys ^ user_keys([f"{purpose}/{seed}"])[0])
    return (mixed >> np.uint64(11)) * 2.0**-53


def draw_per_rating(keys: Ints, ratings: Ratings, purpose: str, seed: int) -> Floats:
    pairs = np.repeat(_scramble(keys), ratings.per_user()) + ratings.items.astype(np.uint64)
    return draw(_scramble(pairs), purpose, seed)


def _scramble(keys: Ints) -> Ints:
    """The finaliser of SplitMix64."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))
