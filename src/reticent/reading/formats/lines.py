"""Text that has lines but no columns (`--layout lists` and `blocks`), made into delimited text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import count

from reticent.reading.columns import find_column
from reticent.reading.formats.dialect import SAMPLE_LINES, names_in
from reticent.reading.workspace import Workspace

ID_IN_LIST = r"[^\s,;|\"'\[\]]+"
_BLOCK_START = re.compile(r"\s*(\w+):\s*")


def other_layout(head: str, known: Set[str]) -> tuple[str, str] | None:
    """The `--layout` that a text seems to have instead of being a table, and a description."""
    lines = [line for line in head.split("\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    if len(lines) > 1 and re.fullmatch(r"\d+:\s*", lines[0]) and lines[1][0].isdigit():
        return "blocks", f"a line such as {lines[0].strip()!r} above each item's ratings"
    rows = [re.split(r"[\s,;:|]+", line.strip()) for line in lines]
    if len(set(map(len, rows))) > 1 and _start_with_lengths(rows):
        return "lists", "a number of items and then those items on each line"
    widths = Counter(map(len, rows))
    ids_only = all(re.fullmatch(r"[\w-]*\d[\w-]*", cell) for row in rows[1:] for cell in row)
    uneven = len(widths) > 2 and max(widths.values()) < 0.7 * len(rows)
    one_line_each = len({row[0] for row in rows}) == len(rows)
    if uneven and ids_only and one_line_each and not names_in(rows[0], known):
        return "lists", "a user and then their items on each line"
    return None


def in_two_columns(space: Workspace, name: str, pieces: Iterable[str]) -> Iterator[str]:
    """From lines that each hold a user, or else their own length, and then any number of items."""
    header = "user\titems\n"
    numbers = None
    for piece in pieces:
        lines = re.sub(r"(?m)^( *[\w-]+):", r"\1 ", piece).split("\n")
        rows = [cells for line in lines if (cells := re.findall(ID_IN_LIST, line))]
        if header and rows and find_column("", rows[0][:1], "user") is not None:
            del rows[0]
        elif header and _start_with_lengths(rows):
            numbers = count()
            space.guessed["lengths"] = "the lines start with their length"
            space.note(f"{name}: lines start with their length, so users are numbered from 0.")
        if numbers:
            rows = [[str(next(numbers)), *items] for _, *items in rows]
        yield header + "".join(f"{user}\t{' '.join(items)}\n" for user, *items in rows)
        header = ""


def _start_with_lengths(rows: Sequence[Sequence[str]]) -> bool:
    counted = sum(row[0] == str(len(row) - 1) for row in rows)
    repeated = len({row[0] for row in rows}) < len(rows)  # users 1, 2 and 3 may have so many items
    return repeated and counted >= max(5, 0.9 * len(rows))


def from_blocks(pieces: Iterable[str]) -> Iterator[str]:
    """From a line such as "17:" for each item, above lines of user, rating and maybe time."""
    item = None
    for piece in pieces:
        lines = piece.split("\n")
        for at, line in enumerate(lines):
            if start := _BLOCK_START.fullmatch(line):
                width = lines[at + 1].count(",") + 2 if item is None else 0
                item = start[1]
                lines[at] = ",".join(["item", "user", "rating", "time"][:width])
            elif line.strip():
                lines[at] = f"{item or ''},{line}"
        yield "\n".join(lines)
