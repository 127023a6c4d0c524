"""Bytes to text, in pieces that end with a line, within the limits."""

import bz2
import codecs
import gzip
import lzma
import math
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from reticent.data.reading import limits
from reticent.data.reading.workspace import Workspace, failures_of
from reticent.errors import ReticentError

SAMPLE_BYTES = 32 * 2**20
_OPENERS: dict[bytes, Callable[..., IO[Any]]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def text_pieces(space: Workspace, name: str, path: Path, magic: bytes) -> Iterator[str]:
    """Every line ends in a line feed, whatever it ended in before."""
    opener = next((opener for mark, opener in _OPENERS.items() if magic.startswith(mark)), open)
    size, zipped, line = 0, path.stat().st_size, 1
    with failures_of(name, EOFError, zlib.error, lzma.LZMAError):
        encoding = space.options.encoding or _encoding(space, name, opener(path, "rb"))
        try:
            with opener(path, "rt", encoding=encoding) as text:
                while piece := text.read(limits.LINE_LENGTH) + text.readline(limits.LINE_LENGTH):
                    piece = piece if size else piece.removeprefix("\ufeff")
                    size += len(piece)
                    limits.check_unzipped(name, size, zipped)
                    _check_lines(name, piece, line)
                    line += piece.count("\n")
                    yield piece if piece.endswith("\n") else piece + "\n"
        except LookupError:
            raise ReticentError(f"There is no --encoding {encoding!r}. Try cp1252.") from None
        except UnicodeError as error:
            raise ReticentError(
                f"{name} is not all {encoding} text. Name its encoding with --encoding."
            ) from error


def _encoding(space: Workspace, name: str, stream: IO[bytes]) -> str:
    with stream:
        sample = stream.read(SAMPLE_BYTES)
    whole_lines = sample[: sample.rfind(b"\n")] if len(sample) == SAMPLE_BYTES else sample
    guess = charset_normalizer.from_bytes(
        whole_lines,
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
    encoding = codecs.lookup(guess.encoding).name
    if not encoding.startswith("utf"):
        space.notes.append(f"{name}: read as Western European text; --encoding overrides that.")
    return encoding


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
