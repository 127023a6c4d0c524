"""The usable rows of one ratings table, in the order of the file."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from reticent.arrays import Floats, Ints, Mask
from reticent.data.scale import IMPLICIT, Scale, infer_scale
from reticent.errors import ReticentError
from reticent.reading import limits
from reticent.reading.columns import RatingColumns, key
from reticent.reading.ids import IdColumn, gather_ids, id_expression
from reticent.reading.log.advice import session_column
from reticent.reading.log.guests import with_guests
from reticent.reading.log.reshaping import reshaped
from reticent.reading.log.roles import faults, is_guessed, note_columns, rating_columns, wrong_guess
from reticent.reading.log.sample import Sample
from reticent.reading.log.strengths import STRENGTH, event_strengths
from reticent.reading.log.times import in_1970, in_seconds, time_expression, with_dates
from reticent.reading.log.titles import read_names, with_title_column
from reticent.reading.table import EmptyTableError, Table
from reticent.reading.workspace import Workspace
from reticent.threads import in_order

_LARGEST_RATING = 1e30  # well inside float32
_NEGATIVE = r"^\s*[-−(].*[1-9]|[1-9].*-\s*$"  # accountants write (2) and 2- too


@dataclass(frozen=True, eq=False)
class Events:
    name: str
    users: IdColumn
    items: IdColumn
    values: Floats
    """Ratings, or else strengths, where a negative one is a return."""
    times: Floats | None = None
    column: str | None = None
    """The name of the column of ratings, if there is one."""
    titles: IdColumn | None = None

    def times_or_nan(self) -> Floats:
        return np.full(len(self.values), np.nan) if self.times is None else self.times

    def on(self, scale: Scale) -> "Events":
        """Ratings that all have one value are plain likes."""
        constant = scale.implicit and self.column is not None
        return replace(self, values=np.ones_like(self.values)) if constant else self


class _Selection:
    """The rows of a table that are still kept, and why the others are not."""

    def __init__(self, table: Table, rows: int) -> None:
        self.table = table
        self.kept = np.ones(rows, bool)
        self._reasons: list[str] = []

    def refuse(self, bad: Mask, column: int, fault: str, cure: str = "Mend it") -> None:
        self.table.refuse(bad & self.kept, column, fault, cure)
        self.remove(bad, f"column {self.table.columns[column]!r} {fault}")

    def drop(self, unwanted: Mask, what: str) -> None:
        self.table.space.count(self.table.name, int((unwanted & self.kept).sum()), what)
        self.remove(unwanted, what)

    def remove(self, rows: Mask, reason: str) -> None:
        if count := int((rows & self.kept).sum()):
            self._reasons.append(f"{reason}: {count:,}")
            self.kept[rows] = False
            if not self.kept.any():
                why = "; ".join(self._reasons)
                raise EmptyTableError(self.table.name, f"has no ratings left ({why})")


def read_events(table: Table, titled: bool = False) -> Events:
    """`titled` says whether to look for the items' titles too."""
    options = table.space.options
    if table.first("1") is None:
        raise EmptyTableError(table.name, "has no ratings")
    table = reshaped(table)
    columns = rating_columns(table)
    sample = Sample.of(table)
    if not options.item_column and sample.holds_nested(columns.item):
        raise ReticentError(
            f"{table.name}: column {table.columns[columns.item]!r} holds lists, not ids. "
            "If each row is a user and their items, give: --layout lists"
        )
    users, items, values, times = _scan(sample, columns)
    if is_guessed(table):
        for fault in faults(table, users, items, values, times):
            raise wrong_guess(table, columns, fault)
    elif not table.has_header and not options.time_column and in_1970(times):
        table.space.guessed["roles"] = "no times in the fourth column"
        columns = replace(columns, time=None)
        times = None
    if titled:
        columns = with_title_column(table, columns)
    note_columns(sample, columns)

    rows = _Selection(table, len(values))
    if table.has_header:
        repeated = users.where(name == table.columns[columns.user] for name in users.names)
        repeated &= items.where(name == table.columns[columns.item] for name in items.names)
        rows.drop(repeated, "repeats of the header dropped")
    if columns.event is not None:
        rows.drop(items.where(not name for name in items.names), "events dropped for no item")
    users, unnamed = with_guests(sample, columns, users)
    rows.refuse(items.unusable(), columns.item, "is not an id")
    rows.drop(unnamed, "rows of guests dropped, since no --session-column tells them apart")
    if (nobody := users.unusable()).any():
        rows.refuse(nobody, columns.user, "is not an id", _guests_cure(sample, columns))
    rating = None if options.implicit else columns.rating
    if rating is not None:
        _check_ratings(rows, sample, rating, values)
    elif not options.implicit:
        values = _strengths(rows, columns, users)
    if columns.time is not None and times is not None:
        cure = "Give a --time-format, or ignore times with --time-column none"
        rows.refuse(np.isinf(times), columns.time, "is not a time", cure)
        if np.isinf(times).any() and "time_format" in table.space.guessed:
            table.space.guessed["bad_times"] = "those with the day and the month in another order"

    if not (kept := rows.kept).all():
        users = users.keep(kept)
        items = items.keep(kept)
        values = values[kept]
        times = None if times is None else times[kept]
    times = None if times is None else in_seconds(table, times)
    column = None if rating is None else table.columns[rating]
    titles = None if columns.title is None else read_names(table, columns.title).keep(kept)
    return Events(table.name, users, items, values, times, column, titles)


