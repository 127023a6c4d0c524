"""Bytes to text, in pieces that end with a line, within the limits."""

import codecs
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

import charset_normalizer
from xopen import xopen

from reticent.errors import ReticentError
from reticent.reading import limits
from reticent.reading.workspace import Workspace, failures_of

JSON_ARRAY = re.compile(r'\s*\[\s*\{\s*"')
SAMPLE_BYTES = 32 * 2**20


def text_pieces(space: Workspace, name: str, path: Path) -> Iterator[str]:
    """Every line ends in a line feed, whatever it ended in before. A JSON array has no lines."""
    encoding = space.options.encoding or _encoding(space, name, path)
    size = 0
    line = 1
    array = False
    with _decompressed(name, path) as data:
        try:
            text = TextIOWrapper(data, encoding)
            while piece := text.read(limits.LINE_LENGTH) + text.readline(limits.LINE_LENGTH):
                piece = piece if size else piece.removeprefix("\ufeff")
                array = array if size else bool(JSON_ARRAY.match(piece))
                size += len(piece)
                limits.check_unzipped(name, size, path.stat().st_size)
                if not array:
                    _check_lines(name, piece, line)
                line += piece.count("\n")
                yield piece if array or piece.endswith("\n") else piece + "\n"
        except LookupError:
            raise ReticentError(f"There is no --encoding {encoding!r}. Try cp1252.") from None
        except UnicodeError as error:
            raise ReticentError(
                f"{name} is not all {encoding} text. Name its encoding with --encoding."
            ) from error


@contextmanager
def _decompressed(name: str, path: Path) -> Iterator[BinaryIO]:
    """Opened without its name, so that xopen goes by the contents. Each codec has its own error."""
    with (
        failures_of(name, Exception),
        os.fdopen(os.open(path, os.O_RDONLY), "rb") as file,
        xopen(file, "rb", threads=0) as data,
    ):
        yield data


def _encoding(space: Workspace, name: str, path: Path) -> str:
    with _decompressed(name, path) as data:
        sample = data.read(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES:
        sample = _whole_characters(sample)
    guess = charset_normalizer.from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"],
        preemptive_behaviour=False,
        # A table is not prose, so go by what decodes and not by how much it looks like language.
        steps=1,
        chunk_size=1,
        threshold=math.inf,
    ).best()
    if guess is None:
        raise ReticentError(
            f"{name} is not a table in a known format. If it is text, name its --encoding."
        )
    if not guess.encoding.startswith("utf"):
        space.guessed["encoding"] = guess.encoding
        if _has_unicode_line(sample):
            space.guessed["mixed_encoding"] = guess.encoding
        space.note(f"{name}: read as Western European text; --encoding overrides that.")
    return codecs.lookup(guess.encoding).name


def _whole_characters(sample: bytes) -> bytes:
    """Cut before a line feed, at a length that is whole in UTF-16 and UTF-32 too."""
    end = sample.rfind(b"\n")
    wide = b"\0" in sample[end - 1 : end + 2]
    return sample[: end - end % (4 if b"\0\0" in sample[:4] else 2)] if wide else sample[:end]


def _has_unicode_line(sample: bytes) -> bool:
    """Whether some line is UTF-8 beyond ASCII, so that a few stray bytes may have misled."""
    lines = (line for line in sample.splitlines() if not line.isascii())
    return any("\ufffd" not in line.decode(errors="replace") for line in lines)


def _check_lines(name: str, piece: str, first_line: int) -> None:
    """Only the last line of a piece can be too long."""
    last = piece.rfind("\n", 0, -1) + 1
    if len(piece.rstrip("\n")) - last >= limits.LINE_LENGTH:
        line = first_line + piece.count("\n", 0, last)
        raise ReticentError(
            f"{name}, line {line:,} reaches the limit of {limits.LINE_LENGTH:,} characters. "
            "A table needs one row on each line."
        )
    if "\0" in piece:
        line = first_line + piece.count("\n", 0, piece.index("\0"))
        raise ReticentError(
            f"{name}, line {line:,} holds a NUL byte, so it is damaged or is not text. "
            "If it is UTF-16, use --encoding utf-16-le."
        )
