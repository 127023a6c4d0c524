"""Open a table in whatever format its first bytes show, and record where it came from."""

import glob
import hashlib
import re
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import scipy.sparse as sp
from scipy.io import mmread

from reticent.arrays import Sparse
from reticent.data.dataset import Provenance
from reticent.errors import ReticentError
from reticent.reading import limits
from reticent.reading.addresses import Server
from reticent.reading.formats.databases import postgresql_table, sqlite_table
from reticent.reading.formats.delimited import delimited_table
from reticent.reading.formats.dialect import Expectations
from reticent.reading.formats.json_lines import json_table
from reticent.reading.formats.lines import from_blocks, in_two_columns, other_layout
from reticent.reading.formats.spreadsheet import sheet_cells, sheet_lines, sheet_table
from reticent.reading.formats.stacking import stacked
from reticent.reading.formats.text import JSON_ARRAY, text_pieces
from reticent.reading.locations import (
    PARQUET_MAGIC,
    ZIP_FAULTS,
    ZIP_MAGIC,
    Location,
    narrowed,
    starts_with,
)
from reticent.reading.options import ReadOptions
from reticent.reading.table import Table
from reticent.reading.workspace import Workspace, failures_of, literal

_SQLITE_MAGIC = b"SQLite format 3"
_PYTHON_DICT = re.compile(r"\s*(\[\s*)?\{\s*u?'")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|rss|feed)\b", re.IGNORECASE)
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # around a table that was pasted from Markdown
_JSON = re.compile(r'(\s*(#|//|```).*\n)*+\s*(\[\s*)?\{\s*"|\s*\[\s*\[')


def open_table(
    space: Workspace, location: Location, spaces: bool = True, ids: Container[str] = ()
) -> Table:
    """`spaces` says whether they may part the cells of a text file. `ids` are known users."""
    guessed_before = dict(space.guessed)
    table = _open(space, location, spaces, ids)
    if location.table or location.query:
        table = replace(table, name=f"{location.name} ({location.table or 'a query'})")
    if location.role == "items":  # no user wrote its rows, so none can tip a guess
        space.guessed = guessed_before
    with failures_of(location.name):
        space.sources.append(Provenance(location.role, table.name, _sha256(location.paths)))
    return table


def _open(space: Workspace, location: Location, spaces: bool, ids: Container[str]) -> Table:
    if location.parts:
        parts = [narrowed(part, location.table, location.query) for part in location.parts]
        opened = (partial(_open, space, part, spaces, ids) for part in parts)
        table = stacked(space, location.name, opened)
        space.merge_notes((part.name for part in parts), location.name)
        return table
    content = location.content
    with failures_of(location.name, *ZIP_FAULTS):
        if isinstance(content, Server):
            return postgresql_table(space, location, content)
        if isinstance(content, list):
            expected = Expectations(location.name, location.role, space.options, ids)
            return _files(space, location, content, expected, spaces)
        if sp.issparse(content):
            return _frame(space, _whole(location), _from_sparse(content, space.options))
        return _frame(space, _whole(location), content)


def _files(
    space: Workspace, location: Location, paths: list[Path], expected: Expectations, spaces: bool
) -> Table:
    path = paths[0]
    if starts_with(path, _SQLITE_MAGIC):
        return sqlite_table(space, location, path)
    if starts_with(path, PARQUET_MAGIC):
        return parquet_table(space, _whole(location).name, paths, location.root)
    if len(paths) > 1:
        raise ReticentError(f"{location.name} is a folder of several files. Name the files.")
    if starts_with(path, b"%%MatrixMarket"):
        with failures_of(location.name, ValueError):
            matrix = _from_sparse(sp.coo_array(mmread(path)), space.options)
        return _frame(space, location, matrix)
    if starts_with(path, b"\xd0\xcf\x11\xe0"):
        raise ReticentError(
            f"{location.name} is an old or locked workbook. Save it as xlsx or CSV."
        )
    if not starts_with(path, ZIP_MAGIC) or location.query:
        return _text(space, expected, text_pieces(space, _whole(location).name, path), spaces)
    cells = sheet_cells(space, location.name, path, location.table)
    if location.role == "ratings" and space.options.layout in ("lists", "blocks"):
        return _text(space, expected, iter([sheet_lines(cells)]), spaces)
    return sheet_table(space, expected, cells)


