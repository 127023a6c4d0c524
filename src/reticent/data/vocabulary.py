"""Ids become row numbers once, at the edge."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat

import numpy as np

from reticent.arrays import Ints

_WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0+)?")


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
        return np.fromiter(map(self._rows.get, names, repeat(-1)), dtype=np.int64)

    def find(self, given: object) -> int | None:
        """The row of an id as a caller gave it. 6, 6.0 and "6.0" find "6", and 6 finds "6.0".

        One missing value turns a data frame's whole column of ids into floats.
        """
        row = self._rows.get(str(given))
        if row is not None:
            return row
        if isinstance(given, float | np.floating):
            # A larger float may be a rounded copy of some other id.
            if not (float(given).is_integer() and abs(np.spacing(given)) <= 1):
                return None
            given = int(given)
        number = _WHOLE_NUMBER.fullmatch(str(given))
        if number is None:
            return None
        return self._rows.get(number[1], self._rows.get(f"{number[1]}.0"))

    def find_all(self, given: Iterable[object]) -> Ints:
        """`find` for each id, with -1 where it is unknown."""
        ids = list(given)
        rows = self.rows(map(str, ids))
        for at in np.flatnonzero(rows < 0).tolist():
            if (row := self.find(ids[at])) is not None:
                rows[at] = row
        return rows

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


def casefolded(text: str) -> str:
    """For comparing names whatever their case and spacing."""
    return " ".join(text.casefold().split())
