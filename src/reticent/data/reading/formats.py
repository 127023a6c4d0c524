"""Open a table in whatever format its first bytes show, and record where it came from."""

import glob
import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from reticent.data.dataset import Source
from reticent.data.reading import limits
from reticent.data.reading.addresses import Server
from reticent.data.reading.databases import postgresql_table, sqlite_table
from reticent.data.reading.delimited import delimited_table
from reticent.data.reading.json_lines import json_table
from reticent.data.reading.layouts import (
    PARQUET_MAGIC,
    ZIP_FAULTS,
    ZIP_MAGIC,
    Location,
    starts_with,
)
from reticent.data.reading.spreadsheet import sheet_pieces
from reticent.data.reading.table import Table
from reticent.data.reading.text import text_pieces
from reticent.data.reading.workspace import Workspace, failures_of, literal
from reticent.errors import ReticentError

_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # around a table that was pasted from Markdown
_JSON = re.compile(r'(\s*(#|//).*\n)*+\s*(\[\s*)?\{\s*"|\s*\[\s*\[')


def open_table(space: Workspace, location: Location, spaces: bool = True) -> Table:
    """`spaces` says whether they may part the cells of a text file."""
    sha256 = None
    with failures_of(location.name, *ZIP_FAULTS):
        if isinstance(location.content, Server):
            table = postgresql_table(space, location, location.content)
        elif isinstance(location.content, list):
            table, sha256 = _files(space, location, location.content, spaces)
        else:
            table = _frame(space, _whole(location), location.content)
    if location.table or location.query:
        table = replace(table, name=f"{location.name} ({location.table or 'a query'})")
    space.sources.append(Source(location.role, table.name, sha256))
    return table


def _files(
    space: Workspace, location: Location, paths: list[Path], spaces: bool
) -> tuple[Table, str | None]:
    if starts_with(paths[0], b"SQLite format 3"):
        return sqlite_table(space, location, paths[0]), None
    if starts_with(paths[0], PARQUET_MAGIC):
        return parquet_table(space, _whole(location).name, paths), _sha256(paths)
    if len(paths) > 1:
        raise ReticentError(
            f"{location.name} is several files, and only Parquet parts make one table. "
            "Name each file, with --shared-items if they have one catalogue."
        )
    if starts_with(paths[0], b"\xd0\xcf\x11\xe0"):
        raise ReticentError(
            f"{location.name} is an old or locked workbook. Save it as xlsx or CSV."
        )
    if starts_with(paths[0], ZIP_MAGIC) and not location.query:
        pieces = sheet_pieces(space, location.name, paths[0], location.table)
    else:
        pieces = text_pieces(space, _whole(location).name, paths[0])
    return _text(space, location.name, pieces, spaces), _sha256(paths)


def _whole(location: Location) -> Location:
    if location.table or location.query:
        raise ReticentError(
            f"{location.name} is not a database, so drop {location.flag}table "
            f"and {location.flag}query."
        )
    return location


def _text(space: Workspace, name: str, pieces: Iterator[str], spaces: bool) -> Table:
    pieces = (_FENCE.sub("", piece) if "`" in piece else piece for piece in pieces)
    head = next(pieces, "")
    if _JSON.match(head):
        return json_table(space, name, chain([head], pieces))
    return delimited_table(space, name, head, pieces, spaces)


def parquet_table(space: Workspace, name: str, paths: list[Path]) -> Table:
    files = ", ".join(literal(glob.escape(str(path.resolve()))) for path in paths)
    counted = space.sql.sql(f"SELECT sum(num_rows) FROM parquet_file_metadata([{files}])")
    limits.check_count(name, counted.fetchall()[0][0], limits.ROWS, "rows")
    source = f"read_parquet([{files}], union_by_name = true, hive_types_autocast = false)"
    return Table.of(space, name, source)


def _frame(space: Workspace, location: Location, frame: Any) -> Table:
    if any(getattr(getattr(frame, "index", None), "names", ())):  # pandas, indexed by its ids
        frame = frame.reset_index(allow_duplicates=True)
    name = space.new_name()
    space.sql.register(name, frame)
    if not hasattr(frame, "shape"):  # a stream, which can be read only once
        stream, name = name, space.new_name()
        space.sql.execute(f"CREATE TABLE {name} AS FROM {stream}")
    return Table.of(space, location.name, name)


def _sha256(paths: list[Path]) -> str:
    """Of the files end to end."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as data:
            hashlib.file_digest(data, lambda: digest)
    return digest.hexdigest()
