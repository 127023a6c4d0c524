"""The users' columns, read cell by cell, and their classes as chosen from noisy counts."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from reticent.arrays import Floats
from reticent.data.attribute import Attribute
from reticent.data.vocabulary import casefolded
from reticent.privacy.queries.filters import parse_value
from reticent.reading.attributes import MOST_CLASSES

LARGEST_NUMBER = 1e15


class Interval(NamedTuple):
    low: float
    high: float


Cell: TypeAlias = str | Interval


def interval_of(number: float) -> Interval:
    """A fixed bin: 3 alone, 20 to 25, 60 to 70, 1980 to 1990, 150,000 to 200,000."""
    size = min(abs(number), LARGEST_NUMBER)
    if size < 1e-9 or (size < 10 and size.is_integer()):
        return Interval(round(number), round(number))
    power = 10.0 ** math.floor(math.log10(size))
    width = 10.0 if 1900 <= size < 2100 else power / 2 if size < 5 * power else power
    low = size // width * width
    return Interval(low, low + width) if number > 0 else Interval(-low - width, -low)


def coded(column: Attribute, categorical: bool) -> tuple[Attribute, list[Cell]]:
    """The column as codes, and the cell that each stands for. No cell bears on another."""
    labels = np.full(len(column.values), np.nan)
    distinct, codes = np.unique(column.values[column.labelled], return_inverse=True)
    cells: list[Cell] = []
    for value in distinct.tolist():
        text = column.classes[int(value)] if column.classes else repr(value)
        number = text if categorical else parse_value(text)
        cells.append(text if isinstance(number, str) else interval_of(number))
    index = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
    labels[column.labelled] = np.array([index[cell] for cell in cells])[codes]
    return replace(column, values=labels), list(index)


@dataclass(frozen=True, eq=False)
class ClassList:
    """The classes of one attribute. Those of a number are intervals."""

    name: str
    classes: tuple[Cell, ...]
    shares: Floats

    def code(self, cell: Cell) -> int:
        """The class of a cell in any spelling, or -1."""
        folded = list(map(_folded, self.classes))
        return folded.index(_folded(cell)) if _folded(cell) in folded else -1


def class_list(name: str, counts: Mapping[Cell, float]) -> ClassList | None:
    """From the noisy counts of the cells that passed the threshold. None if they won't do."""
    numbers = sum(count for cell, count in counts.items() if isinstance(cell, Interval))
    numeric = numbers > sum(counts.values()) / 2
    cells = [cell for cell in counts if isinstance(cell, Interval) == numeric]
    spelling: dict[Cell, Cell] = {}
    totals: Counter[Cell] = Counter()
    for cell in sorted(cells, key=lambda cell: (-counts[cell], cell)):
        totals[spelling.setdefault(_folded(cell), cell)] += round(counts[cell])
    if len(totals) < 2 or (len(totals) > MOST_CLASSES and not numeric):
        return None
    classes = sorted(totals, key=lambda cell: (str(cell).isdecimal() * len(cell), _folded(cell)))
    sizes = np.array([totals[cell] for cell in classes], float)
    return ClassList(name, tuple(classes), sizes / sizes.sum())


def _folded(cell: Cell) -> Cell:
    return casefolded(cell) if isinstance(cell, str) else cell
