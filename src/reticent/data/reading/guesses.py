"""What the columns of a table look like: to check a guessed layout, and to suggest flags."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Floats
from reticent.data.reading.columns import RatingColumns, key
from reticent.data.reading.strengths import mostly_kinds
from reticent.data.reading.table import Table
from reticent.data.scale import NOT_RATED_MARKS
from reticent.errors import ReticentError, listing

SAMPLE_ROWS = 300
_ROWS_SHOWN = 3
_DATE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b.*|(\d\d? )?[A-Z][a-z]{2,8} (\d\d?, )?\d{4}\b.*"
)
_UNIX_TIME = re.compile(r"([6-9]\d{8}|1\d{9})(\d{3}){0,3}(\.\d+)?")  # from 1989 to 2033
_WORDS = {
    "user": re.compile("user|customer|cust|member|buyer|client|mail"),
    "item": re.compile("item|product|sku|article|title|movie|book|song"),
    "rating": re.compile("rating|score|star|label|like|grade|click"),
}
_NO_RATING = re.compile(r"id$|quantity|qty|price|total|amount|tax|shipping|discount|count")
_LIST = re.compile(r"\d[ ,;|]+\w*\d|^\[.*\]$")
_TRUTH = {"true": "1", "false": "0"}


@dataclass(frozen=True, eq=False)
class Sample:
    """The first rows of a table, as text."""

    table: Table
    columns: list[list[str]]

    @classmethod
    def of(cls, table: Table) -> "Sample":
        rows = table.head(SAMPLE_ROWS)
        return cls(table, [[row[at].strip() for row in rows] for at in range(len(table.columns))])

    @cached_property
    def numbers(self) -> Floats:
        """Columns × rows. NaN is an empty cell, and infinity one that holds no number."""
        return np.array([[_number(cell) for cell in cells] for cells in self.columns], float)

    def numeric(self, at: int) -> bool:
        return bool(np.isinf(self.numbers[at]).sum() <= np.isfinite(self.numbers[at]).sum())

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

    def holds_ratings(self, at: int) -> bool:
        own = self.numbers[at]
        own = own[np.isfinite(own) & ~np.isin(own, NOT_RATED_MARKS)]
        return self.numeric(at) and bool((np.abs(own) <= 10).all())

    def holds_times(self, at: int) -> bool:
        cells = [cell for cell in self.columns[at] if cell]
        timed = sum(bool(_DATE.fullmatch(cell) or _UNIX_TIME.fullmatch(cell)) for cell in cells)
        return 2 * timed > len(cells) and not key(self.table.columns[at]).endswith("id")

    def holds_events(self, at: int) -> bool:
        return mostly_kinds(self.columns[at], self.table.space.options.strengths or {})

    def looks_like(self, at: int) -> str | None:
        """The role that a column which was not used could have."""
        name = key(self.table.columns[at])
        if len(set(self.columns[at]) - {""}) < 2:
            return None
        if self.holds_events(at) or self.holds_times(at):
            return "event" if self.holds_events(at) else "time"
        rated = self.holds_ratings(at) or (self.numeric(at) and _WORDS["rating"].search(name))
        return "rating" if rated and not _NO_RATING.search(name) else None

    def advice(self, known: dict[str, int] | None = None) -> str:
        """The flags that most likely read the table. `known` has the roles that names settle."""
        rest = range(1, len(self.columns))
        if len(rest) >= 3 - self.table.has_header and all(map(self.numeric, rest[-2:])):
            rated = [at for at in rest if self.holds_ratings(at)]
            numeric = sum(map(self.numeric, rest))
            one_row_each = self.all_differ(0) or self.holds_ratings(0) or len(rest) > 7
            if one_row_each and (len(rated) > 0.6 * len(rest) or numeric > max(7, 0.9 * len(rest))):
                return f"If each row is a user and each column an item, give: {self._wide_flags()}"
        if len(self.columns) == 2 and any(map(_LIST.search, self.columns[1])):
            return "If each line is a user and then their items, give: --layout lists"
        roles = self._likely_roles(known or {})
        if not {"user", "item"} <= {*roles, *(known or {})}:
            return "A table needs a column of users and a column of items."
        flags = [f"--{role}-column {self.flag_value(at)}" for role, at in roles.items()]
        if not self.table.has_header:
            flags += [f"--{role}-column none" for role in ("rating", "time") if role not in roles]
        return f"These flags may fit: {' '.join(flags)}"

    def flag_value(self, at: int) -> str:
        name = self.table.columns[at]
        plain = name and not name.startswith("-") and self.table.columns.count(name) == 1
        return shlex.quote(name) if plain else str(at + 1)

    def _wide_flags(self) -> str:
        cells = self.numbers[1:]
        counts = Counter(cells[np.isfinite(cells)].tolist())
        marks = [mark for mark in NOT_RATED_MARKS if counts[mark] and abs(mark) > 10]
        if not np.isnan(cells).any() and counts and min(counts) in (0, -1) and max(counts) > 0:
            marks += [min(counts)] * (min(counts) == counts.most_common(1)[0][0])
        return "--layout wide" + (f" --not-rated {marks[0]:g}" if marks else "")

    def _likely_roles(self, known: dict[str, int]) -> dict[str, int]:
        names, roles = list(map(key, self.table.columns)), dict(known)
        free = [at for at, cells in enumerate(self.columns) if len(set(cells)) > 1]
        if len(free) > 2 and self.numbers[0, :3].tolist() in ([0, 1, 2], [1, 2, 3]):
            free = free[self.all_differ(0) and not self.holds_ratings(0) :]  # an index

        def take(role: str, columns: list[int]) -> None:
            columns = [at for at in columns if at not in roles.values()]
            if role not in roles and columns:
                roles[role] = columns[0]

        for role in ("user", "item"):
            take(role, [at for at in free if _WORDS[role].search(names[at])])
        for role in ("event", "time", "rating"):
            spare = len(set(free) - set(roles.values())) > len({"user", "item"} - roles.keys())
            if spare and not (role == "rating" and "event" in roles):
                take(role, [at for at in free[2:] + free[:2] if self.looks_like(at) == role])
        for role in ("user", "item"):
            take(role, free)
        order = ("user", "item", "rating", "event", "time")
        return {role: roles[role] for role in order if role in roles.keys() - known.keys()}


def _number(cell: str) -> float:
    try:
        return float(_TRUTH.get(cell.lower(), cell).replace(",", "."))
    except ValueError:
        return np.nan if cell.lower() in ("", "null", "na", "n/a") else np.inf


def missing_column(table: Table, role: str, known: dict[str, int]) -> ReticentError:
    return ReticentError(
        f"{table.name} has no {role} column that is known by name. Its columns are: "
        f"{listing(table.columns, len(table.columns))}.\nName it with --{role}-column, "
        f"or the layout with --layout.\n{Sample.of(table).advice(known)}"
    )


def wrong_guess(table: Table, columns: RatingColumns, fault: str) -> ReticentError:
    """For a table without a header, whose columns were taken in the usual order."""
    sample, roles = Sample.of(table), columns.roles()
    shown = [
        [roles.get(at, "(unused)"), *cells[:_ROWS_SHOWN]] for at, cells in enumerate(sample.columns)
    ]
    shown = [[cell[:24].ljust(min(24, max(map(len, cells)))) for cell in cells] for cells in shown]
    rows = "\n".join("  " + "  ".join(row).rstrip() for row in zip(*shown, strict=True))
    return ReticentError(
        f"{table.name} has no header, and the usual order of columns does not fit it: {fault}.\n"
        f"{rows}\n{sample.advice()}\nOtherwise, give each column's position from 1 with "
        "--user-column, --item-column, --rating-column and --time-column."
    )


def note_columns(table: Table, columns: RatingColumns) -> None:
    """Say how a table without a header was read, and what the unused columns may be."""
    space, roles = table.space, columns.roles()
    unused = [at for at, name in enumerate(table.columns) if name and at not in roles]
    if table.has_header and not unused:
        return
    sample = Sample.of(table)
    if not table.has_header and not (space.options.user_column and space.options.item_column):
        first = ", ".join(f"{roles[at]} {sample.columns[at][0][:40]!r}" for at in sorted(roles))
        space.guessed["layout"] = ", ".join(roles[at] for at in sorted(roles))
        space.note(
            f"{table.name}: no header, so the first row was read as {first}. If user and item are "
            f"the other way round, give --user-column {columns.item + 1} "
            f"--item-column {columns.user + 1}."
        )
    if unused:
        names = listing((table.columns[at] for at in unused), len(unused))
        space.note(f"{table.name}: columns not used: {names}.")
    wanted = {
        "time": columns.time is None,
        "event": columns.event is None and not space.options.implicit,
        "rating": columns.event is None and columns.rating is None and not space.options.implicit,
    }
    for at in unused:
        if (role := sample.looks_like(at)) and wanted[role]:
            space.note(
                f"{table.name}: column {table.columns[at]!r} looks like {role}s. "
                f"To use it, give --{role}-column {sample.flag_value(at)}."
            )
