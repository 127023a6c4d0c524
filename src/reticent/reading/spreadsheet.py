"""A sheet of an xlsx workbook, as text for the reader of delimited files."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import fastexcel

from reticent.errors import ReticentError, listing
from reticent.reading import limits
from reticent.reading.columns import key, known_names
from reticent.reading.dialect import MOST_TITLE_LINES
from reticent.reading.workspace import Workspace, failures_of

_ROWS_PER_PIECE = 10_000
_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def sheet_pieces(space: Workspace, name: str, path: Path, sheet: str | None) -> Iterator[str]:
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
    errors = (
        sorted(((*one.offset_position, one.detail) for one in failed.errors), reverse=True)
        if failed
        else []
    )
    for start in range(0, len(cells), _ROWS_PER_PIECE):
        columns = [column.to_pylist() for column in cells.slice(start, _ROWS_PER_PIECE).columns]
        while errors and errors[-1][0] < start + _ROWS_PER_PIECE:
            row, column, detail = errors.pop()
            columns[column][row - start] = _error_text(detail)
        piece = io.StringIO(newline=None)
        csv.writer(piece, delimiter="\t").writerows(zip(*columns, strict=True))
        yield piece.getvalue()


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
