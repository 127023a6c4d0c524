"""CSV and its relatives. DuckDB parses a tidied UTF-8 copy that holds only the rows."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from reticent.data.reading import limits
from reticent.data.reading.columns import known_names
from reticent.data.reading.dialect import DOUBLE_COLON, UNIT_SEPARATOR, Dialect, find_dialect
from reticent.data.reading.table import Table, positions
from reticent.data.reading.workspace import Workspace, literal
from reticent.errors import ReticentError

_BLANK = r"^[\s,;|]*$"


@dataclass(frozen=True)
class _Rows:
    path: Path
    dialect: Dialect
    escape: str = '"'
    """What precedes a quote inside quotes. Nothing if quotes are plain text."""

    @property
    def delimiter(self) -> str:
        return self.dialect.delimiter.replace(DOUBLE_COLON, UNIT_SEPARATOR)

    def scan(self, extra: str) -> str:
        columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(self.dialect.width))
        quote = '"' if self.escape else ""
        return (
            f"read_csv({literal(self.path)}, auto_detect = false, header = false, "
            f"columns = {{{columns}}}, delim = {literal(self.delimiter)}, new_line = '\\n', "
            f"quote = '{quote}', escape = '{self.escape}', "
            f"max_line_size = {4 * limits.LINE_LENGTH}, buffer_size = {2**24}, {extra})"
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

    def line_at(self, byte: int) -> int:
        with self.path.open("rb") as data:
            sizes = [2**20] * (byte // 2**20) + [byte % 2**20]
            return self.dialect.start + 1 + sum(data.read(size).count(b"\n") for size in sizes)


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
    source = f"(FROM {rows.scan('ignore_errors = true')} WHERE {filled})"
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
    faults = {}
    for rows in choices:
        faults[rows] = _malformed(space, rows)
        if not faults[rows][0]:
            return rows
    rows = min(faults, key=lambda choice: faults[choice][0])
    count, byte, fault, text = faults[rows]
    if space.options.skip_bad_rows:
        if rows.escape:
            rows, misquoted = _without_misquoted_lines(space, rows)
            count = misquoted + _malformed(space, rows)[0]
        limits.check_count(name, count, limits.MALFORMED_LINES, "malformed lines")
        space.count(name, count, "malformed lines skipped")
        return rows
    line = rows.line_at(byte)
    if "QUOTE" in fault:  # DuckDB can point at a good line before the one with the open quote
        with rows.path.open(encoding="utf-8") as lines:
            later = islice(
                enumerate(lines, rows.dialect.start + 1), line - rows.dialect.start - 1, None
            )
            line, text = next((found for found in later if '"' in found[1]), (line, text))
    cause = {
        "MISSING COLUMNS": f"has fewer than the table's {rows.dialect.width} cells",
        "TOO MANY COLUMNS": f"has more than the table's {rows.dialect.width} cells",
    }.get(fault, "has a quote that is not closed at the end of a cell")
    shown = text.strip("\n").partition("\n")[0].replace(UNIT_SEPARATOR, DOUBLE_COLON)
    raise ReticentError(f"{name}, line {line:,}: {shown[:80]!r} {cause}. Mend it{space.or_skip}.")


def _without_misquoted_lines(space: Workspace, rows: _Rows) -> tuple[_Rows, int]:
    """DuckDB would skip the good rows after an open quote too, and count them all as one."""
    mark = re.escape(rows.delimiter)
    inside = r'[^"]|""' if rows.escape == '"' else r'[^"\\]|\\["\\]'
    cell = f'(?: ?"(?:{inside})*+" *|(?! ?")[^{mark}\n]*+)'
    record = re.compile(f"{cell}(?:{mark}{cell})*+\n")
    kept, dropped = replace(rows, path=space.new_path()), 0
    with (
        rows.path.open(encoding="utf-8") as text,
        kept.path.open("w", encoding="utf-8", newline="") as copy,
    ):
        for line in text:
            if '"' not in line or record.fullmatch(line):
                copy.write(line)
            else:
                dropped += 1
    return kept, dropped


def _malformed(space: Workspace, rows: _Rows) -> tuple[int, int, str, str]:
    """How many lines don't parse, and the position, fault and text of the first."""
    errors = space.new_name()
    keeping = f"rejects_table = '{errors}', rejects_scan = '{space.new_name()}'"
    space.sql.execute(f"SELECT count(*) FROM {rows.scan(keeping)}").fetchall()
    found = space.sql.execute(
        "SELECT count(DISTINCT line) OVER (), line_byte_position, error_type, csv_line "
        f"FROM {errors} WHERE NOT regexp_matches(csv_line, '{_BLANK}') ORDER BY line LIMIT 1"
    ).fetchone()
    return found or (0, 0, "", "")