def _guests_cure(sample: Sample, columns: RatingColumns) -> str:
    session = session_column(sample, columns)
    name = "COLUMN" if session is None else sample.flag_value(session)
    return f"Mend it, or tell guests apart with --session-column {name}"


def _check_ratings(rows: _Selection, sample: Sample, column: int, values: Floats) -> None:
    table = rows.table
    options = rows.table.space.options
    cure = "Mend it"
    if 2 * np.isinf(values).sum() > len(values):
        cure = (
            "Name another column with --rating-column, or count every row as a like with --implicit"
        )
        if sample.holds_events(column):
            give = (
                "In place of --rating-column, give"
                if options.rating_column
                else "To read them, give"
            )
            raise ReticentError(
                f"{table.name}: column {table.columns[column]!r} holds kinds of event, not "
                f"ratings. {give}: --event-column {sample.flag_value(column)}"
            )
    rows.refuse(np.isinf(values), column, "is not a rating", cure)
    rows.drop(np.isnan(values), "rows dropped for an empty rating")
    if isinstance(mark := options.not_rated, float):
        rows.drop(values == np.float32(mark), f"rows dropped since {mark:g} means not rated")
    elif key(table.columns[column]) == "bookrating" and not options.scale:
        what = "rows dropped since 0 means read but not rated (--implicit keeps them)"
        rows.drop(values == 0, what)
    if options.scale:
        low = np.float32(options.scale[0])
        high = np.float32(options.scale[1])
        rows.refuse((values < low) | (values > high), column, "is outside --scale")
    else:
        _refuse_words_among_stars(table, column, np.where(rows.kept, values, np.nan))


def _strengths(rows: _Selection, columns: RatingColumns, users: IdColumn) -> Floats:
    table = rows.table
    values: Floats = np.ones(len(rows.kept), np.float32)
    if columns.event is not None and key(table.columns[columns.event]) == STRENGTH:
        values = table.numbers(columns.event).astype(np.float32)
        rows.refuse(np.abs(values) > 1, columns.event, "is not a strength from -1 to 1")
    elif columns.event is not None:
        values = event_strengths(table, columns.event, users, rows.kept)
    returns = {}
    if columns.quantity is not None:
        minus = f"if(regexp_matches({table.text(columns.quantity)}, '{_NEGATIVE}'), -1, 1)"
        quantities = table.numbers(columns.quantity, minus)
        returns[f"a negative {table.columns[columns.quantity]!r}"] = quantities < 0
    if columns.returned is not None:
        marks = table.numbers(columns.returned, table.yes_no(columns.returned))
        marked = np.isfinite(marks) & (marks != 0)
        returns[f"a mark in {table.columns[columns.returned]!r}"] = marked
    for sign, returned in returns.items():
        what = f"rows with {sign}, read as returns"
        table.space.count(table.name, int((returned & rows.kept).sum()), what)
        values[returned & ~(values < 0)] = -1
    rows.remove(np.isnan(values) | (values == 0), "events with a strength of 0, or none")
    return values


