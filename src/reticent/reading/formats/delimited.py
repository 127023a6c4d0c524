"""CSV and its relatives. DuckDB reads a UTF-8 copy that has each row on one plain line."""

import mmap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from reticent.errors import ReticentError
from reticent.reading import limits
from reticent.reading.columns import NAMES, key
from reticent.reading.formats.dialect import UNIT_SEPARATOR, Expectations, Heading, find_dialect
from reticent.reading.formats.records import Grammar, Record, Text
from reticent.reading.table import EmptyTableError, Table, filled_rows, positions
from reticent.reading.workspace import Workspace, literal

# Book-Crossing's three files, whose headers thus show that they escape with backslashes.
_BACKSLASHED = {
    ("User-ID", "ISBN", "Book-Rating"),
    ("User-ID", "Location", "Age"),
    ("ISBN", "Book-Title", "Book-Author"),
}
_UNCLOSED = "has a quote that is not closed at the end of a cell"


def delimited_table(
    space: Workspace, expected: Expectations, head: str, rest: Iterable[str], spaces: bool = True
) -> Table:
    dialect = find_dialect(head, expected, spaces)
    if dialect is None:
        raise EmptyTableError(expected.name, "is empty")
    delimiter, heading = dialect
    limits.check_count(expected.name, heading.width, limits.COLUMNS, "columns")
    heading.report(space, expected)
    backslashes = delimiter == ";" and (heading.header or ())[:3] in _BACKSLASHED
    grammar = Grammar(delimiter.encode(), heading.width, backslashes)

    path = space.new_path()
    plain = True
    with path.open("wb") as copy:
        for piece in chain(head.split("\n", heading.start)[-1:], rest):
            text = piece.encode()
            if delimiter == UNIT_SEPARATOR and heading.width > 1:
                text = text.replace(b"::", grammar.delimiter)
            plain = plain and (not text or grammar.is_plain(text))
            copy.write(text)
    if not plain:
        path = _Rewriter(space, expected, heading, grammar).rewritten(path)

    relation = _scan(path, delimiter, heading.width, line_breaks=not plain)
    table = Table.of(space, expected.name, relation, heading.header or positions(heading.width))
    return replace(table, position=lambda row: _position(path, grammar, heading, row))


def _scan(path: Path, delimiter: str, width: int, line_breaks: bool) -> str:
    columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(width))
    rows = (
        f"read_csv({literal(path)}, auto_detect = false, header = false, "
        f"columns = {{{columns}}}, delim = {literal(delimiter)}, new_line = '\\n', "
        f"quote = '\"', escape = '\"', max_line_size = {2**23}, buffer_size = {2**24})"
    )
    if line_breaks:
        rows = f"(SELECT replace(COLUMNS(*), chr(0), chr(10)) FROM {rows})"
    return filled_rows(rows, width)


def _position(path: Path, grammar: Grammar, heading: Heading, row: int) -> str:
    with path.open("rb") as lines:
        numbered = enumerate(lines, heading.start + 1)
        filled = (at for at, line in numbered if line.strip(b'" \t\n\0' + grammar.delimiter))
        return f"line {next(islice(filled, row, None), row + 1):,}"