def _whole(location: Location) -> Location:
    if location.table or location.query:
        raise ReticentError(
            f"{location.name} is not a database, so drop {location.flag}table "
            f"and {location.flag}query."
        )
    return location


def _text(space: Workspace, expected: Expectations, pieces: Iterator[str], spaces: bool) -> Table:
    name = expected.name
    rated = expected.role == "ratings"
    layout = space.options.layout if rated else None
    head = next(pieces, "")
    # Only where no cell has line breaks can a fence be told by its line alone.
    unfenced = (_FENCE.sub("", piece) if "`" in piece else piece for piece in chain([head], pieces))
    if _JSON.match(head):
        return json_table(space, name, unfenced, bool(JSON_ARRAY.match(_FENCE.sub("", head))))
    if _MARKUP.match(head):
        raise ReticentError(f"{name} is XML or a web page. Export the table as CSV or JSON.")
    if _PYTHON_DICT.match(head):
        raise ReticentError(
            f"{name} is not JSON, which has double quotes. It looks like Python's dicts, so "
            "convert each line with json.dumps(ast.literal_eval(line))."
        )
    if layout in ("lists", "blocks"):
        rows = in_two_columns(space, name, unfenced) if layout == "lists" else from_blocks(unfenced)
        return delimited_table(space, expected, next(rows), rows, spaces)
    if rated and not layout and (other := other_layout(head, expected.known)):
        raise ReticentError(f"{name} seems to have {other[1]}. If so, give: --layout {other[0]}")
    return delimited_table(space, expected, head, pieces, spaces)


def parquet_table(space: Workspace, name: str, paths: list[Path], root: Path | None) -> Table:
    """Folders such as year=2024 below `root` add columns. DuckDB would take those above it too."""
    files = ", ".join(literal(glob.escape(str(path.absolute()))) for path in paths)
    counted = space.sql.sql(f"SELECT sum(num_rows) FROM parquet_file_metadata([{files}])")
    limits.check_count(name, counted.fetchall()[0][0], limits.ROWS, "rows")
    relation = f"read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
    own = set(map(str.lower, space.sql.sql(f"FROM {relation}").columns))
    partitions = [_partitions(path.relative_to(root)) for path in paths] if root else []
    columns = ["*"]
    for column in dict.fromkeys(chain.from_iterable(partitions)):
        if column.lower() not in own:
            values = ", ".join(literal(part.get(column, "")) for part in partitions)
            quoted = column.replace('"', '""')
            columns.append(f'[{values}][file_index::BIGINT + 1] AS "{quoted}"')
    return Table.of(space, name, f"(SELECT {', '.join(columns)} FROM {relation})")


def _partitions(path: Path) -> dict[str, str]:
    pairs = (
        folder.replace("__HIVE_DEFAULT_PARTITION__", "").split("=", 1)
        for folder in path.parent.parts
    )
    return {unquote(pair[0]): unquote(pair[1]) for pair in pairs if len(pair) == 2 and pair[0]}


def _frame(space: Workspace, location: Location, frame: Any) -> Table:
    index = getattr(getattr(frame, "index", None), "names", ())  # of pandas, which may hold the ids
    if any(index) or (index and location.role == "ratings" and space.options.layout == "wide"):
        # A pivot over a list of values has that list's name above the items' names.
        frame = frame.set_axis(frame.columns.get_level_values(-1).astype(str), axis=1)
        frame = frame.reset_index(allow_duplicates=True)
    name = space.new_name()
    space.sql.register(name, frame)
    if not hasattr(frame, "shape"):  # a stream, which can be read only once
        stream = name
        name = space.new_name()
        space.sql.execute(f"CREATE TABLE {name} AS FROM {stream}")
    return Table.of(space, location.name, name)


def _from_sparse(matrix: Sparse, options: ReadOptions) -> pa.Table:
    """Users and items are the numbers of rows and columns. A stored 0 is a rating, but no like."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ReticentError("A sparse matrix needs real numbers, with a row for each user.")
    cells = matrix.tocsr().tocoo()
    table = pa.table({"user": cells.row, "item": cells.col, "rating": cells.data.astype(float)})
    return table.filter(cells.data != 0) if options.implicit else table


def _sha256(paths: list[Path]) -> str | None:
    """Of the files end to end. A database has none, since it holds more than the table."""
    if not paths or starts_with(paths[0], _SQLITE_MAGIC):
        return None
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as data:
            hashlib.file_digest(data, lambda: digest)
    return digest.hexdigest()
