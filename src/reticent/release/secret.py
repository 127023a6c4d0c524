"""The randomness that protects people: new ids, and the order of rows."""

import secrets
from hashlib import blake2b
from numbers import Integral

import numpy as np

from reticent.errors import ReticentError

ID_BYTES = 8


class Secret:
    """Each use is a keyed hash of the secret, so the published ids tell nothing of the order."""

    def __init__(self, seed: int | None) -> None:
        if not isinstance(seed, Integral | None):
            raise ReticentError("seed (--seed) must be a whole number.")
        self._key = secrets.token_bytes(32) if seed is None else blake2b(b"%d" % seed).digest()

    def generator(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(self._hash(purpose, 32)))

    def ids(self, count: int) -> list[str]:
        """The letter keeps spreadsheets from reading an id as a number."""
        return [f"r{self._hash(f'id {row}', ID_BYTES).hex()}" for row in range(count)]

    def _hash(self, text: str, size: int) -> bytes:
        return blake2b(text.encode(), key=self._key, digest_size=size).digest()