@dataclass
class _Rewriter:
    """Makes each record a plain line, with empty lines so that the rest keep their numbers."""

    space: Workspace
    expected: Expectations
    heading: Heading
    grammar: Grammar
    skipped: int = 0

    def rewritten(self, original: Path) -> Path:
        path = self.space.new_path()
        line = self.heading.start + 1
        with (
            original.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
            path.open("wb") as copy,
        ):
            for part in self.grammar.parse(text):
                lines = self._lines(part, line, text) if isinstance(part, Record) else part
                copy.write(lines)
                line += lines.count(b"\n")
        original.unlink()
        self.space.count(self.expected.name, self.skipped, "malformed lines skipped")
        if self.skipped and (
            self.heading.header is None or self.expected.options.layout == "blocks"
        ):
            self.space.guessed["width"] = str(self.heading.width)
        return path

    def _lines(self, record: Record, line: int, text: Text) -> bytes:
        breaks = record.text.count(b"\n")
        if breaks > 1 and len(record.text.decode()) > limits.LINE_LENGTH:
            raise ReticentError(
                f"{self.expected.name}, line {line:,} starts a row that passes the limit of "
                f"{limits.LINE_LENGTH:,} characters. Shorten it, or mend a stray quote."
            )
        if record.ambiguous:
            self.space.guessed["quoting"] = "a backslash before a closing quote is text"
        if record.blank:
            return b"\n" * breaks
        if fault := self._fault(record):
            self._skip(record, line, fault, text)
            return b"\n"
        if breaks > 1 and (hidden := self._hidden_rows(record)):
            self.space.guessed["line_breaks"] = "part of a quoted cell"
            what = "lines that look like rows, read as part of a cell since a quote is open"
            self.space.count(self.expected.name, hidden, what)
        return self.grammar.plain_line(record.cells or []) + b"\n" * (breaks - 1)

    def _fault(self, record: Record) -> str | None:
        if record.cells is None:
            return _UNCLOSED
        width = self.grammar.width
        if b"".join(record.cells[width:]).strip():
            return f"has more than the table's {width} cells"
        # A delimiter at the end of the header makes a column without a name, which rows may lack.
        header = self.heading.header
        if len(record.cells) < width and (header is None or any(header[len(record.cells) :])):
            return f"has fewer than the table's {width} cells"
        return None

    def _skip(self, record: Record, line: int, fault: str, text: Text) -> None:
        """Several lines are never skipped: they may be one row, or rows behind a stray quote."""
        first, _, others = record.text.decode().partition("\n")
        if self.space.options.skip_bad_rows and not others:
            self.skipped += 1
            name = self.expected.name
            limits.check_count(name, self.skipped, limits.MALFORMED_LINES, "malformed lines")
            return
        shown = first.replace(UNIT_SEPARATOR, "::")[:80]
        if others:
            fault = f"opens a quote that runs over several lines, and that row {fault}"
        or_skip = "" if others else self.space.or_skip(self._malformed_share(text))
        raise ReticentError(
            f"{self.expected.name}, line {line:,}: {shown!r} {fault}. Mend it{or_skip}."
        )

    def _malformed_share(self, text: Text) -> float:
        """Among the first records."""
        good = bad = 0
        for part in islice(self.grammar.parse(text), 1000):
            if not isinstance(part, Record):
                good += len(list(filter(None, part.split(b"\n"))))
            elif not part.blank:
                bad += bool(self._fault(part))
                good += not self._fault(part)
        return bad / max(good + bad, 1)

    def _hidden_rows(self, record: Record) -> int:
        """How many of its later lines would be rows, if its opening quote were a stray one."""
        lines = record.text.split(b"\n")[1:-1]
        rows = sum(self._could_be_row(self.grammar.record(line + b"\n")) for line in lines)
        # The quote that closed a cell after a delimiter may be one that opens another row's cell.
        spanning = (cell.rstrip(b" ") for cell in record.cells or () if b"\n" in cell)
        return rows or sum(cell.endswith(self.grammar.delimiter) for cell in spanning)

    def _could_be_row(self, record: Record) -> bool:
        """A sentence may have as many commas as a row, but then it has words for a rating."""
        if record.cells is None or record.blank or self._fault(record):
            return False
        options = self.expected.options
        rated = not (options.implicit or options.rating_column or options.event_column)
        if self.expected.role != "ratings" or not rated or options.strengths or options.layout:
            return True
        named = zip(self.heading.header or (), record.cells, strict=False)
        ratings = [cell for name, cell in named if key(name) in NAMES["rating"][0]]
        return not any(len(cell.split()) > 1 for cell in ratings)
