"""Numbers that a spreadsheet wrote with marks between their thousands."""

import re
from collections.abc import Sequence

_SPACES = " \u00a0\u202f'’"
_CONVENTIONS = ((",", "."), (".", ","), (_SPACES, "."), (_SPACES, ","))


def ungrouped(cells: Sequence[str]) -> tuple[float, ...] | None:
    """Nothing unless some have such marks, and all can be read in one way alone.

    That is so of 52,000.50 and of 1.200.000, but 52,000 could also be 52.
    """
    if any(_read(cells, "", point) for point in ".,"):
        return None
    readings = {found for marks, point in _CONVENTIONS if (found := _read(cells, marks, point))}
    return readings.pop() if len(readings) == 1 else None


def _read(cells: Sequence[str], marks: str, point: str) -> tuple[float, ...] | None:
    grouped = rf"|[1-9]\d{{0,2}}([{marks}]\d{{3}})+" if marks else ""
    number = re.compile(rf"-?(\d+{grouped})([{point}]\d+)?")
    if not all(map(number.fullmatch, cells)):
        return None
    plain = str.maketrans(point, ".", marks)
    return tuple(float(cell.translate(plain)) for cell in cells)
