"""Tell a text's well-formed records from its malformed lines, in constant memory.

DuckDB can list the lines that it rejects, but it holds kilobytes for each, and after an open quote
it skips good rows too.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from reticent.data.reading import limits

_BLANK = re.compile(r"[\s,;|]*")


class Run(NamedTuple):
    """Whole records, or else one malformed line."""

    text: str
    line: int
    malformed: bool


class Grammar:
    """What DuckDB takes for a record. Without an `escape`, quotes are plain text."""

    def __init__(self, delimiter: str, width: int, escape: str) -> None:
        mark, space = re.escape(delimiter), "" if delimiter == " " else " "
        cell, surplus = f"[^{mark}\n]*+", mark
        if escape:
            inside = r'[^"]++|""' if escape == '"' else r'[^"\\]++|\\.'
            opening, closing = (' ?"', '" *+') if space else ('"', '"')
            cell = f"(?>{opening}(?:{inside})*+{closing}|(?!{opening}){cell})"
            surplus = f'{mark}(?:"")?'
        start = f"{cell}(?:{mark}{cell})"
        self._width = width
        self._records = re.compile(f"(?:{start}{{{width - 1}}}(?:{surplus})*+\n|\n)*+")
        self._long = re.compile(f"{start}{{{width},}}+\n")
        self._short = re.compile(f"{start}*+\n")

    def runs(self, path: Path) -> Iterator[Run]:
        """All of the file, in order. A line of nothing but padding comes as an empty one."""
        text, at, line = "", 0, 1
        with path.open(encoding="utf-8", newline="\n") as file:
            while True:
                if len(text) - at < limits.LINE_LENGTH:  # how far a quoted cell may reach
                    if more := file.read(2 * limits.LINE_LENGTH) + file.readline():
                        text, at = text[at:] + more, 0
                    elif at == len(text):
                        return
                if (found := self._records.match(text, at)) and found.end() > at:
                    end, run = found.end(), Run(found[0], line, malformed=False)
                else:
                    end = text.index("\n", at) + 1
                    blank = _BLANK.fullmatch(text, at, end)
                    run = Run("\n" if blank else text[at:end], line, malformed=not blank)
                yield run
                at, line = end, line + run.text.count("\n")

    def fault(self, line: str) -> str:
        if self._long.fullmatch(line):
            return f"has more than the table's {self._width} cells"
        if self._short.fullmatch(line):
            return f"has fewer than the table's {self._width} cells"
        return "has a quote that is not closed at the end of a cell"
