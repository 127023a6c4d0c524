"""Results go to stdout and notes to stderr. Users' text stays text in both."""

import codecs
import dataclasses
import io
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal, TypeAlias

import typer

from reticent.escaping import escape_controls

JsonFlag: TypeAlias = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]

_IN_ASCII = {"ε": "epsilon", "δ": "delta", "×": "x", "±": "+/-", "≤": "<=", "≥": ">=", "−": "-"}


def fit_streams() -> None:
    """Spell out or escape what the terminal's encoding lacks, as in a pipe on Windows."""
    codecs.register_error("reticent", _spelt_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="reticent")


def _spelt_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(sign, ascii(sign)[1:-1]) for sign in lacking), error.end


def printable(text: object) -> str:
    """One harmless line."""
    return escape_controls(str(text).replace("\n", " "))


def say(text: str = "") -> None:
    print(escape_controls(text))


def note(text: str) -> None:
    print(escape_controls(text), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str = "") -> None:
    """`align` holds an l or r per column. The default is left for the first, right for others."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, side in zip(header, (align or "l").ljust(len(header), "r"), strict=True):
        justify: Literal["left", "right"] = "left" if side == "l" else "right"
        table.add_column(Text(printable(name)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


def print_json(value: object) -> None:
    print(json.dumps(_plain(value), indent=2, allow_nan=False))


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {part.name: _plain(getattr(value, part.name)) for part in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if hasattr(value, "tolist"):  # NumPy arrays and scalars
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
