"""Dates and clock readings to seconds since 1970."""

import re

import numpy as np

from reticent.arrays import Floats
from reticent.errors import ReticentError
from reticent.reading.table import Table
from reticent.reading.workspace import literal

_CLOCK = r" \d\d?:\d\d.*$"
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S %z"]
_DATES = [
    *("%d.%m.%y", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%y", "%d-%b-%Y"),
    *("%b %d, %Y", "%B %d, %Y", "%a, %d %b %Y"),
]
_YEAR_FIRST = ["%Y/%m/%d", "%Y-%m-%d"]
_DAY_FIRST = ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"]
_MONTH_FIRST = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"]
_EITHER_FIRST = r"^\d\d?[/-]\d\d?[/-]"
_PACKED = r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?"
EARLIEST_LIKELY = 1e8  # in 1973; smaller numbers are more likely counts or ids
_LATEST_SECOND = 1e11  # in the year 5138; as milliseconds, in 1973
_SPREADSHEET_1970 = 25_569
_SPREADSHEET_2100 = 73_051


def time_expression(table: Table, column: int) -> str:
    """SQL that follows `Table.number`. Pass what it gives to `with_dates`."""
    text = f"trim({table.text(column)})"
    if table.types[column].startswith(("TIMESTAMP", "DATE")):
        return f"coalesce(epoch(c{column}), 'nan'::DOUBLE)"
    if stated := table.space.options.time_format:
        return f"coalesce({_parsed(text, [stated])}, if({text} = '', 'nan', 'inf')::DOUBLE)"
    if _starts_with_number(table, column):
        return table.number(column)
    return table.number(column, _date(table, column))


def with_dates(table: Table, column: int, times: Floats) -> Floats:
    """Numbers are much quicker to read than dates, so a column of them is searched only if needed.

    Either way each cell is read by its own form, whatever the first one holds.
    """
    packed = ((times > 19e6) & (times < 21e6)) | ((times > 19e12) & (times < 21e12))
    if table.space.options.time_format or not (packed | np.isinf(times)).any():
        return times
    if not _starts_with_number(table, column):
        return times
    return table.numbers(column, _date(table, column))


def _starts_with_number(table: Table, column: int) -> bool:
    (first,) = table.first(table.text(column)) or ("",)
    return bool(re.fullmatch(r"[\d.]+", first)) and first.count(".") < 2


def _date(table: Table, column: int) -> str:
    """SQL for the seconds of a cell that holds a date, and NULL for any other."""
    text = f"trim({table.text(column)})"
    # The cast takes no space before an offset, and would read 01/02/24 as a day in the year 1.
    joined = f"regexp_replace({text}, ' ([-+]\\d\\d(:?\\d\\d)?)$', '\\1')"
    iso = f"epoch_us(TRY_CAST({joined} AS TIMESTAMPTZ)) / 1e6"
    packed = _parsed(text, ["%Y%m%d", "%Y%m%d%H%M%S"])
    order = _day_or_month_first(table, column, text)
    return f"""CASE
        WHEN regexp_matches({text}, '^\\d{{4}}[-/ ]')
            THEN coalesce({iso}, {_written(text, _YEAR_FIRST)})
        WHEN regexp_full_match({text}, '{_PACKED}') THEN {packed}
        WHEN NOT regexp_full_match({text}, '\\d*[.,]?\\d*')
            THEN {_written(text, [*order, *_DATES])}
    END"""


def in_1970(times: Floats | None) -> bool:
    """Whether these numbers, which are no spreadsheet's days either, are too small for times."""
    if times is None:
        return False
    finite = times[np.isfinite(times)]
    return len(finite) > 0 and finite.max() < EARLIEST_LIKELY and not _are_days(finite)


def _are_days(times: Floats) -> bool:
    return bool(
        _SPREADSHEET_1970 < np.fmin.reduce(times) <= np.fmax.reduce(times) < _SPREADSHEET_2100
    )


def in_seconds(table: Table, times: Floats) -> Floats | None:
    """Numbers may count smaller units or spreadsheet days. Nothing if no row has a time."""
    latest = np.fmax.reduce(times)
    if np.isnan(latest):
        return None
    if _are_days(times):
        table.space.guessed["time_unit"] = "days"
        table.space.note(f"{table.name}: times were read as a spreadsheet's day numbers.")
        return np.round((times - _SPREADSHEET_1970) * 86_400)
    if latest < EARLIEST_LIKELY:
        table.space.note(
            f"{table.name}: the times fall around 1970; --time-column none ignores them."
        )
    if latest > _LATEST_SECOND:
        table.space.note(f"{table.name}: times in fractions of a second became seconds.")
        while (fine := times > _LATEST_SECOND).any():
            times = np.where(fine, times / 1000, times)
    return times


def _written(text: str, dates: list[str]) -> str:
    """A date in one of these forms, plus the time of day if one follows."""
    day = _parsed(f"regexp_replace({text}, '{_CLOCK}', '')", dates)
    clock = f"regexp_extract({text}, '{_CLOCK}')"
    seconds = _parsed(f"'1970' || {clock}", [f"%Y {form}" for form in _CLOCKS])
    return f"({day} + if({clock} = '', 0, {seconds}))"


def _parsed(text: str, formats: list[str]) -> str:
    return f"epoch(try_strptime({text}, [{', '.join(map(literal, formats))}]))"


def _day_or_month_first(table: Table, column: int, text: str) -> list[str]:
    """The order that fits more dates. A row that turns it round makes others' dates bad values."""
    either = f"WHERE regexp_matches({text}, '{_EITHER_FIRST}')"
    example = table.first(text, either)
    if example is None:
        return _DAY_FIRST
    by_day = _written(text, _DAY_FIRST)
    by_month = _written(text, _MONTH_FIRST)
    counts = f"count({by_day}), count({by_month}), bool_or({by_day} <> {by_month})"
    days, months, differ = table.first(counts, either) or (0, 0, False)
    if days == months and differ:
        raise ReticentError(
            f"{table.name}, column {table.columns[column]!r}: dates such as {example[0][:40]!r} "
            "could have the day or the month first. Say which, as in --time-format %d/%m/%Y."
        )
    table.space.guessed["time_format"] = "day first" if days > months else "month first"
    return _DAY_FIRST if days > months else _MONTH_FIRST
