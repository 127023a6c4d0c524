"""Where the table in a text file starts, and what parts its cells.

DuckDB's sniffer misses `::` and spaces, takes a title for the header, and takes the first row of
words for one too. Knowing the usual names of columns settles these.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from statistics import mode

from reticent.reading.columns import key

SAMPLE_LINES = 200
MOST_TITLE_LINES = 50
UNIT_SEPARATOR = "\x1f"  # stands in for `::`, and parts nothing in a file of one column
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_RATING = re.compile(r"(-?\d([.,]\d+)?|10(\.0)?|NA|nan)?")
_NOT_A_ROW = re.compile(r"[\s,;|\"]*|sep=.|[#%] .*")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    width: int
    header: tuple[str, ...] | None
    start: int
    """The number of lines before the first row of data."""
    titles: int
    """How many of those are neither blank nor the header."""
    skips_rows: bool
    """Whether any of them could have been the header or a row, as a comment can't."""


def find_dialect(head: str, known: Set[str], spaces: bool = True) -> Dialect | None:
    """Nothing if the file is blank. `spaces` allows them as a last choice of delimiter."""
    every = head.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    lines = {at: line for at, line in enumerate(every) if not _NOT_A_ROW.fullmatch(line)}
    # Some programs write the header as a comment.
    lines |= {at: line[2:] for at, line in enumerate(every[:1]) if _is_comment_header(line, known)}
    if not lines:
        return None
    delimiter = _delimiter(list(lines.values()), known, spaces)
    top = sorted(lines)[:MOST_TITLE_LINES]
    if delimiter is None:
        # Below a title, only a name that no item would have is taken for the header.
        first = next((at for at in top if key(lines[at]) in ("item", "itemid")), top[0])
        name = (lines[first].strip('" '),) if key(lines[first]) in known else None
        start = first + bool(name)
        return Dialect(UNIT_SEPARATOR, 1, name, start, top.index(first), first > top[0])

    rows = {at: _split(lines[at], delimiter) for at in sorted(lines)}
    width = mode(map(len, rows.values()))
    first = max(top, key=lambda at: _names_in(rows[at], known))
    if not _names_in(rows[first], known):
        first = next((at for at, row in rows.items() if not _is_title(row, width)), min(rows))
    elif _names_in(opening := rows[top[0]], known) and sum(map(bool, opening)) == width:
        first = top[0]  # a row below the header may hold more known words, such as "artist"
    titles = sum(bool(line.strip()) for line in every[:first])
    below = [row for at, row in rows.items() if at > first]
    if _names_in(rows[first], known) or _is_header(rows[first], below):
        header = tuple(_without_trailing_blanks(rows[first], below))
        return Dialect(delimiter, len(header), header, first + 1, titles, first > top[0])
    width = len(_without_trailing_blanks([""] * width, list(rows.values())))
    return Dialect(delimiter, width, None, first, titles, first > top[0])


def other_layout(head: str, known: Set[str]) -> tuple[str, str] | None:
    """The `--layout` that a text seems to have instead of being a table, and a description."""
    lines = [line for line in head.split("\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    if len(lines) > 1 and re.fullmatch(r"\d+:\s*", lines[0]) and lines[1][0].isdigit():
        return "blocks", f"a line such as {lines[0].strip()!r} above each item's ratings"
    rows = [re.split(r"[\s,;:|]+", line.strip()) for line in lines]
    widths = Counter(map(len, rows))
    ids_only = all(re.fullmatch(r"[\w-]*\d[\w-]*", cell) for row in rows[1:] for cell in row)
    uneven = len(widths) > 2 and max(widths.values()) < 0.7 * len(rows)
    if (
        uneven
        and ids_only
        and len({row[0] for row in rows}) == len(rows)
        and not _names_in(rows[0], known)
    ):
        return "lists", "a user and then their items on each line"
    return None


def _is_comment_header(line: str, known: Set[str]) -> bool:
    return line.startswith("# ") and all(
        key(name) in known for name in re.split("[,;\t ]+", line[2:])
    )


def _delimiter(lines: Sequence[str], known: Set[str], spaces: bool) -> str | None:
    """The one that reveals a header, or else cuts most lines into equally many cells."""

    def score(delimiter: str) -> tuple[int, float]:
        rows = [row for line in lines if len(row := _split(line, delimiter)) > 1]
        names = max((_names_in(row, known) for row in rows[:MOST_TITLE_LINES]), default=0)
        return names, max(Counter(map(len, rows)).values(), default=0) / len(lines)

    scores = {mark: score(mark) for mark in (UNIT_SEPARATOR, "\t", ";", ",", "|")}
    best = max(scores, key=scores.__getitem__)
    if scores[best][0] or scores[best][1] > 0.5:
        return best
    return " " if spaces and score(" ")[1] > 0.5 else None


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == UNIT_SEPARATOR:
        return [cell.strip() for cell in line.split("::")]
    line = (line.strip() if delimiter == " " else line)[: csv.field_size_limit()]
    cells = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(cells)]


def _has_number(row: Sequence[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _is_title(row: Sequence[str], width: int) -> bool:
    return not _has_number(row) and (len(row) != width or sum(map(bool, row)) == 1)


def _names_in(row: Sequence[str], known: Set[str]) -> int:
    """An item may be called "Book", and a title "Ratings", without their rows being headers."""
    if _has_number(row[:1]) or (len(row) > 1 and sum(map(bool, row)) == 1):
        return 0
    names = sum(key(cell) in known for cell in row)
    return 0 if names == 1 and _has_number(row) and key(row[0]) not in known else names


def _is_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """For names that are not known. pandas numbers its columns, and leaves its index unnamed."""
    if len(first) > 1 and list(first) == [str(at) for at in range(len(first))]:
        recur = [any(row[at:][:1] == [first[at]] for row in below) for at in (0, 1)]
        floats = all("." in row[-1] for row in below)
        return len(first) > 3 or floats or not (all(recur) if first[2:] else any(recur))
    if len(first) > 4 and all(map(str.isdecimal, first[1:])) and len(set(first)) == len(first):
        # The ids of a wide table's items, above ratings that have one digit.
        rated = all(_RATING.fullmatch(cell) for row in below for cell in row[1:])
        if (rated and max(map(int, first[1:])) > 10) or _differs_from(
            first[:1], [r[:1] for r in below]
        ):
            return True
    unnamed_index = not first[0] and all(first[1:]) and all(row[0] for row in below)
    return (unnamed_index and len(first) > 2) or _differs_from(first, below)


def _differs_from(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether words stand above numbers or codes, as in a header of unknown names."""

    def digits(cell: str) -> int:
        return 2 if _NUMBER.fullmatch(cell) else any(map(str.isdigit, cell))

    columns = zip(*(row for row in below if len(row) == len(first)), strict=True)
    return not _has_number(first) and any(
        digits(name) < min((digits(cell) for cell in cells if cell), default=0)
        for name, cells in zip(first, columns, strict=False)
    )


def _without_trailing_blanks(header: list[str], rows: Sequence[Sequence[str]]) -> list[str]:
    filled = (at for row in (header, *rows) for at, cell in enumerate(row) if cell)
    return header[: max(filled, default=len(header)) + 1]
