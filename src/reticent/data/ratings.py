"""Who rated what, by row number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Floats, Ints, Mask, Sparse


@dataclass(frozen=True, eq=False)
class Ratings:
    """Compressed rows, one per user, with each user's items in order and none twice.

    This is not a SciPy matrix because 0 is a real rating on some scales, and SciPy drops zeros.
    """

    indptr: Ints  # int64
    items: Ints  # int32
    values: Floats  # float32
    n_items: int
    times: Floats | None = None
    """float64 seconds since 1970, NaN where a rating has no time."""

    @classmethod
    def from_triples(
        cls,
        users: Ints,
        items: Ints,
        values: Array,
        shape: tuple[int, int],
        times: Array | None = None,
    ) -> "Ratings":
        """Sort distinct (user, item) pairs into rows."""
        order = np.argsort(users.astype(np.int64) * shape[1] + items, kind="stable")
        return cls(
            _pointers(np.bincount(users, minlength=shape[0])),
            items[order].astype(np.int32, copy=False),
            values[order].astype(np.float32, copy=False),
            shape[1],
            None if times is None else times[order].astype(np.float64, copy=False),
        )

    @classmethod
    def stacked(cls, parts: Sequence["Ratings"]) -> "Ratings":
        """The users of all the parts, in turn."""
        times = [part.times for part in parts if part.times is not None]
        return cls(
            _pointers(np.concatenate([part.per_user() for part in parts])),
            np.concatenate([part.items for part in parts]),
            np.concatenate([part.values for part in parts]),
            parts[0].n_items,
            np.concatenate(times) if times else None,
        )

    def __len__(self) -> int:
        return len(self.items)

    @property
    def n_users(self) -> int:
        return len(self.indptr) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_users, self.n_items

    def span(self, user: int) -> slice:
        """Where one user's ratings lie in `items`, `values` and `times`."""
        return slice(self.indptr[user], self.indptr[user + 1])

    def users(self) -> Ints:
        """The user of each rating."""
        return np.repeat(np.arange(self.n_users, dtype=np.int32), self.per_user())

    def per_user(self) -> Ints:
        return np.diff(self.indptr)

    def per_item(self) -> Ints:
        return np.bincount(self.items, minlength=self.n_items)

    def matrix(self, entries: Array | None = None) -> Sparse:
        """Users × items, holding one given entry per rating, or else 1.

        It shares no memory with these ratings, since `eliminate_zeros` and others work in place.
        """
        entries = np.ones(len(self), np.float32) if entries is None else np.array(entries)
        # Equal index types keep SciPy from widening the copy of `items`.
        indptr = self.indptr.astype(np.int32 if len(self) < 2**31 else np.int64)
        return sp.csr_array((entries, self.items.copy(), indptr), shape=self.shape)

    def take_users(self, users: Ints) -> "Ratings":
        """The rows of these users, in the order given."""
        counts = self.indptr[users + 1] - self.indptr[users]
        indptr = _pointers(counts)
        positions = np.repeat(self.indptr[users] - indptr[:-1], counts) + np.arange(indptr[-1])
        return self._select(indptr, positions)

    def keep(self, kept: Mask) -> "Ratings":
        """Only the marked ratings. Every user and item keeps its number."""
        return self._select(_pointers(kept)[self.indptr], kept)

    def renumbered(self, rows: Ints, n_items: int) -> "Ratings":
        """Over another list of items, in which `rows` has each item's row or -1. Times are lost."""
        kept = self.keep(rows[self.items] >= 0)
        shape = self.n_users, n_items
        return Ratings.from_triples(kept.users(), rows[kept.items], kept.values, shape)

    def before(self, time: float) -> "Ratings":
        """Without the ratings made at this time or later. Those with no time stay."""
        return self if self.times is None else self.keep(~(self.times >= time))

    def _select(self, indptr: Ints, positions: Ints | Mask) -> "Ratings":
        return replace(
            self,
            indptr=indptr,
            items=self.items[positions],
            values=self.values[positions],
            times=None if self.times is None else self.times[positions],
        )


def _pointers(counts: Array) -> Ints:
    pointers = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=pointers[1:])
    return pointers
