"""Where a table starts, what its columns are called, and what parts the cells of a text file.

DuckDB's sniffer misses `::` and spaces, takes a title for the header, and takes the first row of
words for one too. Knowing the usual names of columns settles these.
"""

import csv
import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence, Set
from dataclasses import dataclass
from statistics import mode

from reticent.errors import ReticentError
from reticent.reading.columns import NAMES, key, known_names
from reticent.reading.options import ReadOptions
from reticent.reading.workspace import Workspace

SAMPLE_LINES = 200
MOST_TITLE_LINES = 50
UNIT_SEPARATOR = "\x1f"  # stands in for `::`, and parts nothing in a file of one column
_DELIMITERS = (UNIT_SEPARATOR, "\t", ";", ",", "|")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_RATING = re.compile(r"(-?\d([.,]\d+)?|10(\.0)?|NA|nan)?")
NOT_A_ROW = re.compile(r"[\s,;|\"]*|sep=.|[#%] .*|```\w*")
_MISSING = {"", "null", "\\n", "na", "n/a", "nan"}

Row = Sequence[str]


@dataclass(frozen=True)
class Expectations:
    """What is known of a table before it is opened."""

    name: str
    role: str
    options: ReadOptions
    ids: Container[str] = ()
    """Those that the ratings have, for a table of users."""

    @property
    def known(self) -> Set[str]:
        return known_names(self.options)

    def names_the_ids(self, row: Row) -> bool:
        """Whether this row is a header on its own evidence, whatever stands below it."""
        keys = set(map(key, row))
        user = _names_of("user", self.options.user_column) | _names_of("session", None)
        if self.role == "users":
            return len(row) > 1 and bool(keys & {"id", *user})
        item = _names_of("item", self.options.item_column)
        return self.role == "ratings" and bool(keys & user) and bool(keys & item)


@dataclass(frozen=True)
class Heading:
    """The top of a table."""

    width: int
    header: tuple[str, ...] | None
    start: int
    """The number of lines before the first row of data."""
    titles: int = 0
    """How many of those are neither blank nor the header."""
    skips_rows: bool = False
    """Whether any of them could have been the header or a row, as a comment can't."""

    def report(self, space: Workspace, expected: Expectations) -> None:
        space.count(expected.name, self.titles, "lines skipped above the table")
        if self.skips_rows:
            space.guessed["start"] = f"line {self.start + 1}"
        if self.header and expected.role != "link" and not expected.names_the_ids(self.header):
            space.guessed["header"] = f"line {self.start}"


def find_dialect(
    head: str, expected: Expectations, spaces: bool = True
) -> tuple[str, Heading] | None:
    """The delimiter and the heading, unless the file is blank.

    A first line that names the ids settles both, so that no row has a say. `spaces` allows them
    as a last choice of delimiter.
    """
    known = expected.known
    every = head.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    lines = {at: line for at, line in enumerate(every) if not NOT_A_ROW.fullmatch(line)}
    if _is_comment_header(every[0], known):
        lines = {0: every[0][2:]} | lines
    if not lines:
        return None
    filled = [bool(line.strip()) for line in every]
    delimiter = _header_delimiter(lines[min(lines)], expected)
    delimiter = delimiter or _likeliest_delimiter(list(lines.values()), known, spaces)
    if delimiter is None:
        return UNIT_SEPARATOR, one_column_heading(lines, known)
    rows = {at: _split(line, delimiter) for at, line in lines.items()}
    return delimiter, find_heading(rows, filled, expected)


def find_heading(
    rows: Mapping[int, Row], filled: Sequence[bool], expected: Expectations
) -> Heading:
    """From the first rows by their line numbers. `filled` marks the lines that are not blank."""
    top = min(rows)
    opening = rows[top]
    is_user = opening[0] in expected.ids and key(opening[0]) not in expected.known
    if expected.names_the_ids(opening):
        if is_user:
            raise ReticentError(
                f"{expected.name}, line {top + 1} could be the header, or the row of user "
                f"{opening[0][:60]!r}. Start the file with a header whose first name is 'user'."
            )
        return Heading(len(opening), tuple(opening), top + 1, sum(filled[:top]))

    width = mode(map(len, rows.values()))
    first = top if is_user else _first_row(rows, width, expected.known)
    titles = sum(filled[:first])
    below = [row for at, row in rows.items() if at > first]
    if not is_user and (names_in(rows[first], expected.known) or _is_header(rows[first], below)):
        header = tuple(_without_trailing_blanks(rows[first], below))
        return Heading(len(header), header, first + 1, titles, first > top)
    width = len(_without_trailing_blanks([""] * width, list(rows.values())))
    return Heading(width, None, first, titles, first > top)


def one_column_heading(cells: Mapping[int, str], known: Set[str]) -> Heading:
    """Below a title, only a name that no item would have is taken for the header."""
    top = list(cells)[:MOST_TITLE_LINES]
    first = next((at for at in top if key(cells[at]) in ("item", "itemid")), top[0])
    header = (cells[first].strip('" '),) if key(cells[first]) in known else None
    return Heading(1, header, first + bool(header), top.index(first), first > top[0])


