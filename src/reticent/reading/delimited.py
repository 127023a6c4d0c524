"""CSV and its relatives. DuckDB parses a tidied UTF-8 copy that holds only the rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import duckdb

from reticent.errors import ReticentError
from reticent.reading import limits
from reticent.reading.columns import known_names
from reticent.reading.dialect import UNIT_SEPARATOR, Dialect, find_dialect
from reticent.reading.table import EmptyTableError, Table, positions
from reticent.reading.workspace import Workspace, literal


@dataclass(frozen=True)
class _CsvFile:
    path: Path
    dialect: Dialect
    escape: str
    """What precedes a quote inside quotes. Nothing if quotes are plain text."""

    def scan(self) -> str:
        columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(self.dialect.width))
        quote = '"' if self.escape else ""
        return (
            f"read_csv({literal(self.path)}, auto_detect = false, header = false, "
            f"columns = {{{columns}}}, delim = {literal(self.dialect.delimiter)}, "
            f"new_line = '\\n', quote = '{quote}', escape = '{self.escape}', "
            f"max_line_size = {4 * limits.LINE_LENGTH}, buffer_size = {2**24})"
        )

    def records(self, strict: bool = True) -> Iterator[tuple[int, str, list[str], str]]:
        """The line number, first line, cells and fault (if any) of each record that is not blank.

        DuckDB can list the lines that it rejects, but it holds kilobytes for each, and after an
        open quote it skips good rows too. Here the lines after an open quote are read again.
        """
        number, width = self.dialect.start + 1, self.dialect.width
        taken: list[str] = []
        put_back: list[str] = []

        def next_line() -> str:
            taken.append(put_back.pop() if put_back else file.readline())
            return taken[-1]

        with self.path.open(encoding="utf-8") as file:
            while True:
                reader = csv.reader(
                    iter(next_line, ""),
                    delimiter=self.dialect.delimiter,
                    quoting=csv.QUOTE_MINIMAL if self.escape else csv.QUOTE_NONE,
                    escapechar="\\" if self.escape == "\\" else None,
                    skipinitialspace=True,
                    strict=strict,
                )
                with suppress(csv.Error):
                    for cells in reader:
                        if "".join(cells).strip():
                            fault = "more" if any(cells[width:]) else "fewer" * (len(cells) < width)
                            fault = fault and f"has {fault} than the table's {width} cells"
                            yield number, taken[0], cells[:width], fault
                        number += len(taken)
                        taken.clear()
                    return
                yield number, taken[0], [], "has a quote that is not closed at the end of a cell"
                put_back += filter(None, reversed(taken[1:]))
                number += 1
                taken.clear()

    def position(self, row: int) -> str:
        return f"line {next(islice(self.records(strict=False), row, None), [row + 1])[0]:,}"

    def count_malformed(self) -> int:
        faults = (1 for *_, fault in self.records() if fault)
        return sum(islice(faults, limits.MALFORMED_LINES + 1))


def delimited_table(
    space: Workspace, name: str, head: str, rest: Iterable[str], spaces: bool = True
) -> Table:
    dialect = find_dialect(head, known_names(space.options), spaces)
    if dialect is None:
        raise EmptyTableError(name, "is empty")
    limits.check_count(name, dialect.width, limits.COLUMNS, "columns")
    if dialect.skips_rows:
        space.guessed["start"] = f"line {dialect.start + 1}"
    space.count(name, dialect.titles, "lines skipped above the table")
    path, quoted, backslashed, lines = space.new_path(), False, False, 0
    with path.open("w", encoding="utf-8", newline="") as copy:
        for piece in chain(head.split("\n", dialect.start)[-1:], rest):
            quoted = quoted or '"' in piece
            backslashed = backslashed or (quoted and '\\"' in piece)
            lines += piece.count("\n")
            copy.write(_tidy(piece, dialect))

    escapes = ['"', "\\"] if backslashed else ['"'] if quoted else [""]
    if quoted and dialect.delimiter not in ",;" and not head.startswith('"'):
        escapes.append("")  # those who write tabs or bars seldom quote
    readings = [_CsvFile(path, dialect, escape) for escape in escapes]
    file = _best_quoting(space, name, readings, lines)
    if len(escapes) > 1 and file.escape != '"':
        space.guessed["quoting"] = "backslashes" if file.escape else "none"
    filled = " OR ".join(f"regexp_matches(c{at}, '\\S')" for at in range(min(dialect.width, 64)))
    source = f"(FROM {file.scan()} WHERE {filled})"
    table = Table.of(space, name, source, dialect.header or positions(dialect.width))
    return replace(table, position=file.position)


def _tidy(piece: str, dialect: Dialect) -> str:
    if dialect.delimiter == UNIT_SEPARATOR and dialect.width > 1:
        return piece.replace("::", UNIT_SEPARATOR)
    if dialect.delimiter == " ":
        return re.sub("  +", " ", piece).replace("\n ", "\n").lstrip(" ")
    padded = f'({re.escape(dialect.delimiter)})  +"'  # DuckDB copes with one space
    return re.sub(padded, r'\1"', piece) if '  "' in piece else piece


def _best_quoting(space: Workspace, name: str, files: list[_CsvFile], lines: int) -> _CsvFile:
    """The first under which every line parses, or else the one with the fewest that don't."""
    for file in files:
        if (rows := _count_rows(space, file)) is None:
            continue
        unquoted = file.escape and rows < lines and _count_rows(space, replace(file, escape=""))
        if unquoted and unquoted > rows:
            space.guessed["line_breaks"] = "part of a quoted cell"
            what = "lines that look like rows, read as part of a cell since a quote is open"
            space.count(name, unquoted - rows, what)
        return file
    best = min(files, key=_CsvFile.count_malformed) if files[1:] else files[0]
    return _without_malformed(space, name, best)


def _count_rows(space: Workspace, file: _CsvFile) -> int | None:
    """Nothing unless every line parses."""
    with suppress(duckdb.InvalidInputException):
        return int(space.sql.execute(f"SELECT count(*) FROM {file.scan()}").fetchall()[0][0])
    return None


def _without_malformed(space: Workspace, name: str, file: _CsvFile) -> _CsvFile:
    """A copy in which the lines that are skipped are empty, so that the rest keep their numbers."""
    path, skipped, next_number = space.new_path(), 0, file.dialect.start + 1
    with path.open("w", encoding="utf-8", newline="") as copy:
        writer = csv.writer(copy, delimiter=file.dialect.delimiter, lineterminator="\n")
        for number, line, cells, fault in file.records():
            if not fault:
                copy.write("\n" * (number - next_number))
                writer.writerow(cells)
                next_number = number + 1 + "".join(cells).count("\n")
            elif space.options.skip_bad_rows:
                skipped += 1
                limits.check_count(name, skipped, limits.MALFORMED_LINES, "malformed lines")
            else:
                shown = line[:-1].replace(UNIT_SEPARATOR, "::")[:80]
                faults = [bool(record[-1]) for record in islice(file.records(), 1000)]
                or_skip = space.or_skip(sum(faults) / len(faults))
                raise ReticentError(
                    f"{name}, line {number:,}: {shown!r} {fault}. Mend it{or_skip}."
                )
    if skipped and not path.stat().st_size:
        raise EmptyTableError(name, f"has only malformed lines: line {number:,} {fault}")
    file.path.unlink()
    space.count(name, skipped, "malformed lines skipped")
    return _CsvFile(path, file.dialect, '"')