def _scan(
    sample: Sample, columns: RatingColumns
) -> tuple[IdColumn, IdColumn, Floats, Floats | None]:
    """One pass, after which a row takes 20 bytes however long its ids are."""
    table = sample.table
    rating = None if table.space.options.implicit else columns.rating
    expressions = [id_expression(table, columns.user), id_expression(table, columns.item)]
    expressions.append("1" if rating is None else _rating_expression(table, rating))
    if columns.time is not None:
        expressions.append(time_expression(table, columns.time))
    parts: list[list[Any]] = [[] for _ in expressions]
    for batch in in_order(_compact, table.batches(*expressions)):
        for column, part in zip(parts, batch, strict=True):
            column.append(part)
        limits.check_count(table.name, sum(map(len, parts[0])), limits.ROWS, "rows")
    if not parts[0]:
        raise EmptyTableError(table.name, "has no ratings")
    users, items = (gather_ids(table, at, parts.pop(0)) for at in (columns.user, columns.item))
    pa.default_memory_pool().release_unused()
    values = np.concatenate(parts.pop(0))
    if columns.time is None:
        return users, items, values, None
    return users, items, values, with_dates(table, columns.time, np.concatenate(parts.pop()))


def _rating_expression(table: Table, column: int) -> str:
    """Yes is 1 and no is 0 in any row, unless the scale is stated to be another."""
    scale = table.space.options.scale
    return table.number(column, yes_no=not scale or tuple(scale) == (0, 1))


def _refuse_words_among_stars(table: Table, column: int, values: Floats) -> None:
    """Skipping either the words or the stars would let one row decide which the others hold."""
    if table.types[column] != "VARCHAR" or not ((values == 0) | (values == 1)).any():
        return
    if not (np.isfinite(values) & ((values < 0) | (values > 1))).any():
        return
    is_word = f"{table.yes_no(column)} IS NOT NULL"
    if table.first("1", f"WHERE {is_word}"):
        row = int(table.numbers(column, f"({is_word})::DOUBLE").argmax())
        raise ReticentError(
            f"{table.name}, {table.position(row)}, column {table.columns[column]!r} has a yes or "
            "a no, and other rows have numbers. Mend it, or say which are the ratings with "
            "--scale, as in --scale 1 5 or --scale 0 1."
        )


def _compact(batch: pa.RecordBatch) -> list[Any]:
    users, items, ratings, *times = batch.columns
    values = ratings.to_numpy()
    return [
        users.dictionary_encode(),
        items.dictionary_encode(),
        np.where(np.abs(values) > _LARGEST_RATING, np.inf, values).astype(np.float32),
        *(column.to_numpy().copy() for column in times),
    ]


def scale_of(
    space: Workspace, name: str, column: str | None, levels: Floats, counts: Ints
) -> Scale:
    ends = space.options.scale
    if space.options.verbatim and not ends:  # so that no row decides what the others mean
        ends = (-_LARGEST_RATING, _LARGEST_RATING)
    try:
        scale = IMPLICIT if column is None else infer_scale(levels, counts, ends)
    except ReticentError as error:
        raise ReticentError(f"{name}, column {column!r}: {error}") from None
    if column is not None and not ends:
        space.guessed["scale"] = "implicit" if scale.implicit else f"{scale.low:g} {scale.high:g}"
        if scale.implicit:  # the ratings become 1, and a private choice of scale needs them back
            found = [*space.guessed.get("levels", "").split(), repr(float(levels[0]))]
            space.guessed["levels"] = " ".join(dict.fromkeys(found))
    return scale
