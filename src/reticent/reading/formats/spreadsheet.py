"""A sheet of an xlsx workbook, with every cell as text."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path

import fastexcel
import pyarrow as pa

from reticent.errors import ReticentError, listing
from reticent.reading import limits
from reticent.reading.columns import key, known_names
from reticent.reading.formats.dialect import (
    MOST_TITLE_LINES,
    NOT_A_ROW,
    SAMPLE_LINES,
    Expectations,
    find_heading,
    one_column_heading,
)
from reticent.reading.table import EmptyTableError, Table, filled_rows, positions
from reticent.reading.workspace import Workspace, failures_of

_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def sheet_cells(space: Workspace, name: str, path: Path, sheet: str | None) -> pa.Table:
    """From the sheet's first line, in columns called c0, c1 and so on."""
    _check_size(name, path)
    with failures_of(name, fastexcel.FastExcelError):
        book = fastexcel.read_excel(path.read_bytes())
        if sheet is not None and sheet not in book.sheet_names:
            raise ReticentError(
                f"{name} has no sheet {sheet!r}. Its sheets are: {listing(book.sheet_names)}."
            )
        chosen = _load(book, sheet or _likeliest_sheet(space, book))
        cells, failed = chosen.to_arrow_with_errors()
    if sheet is None and len(book.sheet_names) > 1:
        space.note(f"{name}: read the sheet {chosen.name!r}; --table picks another.")
    columns = [column.to_numpy(zero_copy_only=False) for column in cells.columns]
    for error in failed.errors if failed else ():
        row, column = error.offset_position
        columns[column][row] = _error_text(error.detail)
    texts = (pa.array(column, pa.string()).fill_null("") for column in columns)
    return pa.table({f"c{at}": column for at, column in enumerate(texts)})


def sheet_lines(cells: pa.Table) -> str:
    """For the layouts that have lines and no columns."""
    return "".join(",".join(filter(None, row)) + "\n" for row in _rows(cells))


def sheet_table(space: Workspace, expected: Expectations, cells: pa.Table) -> Table:
    limits.check_count(expected.name, cells.num_columns, limits.COLUMNS, "columns")
    top = _rows(cells.slice(0, SAMPLE_LINES))
    rows = {at: row for at, row in enumerate(top) if not NOT_A_ROW.fullmatch("\t".join(row))}
    if not rows:
        raise EmptyTableError(expected.name, "is empty")
    if cells.num_columns == 1:
        heading = one_column_heading({at: row[0] for at, row in rows.items()}, expected.known)
    else:
        heading = find_heading(rows, list(map(any, top)), expected)
    heading.report(space, expected)

    # Columns that are empty at the top may be filled further down.
    body = cells.slice(heading.start)
    spare = range(heading.width, body.num_columns)
    width = max((at + 1 for at in spare if any(body[at].to_pylist())), default=heading.width)
    body = body.select(range(width))
    names = [*heading.header, *[""] * width][:width] if heading.header else positions(width)
    view = space.new_name()
    space.sql.register(view, body)

    def position(row: int) -> str:
        filled = [at for at, cells in enumerate(_rows(body), heading.start + 1) if any(cells)]
        return f"line {filled[row]:,}"

    table = Table.of(space, expected.name, filled_rows(view, width), names)
    return replace(table, position=position)


def _rows(cells: pa.Table) -> list[list[str]]:
    columns = (column.to_pylist() for column in cells.columns)
    return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]


def _error_text(detail: str) -> str:
    """As the spreadsheet shows it, so that the cell is a bad value and not an empty one."""
    kind = detail.rpartition("(")[2].rstrip(")'").upper()
    return {"NA": "#N/A", "DIV0": "#DIV/0!", "NAME": "#NAME?"}.get(kind, f"#{kind}!")


def _load(book: fastexcel.ExcelReader, sheet: str) -> fastexcel.ExcelSheet:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")


def _likeliest_sheet(space: Workspace, book: fastexcel.ExcelReader) -> str:
    """The first with a known column name near its top, which passes over a cover sheet."""
    known = known_names(space.options)
    for sheet in book.sheet_names if len(book.sheet_names) > 1 else []:
        top = _load(book, sheet).to_arrow().slice(0, MOST_TITLE_LINES)
        if any(key(cell or "") in known for column in top.columns for cell in column.to_pylist()):
            return sheet
    return book.sheet_names[0]


def _check_size(name: str, path: Path) -> None:
    """A sheet is loaded as a full grid, so one stray cell in a far corner could fill memory."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        limits.check_unzipped(name, sum(part.file_size for part in members), path.stat().st_size)
        for part in members:
            with archive.open(part) as xml:
                extent = _EXTENT.search(xml.read(4096))
            if extent:
                width = sum((letter - 64) * 26**at for at, letter in enumerate(extent[1][::-1]))
                limits.check_count(name, width * int(extent[2]), limits.SHEET_CELLS, "cells")
