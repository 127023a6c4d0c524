"""The grammar of delimited text: where each record ends, and what its cells hold.

A record is read from its own text and the dialect alone, so no row changes how another is read.
Python's csv module and DuckDB both pass over good rows after a stray quote, or take the lines of a
long cell for rows. So DuckDB is given only plain lines, which can be read in just one way.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from mmap import mmap

LINE_BREAK = b"\0"
"""Stands for a line break inside a cell of a plain line. No input may hold it."""
_DOUBLED = rb'"(?P<doubled>[^"]*+(?:""[^"]*+)*+)"'
_BACKSLASHED = rb'"(?P<backslashed>[^"\\]*+(?:\\.[^"\\]*+)*+)"'
_NEVER = b"(?!)"
_FENCE = re.compile(rb"```\w*")  # around a table that was pasted from Markdown
_RUN_BYTES = 2**20

Text = bytes | mmap


@dataclass(frozen=True)
class Record:
    text: bytes
    """As it is written, with its last line break."""
    cells: list[bytes] | None
    """None if a quote is not closed at the end of a cell. The record is then its first line."""
    ambiguous: bool = False
    """Whether a backslash precedes a closing quote, which some programs mean as an escape."""

    @property
    def blank(self) -> bool:
        if self.cells is None:
            return False
        return not b"".join(self.cells).strip() or bool(_FENCE.fullmatch(self.text[:-1]))


@dataclass(frozen=True)
class Grammar:
    delimiter: bytes
    width: int
    backslashes: bool = False
    """Whether a backslash inside quotes is always an escape."""

    def parse(self, text: Text) -> Iterator[bytes | Record]:
        """Runs of plain lines, and the records between them. `text` ends with a line break."""
        at = 0
        while at < len(text):
            run = self._plain_lines.match(text, at, at + _RUN_BYTES)
            if run:
                yield run[0]
                at = run.end()
            else:
                record = self.record(text, at)
                yield record
                at += len(record.text)

    def record(self, text: Text, start: int = 0) -> Record:
        cells = []
        ambiguous = False
        at = start
        while cell := self._cell.match(text, at):
            at = cell.end()
            if cell["doubled"] is not None:
                cells.append(cell["doubled"].replace(b'""', b'"'))
                ambiguous |= cell["doubled"].endswith(b"\\")
            elif cell["backslashed"] is not None:
                cells.append(re.sub(rb'\\([\\"])', rb"\1", cell["backslashed"]))
            else:
                cells.append(cell["bare"])
            if cell["last"]:
                return Record(text[start:at], cells, ambiguous)
        return Record(text[start : text.find(b"\n", start) + 1], None)

    def plain_line(self, cells: list[bytes]) -> bytes:
        padded = [*cells, *[b""] * self.width][: self.width]
        quoted = (b'"' + cell.replace(b'"', b'""') + b'"' for cell in padded)
        return self.delimiter.join(quoted).replace(b"\n", LINE_BREAK) + b"\n"

    def is_plain(self, text: bytes) -> bool:
        """Whether every line is. Most files have no quotes, and then the delimiters show it."""
        if self.width > 1 and self.delimiter != b" ":
            marks = text.translate(None, bytes(set(range(256)) - set(b'"\n' + self.delimiter)))
            line = self.delimiter * (self.width - 1) + b"\n"
            if marks == line * (len(marks) // len(line)):
                return True
        return bool(self._plain_lines.fullmatch(text))

    @cached_property
    def _cell(self) -> re.Pattern[bytes]:
        """A cell, and the delimiter or the line break after it."""
        delimiter = re.escape(self.delimiter)
        doubled = _NEVER + _DOUBLED if self.backslashes else _DOUBLED
        # Those who write tabs or bars seldom quote, so there a stray quote is part of the text.
        opening = b'(?! *")' if self.delimiter in b",;" else b""
        bare = rb"%s(?P<bare>[^%s\n]*+)" % (opening, delimiter)
        cell = rb"(?: *+(?:%s|%s)|%s)" % (doubled, _BACKSLASHED, bare)
        indent = b" *+" if self.delimiter == b" " else b""
        end = rb"(?: *+(?P<last>\n)| *%s)" % delimiter
        return re.compile(indent + cell + end, re.DOTALL)

    @cached_property
    def _plain_lines(self) -> re.Pattern[bytes]:
        """Whole rows of one line each, with no backslash inside quotes and no padding outside."""
        delimiter = re.escape(self.delimiter)
        repeat = b"++" if self.delimiter == b" " else b"*+"
        cell = rb'(?>"[^"\\\n]*+(?:""[^"\\\n]*+)*+"|[^"%s\n]%s)' % (delimiter, repeat)
        row = rb"(?!```)%s(?:%s%s){%d}" % (cell, delimiter, cell, self.width - 1)
        return re.compile(rb"(?:%s\n|\n)++" % row)