def _names_of(role: str, stated: str | None) -> set[str]:
    usual = {name for tier in NAMES[role] for name in tier}
    return usual | {key(stated)} if stated and not stated.isdecimal() else usual


def _is_comment_header(line: str, known: Set[str]) -> bool:
    """Some programs write the header as a comment."""
    names = re.split("[,;\t ]+", line[2:])
    return line.startswith("# ") and all(key(name) in known for name in names)


def _header_delimiter(line: str, expected: Expectations) -> str | None:
    """The one under which a line names the ids. Between spaces, a title's words could do so."""
    for delimiter in _DELIMITERS:
        if expected.names_the_ids(_split(line, delimiter)):
            return delimiter
    words = line.split()
    return " " if expected.names_the_ids(words) and set(map(key, words)) <= expected.known else None


def _likeliest_delimiter(lines: Sequence[str], known: Set[str], spaces: bool) -> str | None:
    """The one that reveals a header, or else cuts most lines into equally many cells."""

    def score(delimiter: str) -> tuple[int, float]:
        rows = [row for line in lines if len(row := _split(line, delimiter)) > 1]
        names = max((names_in(row, known) for row in rows[:MOST_TITLE_LINES]), default=0)
        return names, max(Counter(map(len, rows)).values(), default=0) / len(lines)

    scores = {delimiter: score(delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    names, even_share = scores[best]
    if names or even_share > 0.5:
        return best
    return " " if spaces and score(" ")[1] > 0.5 else None


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == UNIT_SEPARATOR:
        return [cell.strip() for cell in line.split("::")]
    line = (line.strip() if delimiter == " " else line)[: csv.field_size_limit()]
    cells = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(cells)]


def _first_row(rows: Mapping[int, Row], width: int, known: Set[str]) -> int:
    """The line of the header or, without one, of the first row that is no title."""
    top = list(rows)[:MOST_TITLE_LINES]
    opening = rows[top[0]]
    if names_in(opening, known) and sum(map(bool, opening)) == width:
        return top[0]  # a row below the header may hold more known words, such as "artist"
    likeliest = max(top, key=lambda at: names_in(rows[at], known))
    if names_in(rows[likeliest], known):
        return likeliest
    return next((at for at, row in rows.items() if not _is_title(row, width)), top[0])


def _has_number(row: Row) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _is_title(row: Row, width: int) -> bool:
    return not _has_number(row) and (len(row) != width or sum(map(bool, row)) == 1)


def names_in(row: Row, known: Set[str]) -> int:
    """An item may be called "Book", and a title "Ratings", without their rows being headers."""
    if _has_number(row[:1]) or (len(row) > 1 and sum(map(bool, row)) == 1):
        return 0
    names = sum(key(cell) in known for cell in row)
    return 0 if names == 1 and _has_number(row) and key(row[0]) not in known else names


def _is_header(first: Row, below: Sequence[Row]) -> bool:
    """For names that are not known. pandas numbers its columns, and leaves its index unnamed."""
    if len(first) > 1 and list(first) == [str(at) for at in range(len(first))]:
        recur = [any(first[at] in row[at : at + 1] for row in below) for at in (0, 1)]
        floats = all("." in row[-1] for row in below)
        return len(first) > 3 or floats or not (all(recur) if first[2:] else any(recur))
    if len(first) > 4 and all(map(str.isdecimal, first[1:])) and len(set(first)) == len(first):
        # The ids of a wide table's items, above ratings that have one digit.
        rated = all(_RATING.fullmatch(cell) for row in below for cell in row[1:])
        if rated and max(map(int, first[1:])) > 10:
            return True
        if _words_above_numbers(first[:1], [row[:1] for row in below]):
            return True
    unnamed_index = not first[0] and all(first[1:]) and all(row[0] for row in below)
    return (unnamed_index and len(first) > 2) or _words_above_numbers(first, below)


def _words_above_numbers(first: Row, below: Sequence[Row]) -> bool:
    """Or above codes. But a header has no gaps, and its names do not recur below it."""

    def digits(cell: str) -> int:
        return 2 if _NUMBER.fullmatch(cell) else any(map(str.isdigit, cell))

    rows = [row for row in below if len(row) == len(first) and row != first]
    columns = list(zip(first, zip(*rows, strict=True), strict=False))
    unnamed = any(name.lower() in _MISSING and any(cells) for name, cells in columns[1:])
    if _has_number(first) or unnamed or any(name and name in cells for name, cells in columns):
        return False
    return any(
        digits(name) < min(map(digits, filter(None, cells)), default=0) for name, cells in columns
    )


def _without_trailing_blanks(header: Row, rows: Sequence[Row]) -> Row:
    filled = (at for row in (header, *rows) for at, cell in enumerate(row) if cell)
    return header[: max(filled, default=len(header)) + 1]
