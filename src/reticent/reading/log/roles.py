"""Which column of a ratings table plays which role, and the checks and notes on that guess."""

from collections.abc import Iterator, Sequence

import numpy as np

from reticent.arrays import Floats
from reticent.errors import ReticentError, listing
from reticent.reading.columns import (
    NAMES,
    RatingColumns,
    find_column,
    key,
    stated_column,
    stated_names,
    words,
)
from reticent.reading.ids import IdColumn
from reticent.reading.log.advice import advice
from reticent.reading.log.sample import Sample
from reticent.reading.log.strengths import STRENGTH
from reticent.reading.log.times import EARLIEST_LIKELY, in_1970
from reticent.reading.table import Table

_ROWS_SHOWN = 3
_ROWS_TO_JUDGE = 12  # fewer rows may well have two users, or one each
# Names that have other meanings too, so that the cells must bear them out.
_MAYBE_EVENTS = {"type", "kind", "status", "event", "action", "activity", "interaction"}
_MAYBE_RATINGS = ("label", "click", "clicked")
_MAYBE_ITEMS = ("aid", "contentid", "lineitemname")
_QUANTITIES = {"quantity", "qty", "units"}
_OTHER_THINGS = {"product", "item", "content", "media", "user", "customer", "stock", "inventory"}


def is_guessed(table: Table) -> bool:
    """Whether nothing but the usual order says what the columns are."""
    return not table.has_header and not any(stated_names(table.space.options).values())


def rating_columns(table: Table) -> RatingColumns:
    """Flags come first, then usual names or, without a header, the usual order."""
    options = table.space.options
    stated = {} if options.layout else stated_names(options)
    found = {
        role: stated_column(table.name, table.columns, f"--{role}-column", name)
        for role, name in stated.items()
        if name
    }
    used = [at for at in found.values() if at is not None]
    if len(set(used)) < len(used):
        raise ReticentError(f"{table.name}: two of the --*-column flags name the same column.")
    if found.get("event") is not None or options.strengths:
        if found.get("rating") is not None:
            raise ReticentError("Events take the place of ratings, so drop --rating-column.")
        found["rating"] = None

    for role in ("user", "item", "rating", "time"):
        if role not in found:
            free = _free(table, found)
            by_order = next((at for at, name in enumerate(free) if name), None)
            found[role] = _find(table, free, role) if table.has_header else by_order
    sessions = _sessions(table, found)
    if found["user"] is None and sessions:
        found["user"] = sessions[0]
        if key(table.columns[sessions[0]]) in NAMES["session"][0]:  # an email address is a person
            sessions = sessions[1:]
    if found["item"] is None:
        found["item"] = next(iter(_called(table, found, _MAYBE_ITEMS)), None)
    user = found["user"]
    item = found["item"]
    if user is None or item is None:
        found["session"] = next(iter(sessions), None)
        known = {role: at for role, at in found.items() if at is not None}
        raise _missing_column(table, "user" if user is None else "item", known)
    _find_strengths(table, found)
    if found["rating"] is None:
        _find_feedback(table, found, bool(options.rating_column or options.strengths))
    if options.strengths and found.get("event") is None:
        raise ReticentError("--strengths needs a column of kinds of event. Give --event-column.")

    columns = RatingColumns(
        user=user,
        item=item,
        rating=found["rating"],
        time=found["time"],
        event=found.get("event"),
        quantity=found.get("quantity"),
        returned=found.get("returned"),
        sessions=sessions,
    )
    if is_guessed(table) and len(columns.roles()) < len(table.columns):
        raise wrong_guess(table, columns, "some columns would go unused")
    for at, role in columns.roles().items():
        if at in table.optional and role in stated and role != "session" and not stated[role]:
            table.space.guessed["keys"] = f"the {role} is in a key that some objects lack"
    return columns


def _free(table: Table, found: dict[str, int | None]) -> list[str]:
    """The names of the columns, with "" for those that have a role."""
    return ["" if at in found.values() else name for at, name in enumerate(table.columns)]


def _find(table: Table, free: list[str], role: str) -> int | None:
    """By the whole name, or else by the end of one such as `properties.product_id`."""
    at = find_column(table.name, free, role)
    if at is None and role in ("user", "item"):
        return find_column(table.name, [name.rpartition(".")[2] for name in free], role)
    return at


def _with_word(table: Table, found: dict[str, int | None], wanted: set[str]) -> list[int]:
    """But not a column such as `product_type` or `stock_qty`, which is about something else."""
    own = [set(words(name)) for name in _free(table, found)]
    return [at for at, parts in enumerate(own) if parts & wanted and not parts & _OTHER_THINGS]


