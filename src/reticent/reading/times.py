"""Dates and clock readings to seconds since 1970."""

import re

import numpy as np

from reticent.arrays import Floats
from reticent.errors import ReticentError
from reticent.reading.table import Table
from reticent.reading.workspace import literal

_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z"]
_PLAIN_DATES = ["%d.%m.%y", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%y", "%d-%b-%Y"]
_PLAIN_DATES += ["%b %d, %Y", "%B %d, %Y", "%a, %d %b %Y", "%Y/%m/%d", "%Y-%m-%d"]
_DAY_FIRST = ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"]
_MONTH_FIRST = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"]
_PACKED = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?")
EARLIEST_LIKELY = 1e8  # in 1973; smaller numbers are more likely counts or ids
_LATEST_SECOND = 1e11  # in the year 5138; as milliseconds, in 1973
_SPREADSHEET_1970, _SPREADSHEET_2100 = 25_569, 73_051


def time_expression(table: Table, column: int) -> str:
    """SQL that follows `Table.number`. The first time in the column shows the kind."""
    cell, text = f"c{column}", f"trim({table.text(column)})"
    if table.types[column].startswith(("TIMESTAMP", "DATE")):
        return f"coalesce(epoch({cell}), 'nan'::DOUBLE)"
    (sample,) = table.first(text, f"WHERE regexp_matches({text}, '\\d')") or ("",)
    formats = [table.space.options.time_format] if table.space.options.time_format else []
    if not formats and _PACKED.fullmatch(sample):
        formats = ["%Y%m%d" if len(sample) == 8 else "%Y%m%d%H%M%S"]
    if not table.space.options.time_format:
        table.space.guessed["time_format"] = "that of the first time in the column"
    if formats:
        return f"coalesce({_parsed(text, formats)}, if({text} = '', 'nan', 'inf')::DOUBLE)"
    if re.fullmatch(r"[-+\d.,eE]*", sample) and not re.match(r"\d+[-.]\d+[-.]", sample):
        return table.number(column)
    dates = _PLAIN_DATES
    if re.match(r"\d\d?[/-]\d\d?[/-]", sample):
        dates = _day_or_month_first(table, column, text, sample)
    # The cast would read 01/02/24 as a day in the year 1.
    joined = (
        f"regexp_replace({text}, ' ([-+]\\d\\d(:?\\d\\d)?)$', '\\1')"
        if re.search(r" [-+]\d", sample)
        else text
    )
    iso = f"if(regexp_matches({text}, '^\\d{{4}}\\D'), TRY_CAST({joined} AS TIMESTAMPTZ), NULL)"
    return table.number(column, f"epoch_us({iso}) / 1e6", _parsed(text, _with_clocks(dates)))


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


def _with_clocks(dates: list[str]) -> list[str]:
    return [date + clock for date in dates for clock in _CLOCKS]


def _parsed(text: str, formats: list[str]) -> str:
    return f"epoch(try_strptime({text}, [{', '.join(map(literal, formats))}]))"


def _day_or_month_first(table: Table, column: int, text: str, sample: str) -> list[str]:
    by_day, by_month = (_parsed(text, _with_clocks(dates)) for dates in (_DAY_FIRST, _MONTH_FIRST))
    counts = f"count({by_day}), count({by_month}), bool_or({by_day} <> {by_month})"
    days, months, differ = table.first(counts) or (0, 0, False)
    if days == months and differ:
        raise ReticentError(
            f"{table.name}, column {table.columns[column]!r}: dates such as {sample[:40]!r} could "
            "have the day or the month first. Say which, as in --time-format %d/%m/%Y."
        )
    return _DAY_FIRST if days > months else _MONTH_FIRST
