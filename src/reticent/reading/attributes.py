"""Which columns of the users table are attributes, and their values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.vocabulary import casefolded
from reticent.errors import ReticentError, listing
from reticent.escaping import unescape_formula
from reticent.reading.columns import key
from reticent.reading.ids import IdColumn, clean
from reticent.reading.side_tables import SideTable
from reticent.reading.workspace import Workspace

MOST_CLASSES = 30
MOSTLY = 0.9
_NUMBER_START = re.compile(r"[-−+.]*\d")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_BAND = re.compile(r"\d+ ?(\+|or (more|less|fewer|over|under))|[<>≤≥]=? ?\d+", re.IGNORECASE)
_SPACES = " \u00a0\u202f'’"
_MISSING = {"", "null", "\\n", "na", "n/a", "#n/a", "nan", "<na>"}
_CODES = {"gender", "sex", "occupation"}
_IDENTIFYING = re.compile(
    r"(^|[\W_])(zip(code)?|post(al)?_?code|postal|plz|(tele)?phone|mobile_?number|ssn|id|"
    r"lat(itude)?|lon(gitude)?|lng|timestamp)$|^(zip|postal|phone)[\W_]"
)
_AGES = (1, 110)
_BOOK_CROSSING_AGES = (5, 100)


@dataclass(frozen=True, eq=False)
class _Column:
    """One column, with a row for each user of the ratings."""

    name: str
    cells: IdColumn
    sides: list[tuple[SideTable, int]]


def with_attributes(space: Workspace, data: Dataset, sides: Sequence[SideTable]) -> Dataset:
    tables: dict[str, list[tuple[SideTable, int]]] = {}
    for side in sides:
        for at, name in side.columns():
            tables.setdefault(unescape_formula(name), []).append((side, at))
    categorical = {key(name): name for name in space.options.categorical}
    if unknown := categorical.keys() - set(map(key, tables)):
        raise ReticentError(
            f"--categorical names {categorical[min(unknown)]!r}, which is not a column of the "
            f"users. The columns are: {listing(tables, len(tables))}."
        )
    attributes = {}
    left_out = {}
    as_written = {}
    for name, found in tables.items():
        column = _gather(name, found, len(data.users))
        if key(name) in categorical or not _IDENTIFYING.search(name):
            as_written[name] = _classes(column, fold=False)
        if space.options.verbatim:
            attributes[name] = _classes(column, fold=False)
        elif isinstance(outcome := _attribute(space, column, key(name) in categorical), Attribute):
            attributes[name] = outcome
        else:
            left_out[name] = outcome
            space.note(f"The users column {name!r} was left out: {outcome}.")
    classes = frozenset(name for name in tables if key(name) in {*categorical, *_CODES})
    return replace(
        data, attributes=attributes, left_out=left_out, user_columns=as_written, categorical=classes
    )


def _gather(name: str, sides: list[tuple[SideTable, int]], n_users: int) -> _Column:
    spellings = {"": 0}
    codes = np.zeros(n_users, np.int64)
    for side, at in sides:
        cells = [*side.table.cells(at), ""]
        cleaned = {cell: clean(cell) for cell in set(cells)}
        code = {
            cell: 0 if text.lower() in _MISSING else spellings.setdefault(text, len(spellings))
            for cell, text in cleaned.items()
        }
        own = np.array([code[cell] for cell in cells])[side.rows]
        codes = np.where(own > 0, own, codes)
    return _Column(name, IdColumn(list(spellings), codes), sides)


def _attribute(space: Workspace, column: _Column, categorical: bool) -> Attribute | str:
    """The attribute, or the reason that there is none."""
    labelled = int(np.count_nonzero(column.cells.codes))
    if not labelled:
        return "it is empty"
    if not categorical and _IDENTIFYING.search(column.name):
        return "it is a near-identifier, unless --categorical says otherwise"
    numbers = None
    if not categorical and key(column.name) not in _CODES and not _are_bands(column.cells.names):
        readings = _grouped_numbers(column.cells.names[1:])
        commas = [name for name in column.cells.names if "," in name]
        if len(readings) != 1 and commas and all(map(_THOUSANDS.fullmatch, commas)):
            return "its commas could mark thousands or decimals, so write the numbers without them"
        numbers = _numbers(space, column, readings.pop() if len(readings) == 1 else ())
    attribute = _classes(column, fold=True) if numbers is None else Attribute(column.name, numbers)
    distinct = np.unique(attribute.values[attribute.labelled])
    if len(distinct) < 2:
        return "it has one value for everyone"
    measured = attribute.numeric and (column.name == "age" or bool((distinct % 1).any()))
    if len(distinct) == labelled and not measured:
        return "it has a different value for every user"
    if len(attribute.classes) > MOST_CLASSES:
        return f"it has {len(distinct):,} classes, and the most allowed is {MOST_CLASSES}"
    lacking = len(attribute.values) - int(attribute.labelled.sum())
    space.count(f"The users column {column.name!r}", lacking, "users without a value")
    return attribute


def _are_bands(names: Sequence[str]) -> bool:
    """Whether a few counts end in an open class, as in 1, 2, 3 and 4+."""
    return len(names) <= MOST_CLASSES + 1 and any(map(_BAND.fullmatch, names))


def _grouped_numbers(cells: Sequence[str]) -> set[tuple[float, ...]]:
    """The ways to read all the cells as numbers: one for 52,000.50 or 1.200.000, two for 52,000."""
    readings = set()
    for marks, point in ((",", "."), (".", ","), (_SPACES, "."), (_SPACES, ",")):
        number = re.compile(rf"-?(\d+|[1-9]\d{{0,2}}([{marks}]\d{{3}})+)([{point}]\d+)?")
        if all(map(number.fullmatch, cells)):
            plain = str.maketrans(point, ".", marks)
            readings.add(tuple(float(cell.translate(plain)) for cell in cells))
    return readings


def _classes(column: _Column, fold: bool) -> Attribute:
    """Spellings that differ only in case or spacing are one class, named by the commonest."""
    names = column.cells.names
    counts = np.bincount(column.cells.codes, minlength=len(names)).tolist()
    uses = Counter(
        {name: count for name, count in zip(names, counts, strict=True) if name and count}
    )
    folded = casefolded if fold else str
    spelling: dict[str, str] = {}
    for name in sorted(uses, key=lambda name: (-uses[name], name)):
        spelling.setdefault(folded(name), name)

    def order(name: str) -> tuple[int, str]:
        """Words, and then numbers with 9 before 10."""
        return len(name) if name.isdecimal() else 0, folded(name)

    classes = sorted(spelling.values(), key=order)
    index = {folded(name): at for at, name in enumerate(classes)}
    values = np.array([index.get(folded(name), np.nan) for name in names], np.float64)
    return Attribute(column.name, values[column.cells.codes], tuple(classes))


def _numbers(space: Workspace, column: _Column, parsed: Sequence[float]) -> Floats | None:
    """Nothing unless nearly every label is a number. The few that are not are bad values."""
    labelled = column.cells.codes > 0
    figures = column.cells.where(bool(_NUMBER_START.match(name)) for name in column.cells.names)
    if figures.sum() < labelled.sum() / 2:
        return None
    values = np.full(len(labelled), np.nan)
    if parsed:
        values = np.append(np.nan, parsed)[column.cells.codes]
    for side, at in () if parsed else column.sides:
        own = np.append(side.table.numbers(at), np.nan)[side.rows]
        values = np.where(labelled & ~np.isnan(own), own, values)
    if np.isfinite(values).sum() < MOSTLY * labelled.sum():
        what = "values that are not numbers, which make it classes"
        space.count(f"The users column {column.name!r}", int(np.isinf(values).sum()), what)
        return None
    for side, at in column.sides:
        cure = f"Mend it, make classes with --categorical {column.name}"
        side.table.refuse(side.used(np.isinf(values)), at, "is not a number", cure)
    values[np.isinf(values)] = np.nan
    if column.name == "age":
        header = list(map(key, column.sides[0][0].table.columns))
        low, high = _BOOK_CROSSING_AGES if header == ["userid", "location", "age"] else _AGES
        absurd = (values < low) | (values > high)
        space.count(
            "The users column 'age'", int(absurd.sum()), f"ages outside {low} to {high} removed"
        )
        values[absurd] = np.nan
    return values
