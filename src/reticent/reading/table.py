"""Any input, seen as a DuckDB view whose columns are called c0, c1 and so on."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from reticent.arrays import Floats, Mask
from reticent.errors import ReticentError
from reticent.reading import limits
from reticent.reading.workspace import Workspace, failures_of, literal

BATCH_ROWS = 1_000_000
_MADE_UP_NAME = re.compile(r"(column_?|f|_c)?\d+")  # by pandas, Polars, DuckDB, Arrow and Spark
_FRACTIONAL = re.compile(r"FLOAT|DOUBLE|DECIMAL\([\d, ]+\)")
_EMPTY = "-1.234e300::DOUBLE"  # a stand-in, until a written NaN has been told from an empty cell


class EmptyTableError(ReticentError):
    """A table has no usable row, which is no error in one part of a larger table."""

    def __str__(self) -> str:
        return "{} {}. {}.".format(*self.args, "At least 1 row is needed")


def _row(row: int) -> str:
    return f"row {row + 1:,}"


@dataclass(frozen=True)
class Table:
    space: Workspace
    name: str
    view: str
    columns: tuple[str, ...]
    """Without a header, these are "1", "2" and so on."""
    labels: tuple[str, ...]
    """The names as given, even if they are only numbers, as the items of a wide table may be."""
    types: tuple[str, ...]
    position: Callable[[int], str] = _row
    """Where a person would look for a row."""
    optional: frozenset[int] = frozenset()
    """The columns that only some JSON objects have, so that one row could have added them."""

    @classmethod
    def of(
        cls, space: Workspace, name: str, relation: str, columns: Sequence[str] | None = None
    ) -> "Table":
        """`relation` is what follows FROM."""
        found = space.sql.sql(f"FROM {relation}")
        columns = found.columns if columns is None else columns
        limits.check_count(name, len(columns), limits.COLUMNS, "columns")
        labels = tuple(column.strip() for column in columns)
        names = positions(len(labels)) if all(map(_MADE_UP_NAME.fullmatch, labels)) else labels
        view = space.new_name()
        aliases = ", ".join(f"c{at}" for at in range(len(columns)))
        space.sql.execute(f"CREATE VIEW {view} ({aliases}) AS FROM {relation}")
        return cls(space, name, view, names, labels, tuple(map(str, found.types)))

    @property
    def has_header(self) -> bool:
        return self.columns != positions(len(self.columns))

    @property
    def absent(self) -> tuple[str, ...]:
        """What a cell with no number may hold, in lower case."""
        mark = self.space.options.not_rated
        stated = [mark.strip().lower()] if isinstance(mark, str) else []
        return "", "null", "\\n", "na", "n/a", "#n/a", *stated

    def with_header(self, names: Sequence[str]) -> "Table":
        return replace(self, columns=(*names, *self.columns[len(names) :])[: len(self.columns)])

    def text(self, column: int) -> str:
        """SQL for a column as text. A whole float is written as the integer that it was."""
        cell = f"c{column}"
        if _FRACTIONAL.fullmatch(self.types[column]):
            return (
                f"coalesce(CASE WHEN isnan({cell}) THEN '' WHEN {cell} = trunc({cell}) "
                f"THEN TRY_CAST({cell} AS HUGEINT)::VARCHAR END, {cell}::VARCHAR, '')"
            )
        return f"coalesce({cell}::VARCHAR, '')"

    def number(self, column: int, *likelier: str, yes_no: bool = False) -> str:
        """SQL for a column as numbers: NaN where a cell is empty, and infinity where it is bad.

        A cast that fails is slow, so readings that are likelier than a plain number come first.
        """
        cell = f"c{column}"
        text = f"trim(c{column}::VARCHAR, ' \t\u00a0')"
        pointed = f"replace({cell}, ',', '.')" if self.types[column] == "VARCHAR" else cell
        truths = {"true": 1, "false": 0} | ({"yes": 1, "no": 0} if yes_no else {})
        words = truths | dict.fromkeys(self.absent, _EMPTY)
        cases = " ".join(f"WHEN {literal(word)} THEN {value}" for word, value in words.items())
        readings = [
            f"CASE WHEN {cell} IS NULL THEN {_EMPTY} END",
            *likelier,
            f"TRY_CAST({pointed} AS DOUBLE)",
            f"CASE lower({text}) {cases} END",
            f"TRY_CAST(replace(replace({text}, ',', '.'), '−', '-') AS DOUBLE)",
        ]
        # `least` skips NULL and ranks NaN above infinity, so both become infinity.
        finite = f"least(coalesce({', '.join(readings)}), 'inf'::DOUBLE)"
        return f"coalesce(nullif({finite}, {_EMPTY}), 'nan'::DOUBLE)"

    def yes_no(self, column: int) -> str:
        """A reading for `number` that suits only some columns: among stars, "no" is no rating."""
        return f"CASE lower(trim(c{column}::VARCHAR)) WHEN 'yes' THEN 1 WHEN 'no' THEN 0 END"

    def loaded(self) -> "Table":
        """A copy in DuckDB, for a table that is scanned once for each column."""
        copy = self.space.new_name()
        with failures_of(self.name):
            self.space.sql.execute(f"CREATE TABLE {copy} AS FROM {self.view}")
        return replace(self, view=copy)

    def batches(self, *expressions: str) -> Iterator[pa.RecordBatch]:
        """In the order of the input."""
        with failures_of(self.name):
            rows = self.space.sql.sql(f"SELECT {', '.join(expressions)} FROM {self.view}")
            yield from rows.to_arrow_reader(BATCH_ROWS)

    def cells(self, column: int) -> list[str]:
        batches = self.batches(self.text(column))
        return [cell for batch in batches for cell in batch.column(0).to_pylist()]

    def numbers(self, column: int, *likelier: str) -> Floats:
        batches = self.batches(self.number(column, *likelier))
        parts = [batch.column(0).to_numpy() for batch in batches]
        return np.concatenate([np.empty(0), *parts])

    def head(self, count: int) -> list[tuple[str, ...]]:
        cells = ", ".join(map(self.text, range(len(self.columns))))
        with failures_of(self.name):
            return self.space.sql.sql(f"SELECT {cells} FROM {self.view} LIMIT {count}").fetchall()

    def first(self, expressions: str, clauses: str = "") -> tuple[Any, ...] | None:
        with failures_of(self.name):
            query = f"SELECT {expressions} FROM {self.view} {clauses} LIMIT 1"
            return next(iter(self.space.sql.sql(query).fetchall()), None)

    def refuse(self, bad: Mask, column: int, fault: str, cure: str = "Mend it") -> None:
        """Stop at the first bad cell, or count them all if bad rows are to be skipped."""
        if not bad.any():
            return
        heading = repr(self.columns[column])
        if self.space.options.skip_bad_rows:
            self.space.count(self.name, int(bad.sum()), f"skipped where column {heading} {fault}")
            return
        row = int(bad.argmax())
        (value,) = self.first(f"c{column}::VARCHAR", f"OFFSET {row}") or (None,)
        raise ReticentError(
            f"{self.name}, {self.position(row)}, column {heading}: {(value or '')[:60]!r} {fault}. "
            f"{cure}{self.space.or_skip(float(bad.mean()))}."
        )


def filled_rows(relation: str, width: int) -> str:
    """SQL for the rows of text that are not blank."""
    cells = (f"regexp_matches(c{at}, '\\S')" for at in range(min(width, 64)))
    return f"(FROM {relation} WHERE {' OR '.join(cells)})"


def positions(count: int) -> tuple[str, ...]:
    return tuple(str(at + 1) for at in range(count))
