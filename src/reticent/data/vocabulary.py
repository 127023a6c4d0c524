"""Ids become row numbers once, at the edge."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from reticent.arrays import Ints


class Vocabulary:
    """Distinct string ids in a fixed order."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = tuple(ids)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.ids)}

    def row(self, name: str) -> int | None:
        return self._rows.get(name)

    def rows(self, names: Iterable[str]) -> Ints:
        """The row of each id, or -1 where it is unknown."""
        known = self._rows
        return np.fromiter((known.get(name, -1) for name in names), dtype=np.int64)

    def take(self, rows: Ints) -> "Vocabulary":
        return Vocabulary(self.ids[row] for row in rows.tolist())

    def __getitem__(self, row: int) -> str:
        return self.ids[row]

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)