def _called(table: Table, found: dict[str, int | None], *tiers: Sequence[str]) -> list[int]:
    keys = list(map(key, _free(table, found)))
    return [keys.index(name) for tier in tiers for name in tier if name in keys]


def _sessions(table: Table, found: dict[str, int | None]) -> tuple[int, ...]:
    """The columns that can tell guests apart, the longest-lived id first."""
    if "session" in found:
        return () if found["session"] is None else (found["session"],)
    # An order can stand in for a guest, but a log of orders alone has no users.
    tiers = NAMES["session"] if found["user"] is not None else NAMES["session"][:-1]
    sessions = _called(table, found, *tiers)
    if sessions and _called(table, found, ["lineitemquantity"]):
        sessions += _called(table, found, ["name"])  # Shopify's name for an order, as in #1001
    return tuple(sessions)


def _find_strengths(table: Table, found: dict[str, int | None]) -> None:
    """A column of strengths themselves, as `synthesize` writes beside ratings that are all 1."""
    options = table.space.options
    rating = found["rating"]
    if options.rating_column or options.event_column or options.implicit:
        return
    for at in _called(table, found, [STRENGTH]):
        numbers = Sample.of(table).numbers
        if (abs(numbers[at]) <= 1).all() and (rating is None or (numbers[rating] == 1).all()):
            found |= {"rating": None, "event": at}
        else:
            table.space.guessed["roles"] = f"no strengths in column {table.columns[at]!r}"


def _find_feedback(table: Table, found: dict[str, int | None], no_ratings: bool) -> None:
    """Without ratings, a label, a kind of event or a quantity says what a row means."""
    options = table.space.options
    guessed = table.space.guessed
    found.setdefault("event", next(iter(_called(table, found, *NAMES["event"])), None))
    if options.quantity_column != "none":
        marks = _called(table, found, *NAMES["returned"])
        found["returned"] = next(iter(marks), None)
        if len(marks) > 1 and marks[0] in table.optional:  # it takes the place of another
            guessed["keys"] = "returns are marked in a key that some objects lack"
    quantities = _called(table, found, *NAMES["quantity"]) + _with_word(table, found, _QUANTITIES)
    found.setdefault("quantity", next(iter(quantities), None))
    if found["event"] is not None or options.implicit:
        return
    labels = [] if no_ratings else _called(table, found, _MAYBE_RATINGS)
    kinds = [] if options.event_column else labels + _with_word(table, found, _MAYBE_EVENTS)
    if labels or kinds:
        sample = Sample.of(table)
        found["rating"] = next(filter(sample.holds_ratings, labels), None)
        if found["rating"] is None:
            event = next(filter(sample.holds_events, kinds), None)
            found["event"] = event
            guessed["event_column"] = "none" if event is None else table.columns[event]
        # The names alone give the first choice. Only where the cells overrule it have rows a say.
        role = "rating" if labels else "event"
        first = (labels or kinds)[0]
        if found[role] != first:
            guessed["roles"] = f"no {role}s in column {table.columns[first]!r}"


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


def _missing_column(table: Table, role: str, known: dict[str, int]) -> ReticentError:
    return ReticentError(
        f"{table.name} has no {role} column that is known by name. Its columns are: "
        f"{listing(table.columns, len(table.columns))}.\n{advice(Sample.of(table), known)}\n"
        f"Otherwise, name the column with --{role}-column."
    )


def wrong_guess(table: Table, columns: RatingColumns, fault: str) -> ReticentError:
    """For a table without a header, whose columns were taken in the usual order."""
    sample = Sample.of(table)
    roles = columns.roles()
    shown = []
    for at, column in enumerate(sample.columns):
        cells = [roles.get(at, "(unused)"), *(cell[:24] for cell in column[:_ROWS_SHOWN])]
        width = max(map(len, cells))
        shown.append([cell.ljust(width) for cell in cells])
    rows = "\n".join("  " + "  ".join(row).rstrip() for row in zip(*shown, strict=True))
    return ReticentError(
        f"{table.name} has no header, and the usual order of columns does not fit it: {fault}.\n"
        f"{rows}\n{advice(sample, {})}\nOtherwise, give each column's position from 1 with "
        "--user-column, --item-column, --rating-column and --time-column."
    )


def note_columns(sample: Sample, columns: RatingColumns) -> None:
    """Say how a table without a header was read, and what the unused columns may be."""
    table = sample.table
    roles = columns.roles()
    space = table.space
    options = table.space.options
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
        role = "item" if finer else sample.looks_like(at)
        if role and wanted[role] and sample.varies(at):
            space.note(
                f"{table.name}: column {table.columns[at]!r} looks like {role}s. "
                f"To use it, give --{role}-column {sample.flag_value(at)}."
            )
