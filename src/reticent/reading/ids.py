"""Ids stay text. Each distinct one is cleaned once, however many rows hold it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reticent.arrays import Ints, Mask
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.escaping import unescape_formula
from reticent.reading.table import EmptyTableError, Table

_PADDING = " \t\r\n\u00a0\u200b\u3000\ufeff"
_FORMATTED = re.compile(r"(-?\d+)\.0|[1-9]\d{0,2}(?:[, \u00a0\u202f]\d{3})+|'\d+")
_NO_IDS = {"", "#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_EXACT_BELOW = {"FLOAT": 2**24, "DOUBLE": 2**53}


@dataclass(frozen=True, eq=False)
class IdColumn:
    """Row r holds names[codes[r]]. Names may repeat, or go unused."""

    names: Sequence[str]
    codes: Ints

    def where(self, marks: Iterable[bool]) -> Mask:
        """The rows whose names are marked."""
        return np.fromiter(marks, bool, len(self.names))[self.codes]

    def unusable(self) -> Mask:
        return self.where(not is_id(name) for name in self.names)

    def keep(self, rows: Mask | Ints) -> "IdColumn":
        return IdColumn(self.names, self.codes[rows])

    def used(self) -> set[str]:
        return set(compress(self.names, self.in_use().tolist()))

    def in_use(self) -> Mask:
        marks = np.zeros(len(self.names), bool)
        marks[self.codes] = True
        return marks

    def tolist(self) -> list[str]:
        return [self.names[code] for code in self.codes.tolist()]


def is_id(name: str) -> bool:
    """A line break in an id means that a stray quote has swallowed rows."""
    return "\n" not in name and name not in _NO_IDS


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", unescape_formula(text.strip(_PADDING)))


def unformatted(name: str) -> str:
    found = _FORMATTED.fullmatch(name)
    return (found[1] or re.sub(r"\D", "", name)) if found else name


def id_text(value: object) -> str:
    """An id that was handed over as a Python value."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return clean(f"{value:.0f}" if whole else str(value))


def in_id_order(ids: Iterable[str]) -> Vocabulary:
    names = list(ids)
    return numbered([IdColumn(names, np.arange(len(names)))])[0]


def numbered(columns: Sequence[IdColumn]) -> tuple[Vocabulary, list[Ints]]:
    """The ids in use, and each column as rows of them.

    They go by length and then by text, so that 9 precedes 10 and the order of rows has no say.
    Arrow does this several times quicker than Python's sets and dicts.
    """
    names = [pa.array(column.names, pa.large_string()) for column in columns]
    used = [own.filter(column.in_use()) for own, column in zip(names, columns, strict=True)]
    ids = pc.unique(pa.concat_arrays(used))
    keys = pa.record_batch({"length": pc.utf8_length(ids), "id": ids})
    ids = keys.sort_by([("length", "ascending"), ("id", "ascending")])["id"]
    rows = [
        pc.index_in(own, ids).fill_null(-1).to_numpy()[column.codes]
        for own, column in zip(names, columns, strict=True)
    ]
    return Vocabulary(ids.to_pylist()), rows


def id_expression(table: Table, column: int) -> str:
    """Integers are quicker to tell apart than text, so only the distinct ones become text."""
    return f"c{column}" if table.types[column] in ("INTEGER", "BIGINT") else table.text(column)


def read_ids(table: Table, column: int, tidy: bool = True) -> IdColumn:
    batches = table.batches(id_expression(table, column))
    if parts := [batch.column(0).dictionary_encode() for batch in batches]:
        return gather_ids(table, column, parts, tidy)
    raise EmptyTableError(table.name, "is empty")


def gather_ids(table: Table, column: int, parts: list[pa.Array], tidy: bool = True) -> IdColumn:
    """Join the dictionary-encoded batches of a column, and free them. A null is the empty id."""
    _check_exact(table, column)
    whole = pa.chunked_array(parts).combine_chunks()
    parts.clear()
    names = [*whole.dictionary.cast(pa.string()).to_pylist(), ""]
    if tidy and not pa.types.is_integer(whole.dictionary.type):
        names = _tidied(table, column, names)
    return IdColumn(names, whole.indices.fill_null(len(names) - 1).to_numpy())


def _tidied(table: Table, column: int, names: list[str]) -> list[str]:
    names = _without_number_formats(table, column, list(map(clean, names)))
    words = {name for name in names if not name.isdecimal()}
    rounded = "ids like 9.78E+12, which a spreadsheet rounded, so that different ones may be merged"
    table.space.count(table.name, sum(map(bool, map(_ROUNDED.fullmatch, words))), rounded)
    alike = len(words) - len({unicodedata.normalize("NFKC", name).lower() for name in words})
    table.space.count(table.name, alike, "ids kept apart that differ from another only in case")
    return names


def _without_number_formats(table: Table, column: int, names: list[str]) -> list[str]:
    """7.0 is 7, and both 1,024 and a spreadsheet's '1024 are 1024, whatever the other rows hold.

    The exception is an id that the column also has in its plain form, which may be another one.
    """
    plain = {name: unformatted(name) for name in filter(_FORMATTED.fullmatch, names)}
    space = table.space
    heading = table.columns[column]
    if plain and not (space.options.merge_ids or space.options.verbatim):
        present = set(names)
        if both := [name for name in plain if plain[name] in present]:
            space.guessed["ids"] = f"{both[0]!r} is not {plain[both[0]]!r}"
            space.note(
                f"{table.name}: column {heading!r} keeps apart ids that differ only in a .0 or in "
                "thousands marks; see --merge-ids."
            )
            space.example(f"{table.name}: in column {heading!r}, {space.guessed['ids']}.")
            plain = {name: plain[name] for name in plain.keys() - both}
    if plain:
        space.note(f"{table.name}: ids in column {heading!r} lost their .0 or thousands marks.")
    return [plain.get(name, name) for name in names] if plain else names


def _check_exact(table: Table, column: int) -> None:
    limit = _EXACT_BELOW.get(table.types[column])
    if limit and table.first("1", f"WHERE isfinite(c{column}) AND abs(c{column}) >= {limit}"):
        raise ReticentError(
            f"{table.name}: column {table.columns[column]!r} holds ids as floats that are too "
            "large to be exact, so different ids may have merged. Load them as text."
        )
