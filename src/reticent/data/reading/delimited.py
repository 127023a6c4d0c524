"""CSV and its relatives. DuckDB parses a tidied UTF-8 copy that holds only the rows."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import duckdb

from reticent.data.reading import limits
from reticent.data.reading.columns import known_names
from reticent.data.reading.dialect import DOUBLE_COLON, UNIT_SEPARATOR, Dialect, find_dialect
from reticent.data.reading.records import Grammar
from reticent.data.reading.table import Table, positions
from reticent.data.reading.workspace import Workspace, literal
from reticent.errors import ReticentError


@dataclass(frozen=True)
class _Rows:
    path: Path
    dialect: Dialect
    escape: str = '"'
    """What precedes a quote inside quotes. Nothing if quotes are plain text."""

    @property
    def delimiter(self) -> str:
        return self.dialect.delimiter.replace(DOUBLE_COLON, UNIT_SEPARATOR)

    @property
    def grammar(self) -> Grammar:
        return Grammar(self.delimiter, self.dialect.width, self.escape)

    def scan(self) -> str:
        columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(self.dialect.width))
        quote = '"' if self.escape else ""
        return (
            f"read_csv({literal(self.path)}, auto_detect = false, header = false, "
            f"columns = {{{columns}}}, delim = {literal(self.delimiter)}, new_line = '\\n', "
            f"quote = '{quote}', escape = '{self.escape}', "
            f"max_line_size = {4 * limits.LINE_LENGTH}, buffer_size = {2**24})"
        )

    def place(self, row: int) -> str:
        """Blank lines and line breaks in quotes set lines apart from rows, so count again."""
        with self.path.open(encoding="utf-8") as text:
            records = csv.reader(
                (line[: csv.field_size_limit()] for line in text),
                delimiter=self.delimiter,
                quoting=csv.QUOTE_MINIMAL if self.escape else csv.QUOTE_NONE,
                escapechar="\\" if self.escape == "\\" else None,
                skipinitialspace=True,
            )
            cells = next(islice((one for one in records if "".join(one).strip()), row, None), [])
            breaks = "".join(cells).count("\n")
            return f"line {self.dialect.start + records.line_num - breaks:,}"


def delimited_table(
    space: Workspace, name: str, head: str, rest: Iterable[str], spaces: bool = True
) -> Table:
    dialect = find_dialect(head, known_names(space.options), spaces)
    if dialect is None:
        raise empty(name)
    limits.check_count(name, dialect.width, limits.COLUMNS, "columns")
    space.count(name, dialect.titles, "lines skipped above the table")
    rows = _Rows(space.new_path(), dialect)
    quoted = backslashed = False
    with rows.path.open("w", encoding="utf-8", newline="") as copy:
        for piece in chain(head.split("\n", dialect.start)[-1:], rest):
            quoted = quoted or '"' in piece
            backslashed = backslashed or (quoted and '\\"' in piece)
            copy.write(_tidy(piece, dialect.delimiter))

    escapes = ['"', "\\"] if backslashed else ['"'] if quoted else [""]
    if quoted and dialect.delimiter not in ",;" and not head.startswith('"'):
        escapes.append("")  # those who write tabs or bars seldom quote
    rows = _best_quoting(space, name, [replace(rows, escape=escape) for escape in escapes])
    filled = " OR ".join(f"regexp_matches(c{at}, '\\S')" for at in range(min(dialect.width, 64)))
    source = f"(FROM {rows.scan()} WHERE {filled})"
    table = Table.of(space, name, source, dialect.header or positions(dialect.width))
    return replace(table, place=rows.place)


def empty(name: str) -> ReticentError:
    return ReticentError(f"{name} is empty. At least 1 row is needed.")


def _tidy(piece: str, delimiter: str) -> str:
    if delimiter == DOUBLE_COLON:
        return piece.replace(DOUBLE_COLON, UNIT_SEPARATOR)
    if delimiter == " ":
        while "  " in piece:
            piece = piece.replace("  ", " ")
        return piece.replace("\n ", "\n").lstrip(" ")
    return re.sub(f'({re.escape(delimiter)}) +"', r'\1"', piece) if '  "' in piece else piece


def _best_quoting(space: Workspace, name: str, choices: list[_Rows]) -> _Rows:
    """The first under which every line parses, or else the one with the fewest that don't."""
    for rows in choices:
        with suppress(duckdb.InvalidInputException):
            space.sql.execute(f"SELECT count(*) FROM {rows.scan()}").fetchall()
            return rows
    return _mended(space, name, min(choices, key=_count_malformed) if choices[1:] else choices[0])


def _count_malformed(rows: _Rows) -> int:
    malformed = (run for run in rows.grammar.runs(rows.path) if run.malformed)
    return sum(1 for _ in islice(malformed, limits.MALFORMED_LINES + 1))


def _mended(space: Workspace, name: str, rows: _Rows) -> _Rows:
    """A copy in which the lines that are skipped are empty, so that the rest keep their numbers."""
    mended, skipped = replace(rows, path=space.new_path()), 0
    with mended.path.open("w", encoding="utf-8", newline="") as copy:
        for text, line, malformed in rows.grammar.runs(rows.path):
            if malformed and not space.options.skip_bad_rows:
                shown = text[:-1].replace(UNIT_SEPARATOR, DOUBLE_COLON)
                raise ReticentError(
                    f"{name}, line {rows.dialect.start + line:,}: {shown[:80]!r} "
                    f"{rows.grammar.fault(text)}. Mend it{space.or_skip}."
                )
            skipped += malformed
            limits.check_count(name, skipped, limits.MALFORMED_LINES, "malformed lines")
            copy.write("\n" if malformed else text)
    rows.path.unlink()
    space.count(name, skipped, "malformed lines skipped")
    return mended
