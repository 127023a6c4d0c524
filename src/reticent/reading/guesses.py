"""Check a guess about the columns, and say what was guessed."""

from collections.abc import Iterator

import numpy as np

from reticent.arrays import Floats
from reticent.errors import ReticentError, listing
from reticent.reading.advice import advice
from reticent.reading.columns import NAMES, RatingColumns, key
from reticent.reading.ids import IdColumn
from reticent.reading.sample import Sample
from reticent.reading.table import Table
from reticent.reading.times import EARLIEST_LIKELY, in_1970

_ROWS_SHOWN = 3
_ROWS_TO_JUDGE = 12  # fewer rows may well have two users, or one each


def faults(
    table: Table, users: IdColumn, items: IdColumn, values: Floats, times: Floats | None
) -> Iterator[str]:
    """The signs that the columns are not user, item, rating and time."""
    sample = Sample.of(table)
    rated = len(table.columns) > 2 and not table.space.options.implicit
    if 2 * np.isinf(values).sum() > len(values):
        yield "the ratings are not numbers"
    if np.fmin.reduce(values) > EARLIEST_LIKELY or (rated and sample.holds_times(2)):
        yield "the ratings look like times"
    if times is not None and 2 * np.isinf(times).sum() > len(times):
        yield "the fourth column does not hold times"
    if in_1970(times):
        yield "the times would be in 1970"
    if len(values) < _ROWS_TO_JUDGE:
        return
    people = int(users.in_use().sum())
    if people == len(values):
        yield "there would be a new user on every row"
    if people <= 2:
        yield f"there would be only {'one user' if people == 1 else 'two users'}"
    # Ids may be small numbers or ten digits long, so those signs need another beside them.
    odd = rated and not sample.holds_ratings(2, 0.9) and not table.space.options.scale
    small = [sample.holds_ratings(at) for at in (0, 1)]
    for at, role in enumerate(("users", "items")):
        if sample.holds_times(at) and (odd or not sample.numeric(at)):
            yield f"the {role} look like times"
        if small[at] and sample.holds_fractions(at):
            yield f"the {role} look like ratings"
    if all(small) or (odd and any(small)):
        pairs = np.unique(users.codes.astype(np.int64) * len(items.names) + items.codes)
        if len(pairs) < (0.8 if odd else 0.5) * len(values):
            yield "many rows would repeat a user and an item"


def missing_column(table: Table, role: str, known: dict[str, int]) -> ReticentError:
    return ReticentError(
        f"{table.name} has no {role} column that is known by name. Its columns are: "
        f"{listing(table.columns, len(table.columns))}.\n{advice(Sample.of(table), known)}\n"
        f"Otherwise, name the column with --{role}-column."
    )


def wrong_guess(table: Table, columns: RatingColumns, fault: str) -> ReticentError:
    """For a table without a header, whose columns were taken in the usual order."""
    sample, roles = Sample.of(table), columns.roles()
    shown = [
        [roles.get(at, "(unused)"), *cells[:_ROWS_SHOWN]] for at, cells in enumerate(sample.columns)
    ]
    shown = [[cell[:24].ljust(min(24, max(map(len, cells)))) for cell in cells] for cells in shown]
    rows = "\n".join("  " + "  ".join(row).rstrip() for row in zip(*shown, strict=True))
    return ReticentError(
        f"{table.name} has no header, and the usual order of columns does not fit it: {fault}.\n"
        f"{rows}\n{advice(sample, {})}\nOtherwise, give each column's position from 1 with "
        "--user-column, --item-column, --rating-column and --time-column."
    )


def note_columns(sample: Sample, columns: RatingColumns) -> None:
    """Say how a table without a header was read, and what the unused columns may be."""
    table, roles = sample.table, columns.roles()
    space, options = table.space, table.space.options
    if not table.has_header and not (options.user_column and options.item_column):
        first = ", ".join(f"{roles[at]} {sample.columns[at][0][:40]!r}" for at in sorted(roles))
        order = ", ".join(roles[at] for at in sorted(roles))
        space.guessed["layout"] = order
        space.example(f"{table.name}: the first row was read as {first}.")
        space.note(
            f"{table.name}: no header, so the columns were read as {order}. If user and item are "
            f"the other way round, give --user-column {columns.item + 1} "
            f"--item-column {columns.user + 1}."
        )
    unused = [at for at, name in enumerate(table.columns) if name and at not in roles]
    if unused:
        names = listing((table.columns[at] for at in unused), len(unused))
        space.note(f"{table.name}: columns not used: {names}.")
    wanted = {
        "item": not options.item_column,
        "time": columns.time is None,
        "event": columns.event is None and not options.implicit,
        # Without a header, nothing says which of two columns of small numbers has the ratings.
        "rating": (columns.rating is None or not table.has_header)
        and not (columns.event is not None or options.implicit),
    }
    for at in unused:
        # Some shops number the lines of an order in a column called "Item #".
        named = any(key(table.columns[at]) in tier for tier in NAMES["item"])
        finer = named and sample.distinct(at) > 2 * sample.distinct(columns.item)
        if (
            (role := "item" if finer else sample.looks_like(at))
            and wanted[role]
            and sample.varies(at)
        ):
            space.note(
                f"{table.name}: column {table.columns[at]!r} looks like {role}s. "
                f"To use it, give --{role}-column {sample.flag_value(at)}."
            )
