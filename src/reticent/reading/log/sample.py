"""What the first rows of a table look like, column by column."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Floats
from reticent.data.scale import NOT_RATED_MARKS
from reticent.reading.columns import key
from reticent.reading.log.strengths import mostly_kinds
from reticent.reading.table import Table
from reticent.reading.workspace import literal

SAMPLE_ROWS = 300
RATING_WORDS = re.compile("rating|score|star|label|like|grade|click|recommend|overall|target|note")
_NO_RATING = re.compile(
    r"id$|quantit|qty|units|price|total|amount|tax|shipping|discount|count|order"
)
_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}
_TIME = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?"
    r"|([A-Z][a-z]{2}, )?(\d\d? )?[A-Z][a-z]{2,8} (\d\d?, )?\d{4}\b.*"
    r"|(19|20)\d\d(0\d|1[012])[0-3]\d"
    r"|([6-9]\d{8}|1\d{9})(\d{3}){0,3}(\.\d+)?"  # Unix time from 1989 to 2033
)


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    columns: list[list[str]]

    @classmethod
    def of(cls, table: Table) -> "Sample":
        rows = table.head(SAMPLE_ROWS)
        return cls(table, [[row[at].strip() for row in rows] for at in range(len(table.columns))])

    @cached_property
    def numbers(self) -> Floats:
        """Columns × rows. NaN is an empty cell, and infinity one that holds no number."""
        absent = self.table.absent
        return np.array([[_number(cell, absent) for cell in one] for one in self.columns], float)

    def words(self, columns: Iterable[int]) -> Counter[str]:
        """The cells that are neither empty nor numbers."""
        cells = (zip(self.columns[at], self.numbers[at], strict=True) for at in columns)
        return Counter(cell for column in cells for cell, number in column if number == np.inf)

    def numeric(self, at: int) -> bool:
        return bool(np.isinf(self.numbers[at]).sum() <= np.isfinite(self.numbers[at]).sum())

    def distinct(self, at: int) -> int:
        return len(set(self.columns[at]) - {""})

    def varies(self, at: int) -> bool:
        """In the whole table, which may be sorted by this column."""
        if self.distinct(at) != 1 or len(self.columns[at]) < SAMPLE_ROWS:
            return self.distinct(at) > 1
        cell = f"trim({self.table.text(at)})"
        other = f"WHERE {cell} NOT IN ('', {literal(max(self.columns[at]))})"
        return self.table.first("1", other) is not None

    def ascends(self, at: int) -> bool:
        own = self.numbers[at]
        return bool(np.isfinite(own).all() and (np.diff(own) >= 0).all())

    def all_differ(self, at: int) -> bool:
        return len(set(self.columns[at])) == len(self.columns[at])

    def numbers_the_rows(self, at: int) -> bool:
        """Whether it holds a whole number for each row, in a range that ratings don't have."""
        own = self.numbers[at]
        if not (np.isfinite(own).all() and self.all_differ(at)) or (own % 1).any():
            return False
        return bool(len(own) > 2 and (np.diff(own) == 1).all()) or not self.holds_ratings(at)

    def counts_the_rest(self, at: int) -> bool:
        rest = self.numbers[at + 1 :]
        filled = (np.isfinite(rest) & ~np.isin(rest, NOT_RATED_MARKS)).sum(axis=0)
        return len(set(filled)) > 2 and bool((self.numbers[at] == filled).all())

    def holds_ratings(self, at: int, share: float = 1) -> bool:
        """Whether at least this share of its numbers are as small as ratings."""
        own = self.numbers[at]
        own = own[np.isfinite(own) & ~np.isin(own, NOT_RATED_MARKS)]
        return self.numeric(at) and bool((np.abs(own) <= 10).sum() >= share * len(own))

    def holds_fractions(self, at: int) -> bool:
        own = self.numbers[at]
        return self.numeric(at) and bool((own[np.isfinite(own)] % 1).any())

    def holds_times(self, at: int) -> bool:
        cells = [cell for cell in self.columns[at] if cell]
        timed = sum(bool(_TIME.fullmatch(cell)) for cell in cells)
        return 2 * timed > len(cells) and not key(self.table.columns[at]).endswith("id")

    def holds_events(self, at: int) -> bool:
        return mostly_kinds(self.columns[at], self.table.space.options.strengths or {})

    def holds_nested(self, at: int) -> bool:
        """Lists or objects, as JSON and Python write them."""
        cells = [cell for cell in self.columns[at] if cell]
        return bool(cells) and all(re.match(r"""\[.*\]$|\{\s*["'}]""", cell) for cell in cells)

    def looks_like(self, at: int) -> str | None:
        """The role that a column which was not used could have."""
        name = key(self.table.columns[at])
        if not self.distinct(at):
            return None
        if self.holds_events(at) or self.holds_times(at):
            return "event" if self.holds_events(at) else "time"
        rated = self.holds_ratings(at) or (self.numeric(at) and RATING_WORDS.search(name))
        return "rating" if rated and not _NO_RATING.search(name) else None

    def values_by(self, at: int, user: int) -> dict[str, list[str]]:
        """Each user's cells of a column, but for the empty ones."""
        cells: dict[str, list[str]] = defaultdict(list)
        for name, cell in zip(self.columns[user], self.columns[at], strict=True):
            cells[name] += [cell] if cell else []
        return cells

    def flag_value(self, at: int) -> str:
        name = self.table.columns[at]
        plain = name and not name.startswith("-") and self.table.columns.count(name) == 1
        return shlex.quote(name) if plain else str(at + 1)


def _number(cell: str, absent: Iterable[str]) -> float:
    if cell.lower() in absent:
        return np.nan
    try:
        return float(_TRUTH.get(cell.lower(), cell.replace(",", ".")))
    except ValueError:
        return np.inf
