"""The flags that most likely read a table which was refused."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping

import numpy as np

from reticent.data.scale import NOT_RATED_MARKS
from reticent.reading.columns import RatingColumns, key
from reticent.reading.log.sample import RATING_WORDS, Sample

_WORDS = {
    "user": re.compile("user|cust|member|buyer|client|kunde|profile|reviewer|mail"),
    "item": re.compile("item|produ|sku|arti[ck]|title|movie|book|song"),
}
_ORDER = re.compile("order|invoice|transaction|receipt")
_LIST = re.compile(r"\d[ ,;|]+\w*\d|^\[.*\]$")


def advice(sample: Sample, known: Mapping[str, int]) -> str:
    """`known` has the roles that names or flags settle."""
    if flags := _wide_flags(sample):
        return f"If each row is a user and each column an item, give: {flags}"
    if _holds_lists(sample):
        return "If each line is a user and then their items, give: --layout lists"
    roles = _likely_roles(sample, known)
    if not {"user", "item"} <= {*roles, *known}:
        return (
            "A table needs a column of users and a column of items. For lines of items, put a "
            "user id at the start of each and use --layout lists."
        )
    columns = {role: sample.flag_value(at) for role, at in roles.items()}
    if not sample.table.has_header:
        columns |= {role: "none" for role in ("rating", "time") if role not in {*roles, *known}}
    flags = " ".join(f"--{role}-column {name}" for role, name in columns.items())
    return f"These flags may fit: {flags}"


def session_column(sample: Sample, columns: RatingColumns, guest: str = "") -> int | None:
    """An unused column that guests have filled, and of which no two users share a value."""
    for at in sorted(set(range(len(sample.columns))) - columns.roles().keys()):
        values = {user: set(cells) for user, cells in sample.values_by(at, columns.user).items()}
        if (
            sum(map(len, values.values())) == sample.distinct(at)
            and len(values.get(guest, ())) > 1
            and not (sample.all_differ(at) or sample.holds_times(at))
        ):
            return at
    return None


def _wide_flags(sample: Sample) -> str | None:
    rest = range(1, len(sample.columns))
    one_row_each = (
        sample.all_differ(0) or (sample.holds_ratings(0) and not sample.ascends(0)) or len(rest) > 7
    )
    if len(rest) < 3 - sample.table.has_header or not one_row_each:
        return None
    # One word in most of the columns, such as "?", is a gap. Without any numbers it is a tick.
    words = Counter(word for at in rest for word in sample.words([at]))
    mark = next((word for word, columns in words.items() if columns > 0.6 * len(rest)), None)
    cells = sample.numbers[1:]
    if mark and len(rest) > 2 and np.isinf(cells).sum() < 2 * sample.words(rest)[mark]:
        ticks = np.isfinite(cells).sum() <= len(cells[0])
        return "--layout wide " + ("--implicit" if ticks else f"--not-rated={shlex.quote(mark)}")
    rated = sum(map(sample.holds_ratings, rest))
    numeric = sum(map(sample.numeric, rest))
    if not all(map(sample.numeric, rest[-2:])) or _holds_lists(sample):
        return None
    if rated <= 0.6 * len(rest) and numeric <= max(7, 0.9 * len(rest)):
        return None
    counts = Counter(cells[np.isfinite(cells)].tolist())
    marks = [mark for mark in NOT_RATED_MARKS if counts[mark] and abs(mark) > 10]
    if not np.isnan(cells).any() and counts and min(counts) in (0, -1) and max(counts) > 0:
        commonest, _ = counts.most_common(1)[0]
        if commonest == min(counts):
            marks.append(commonest)
    return "--layout wide" + (f" --not-rated {marks[0]:g}" if marks else "")


def _holds_lists(sample: Sample) -> bool:
    """In a second column, or else in columns that all draw on the same ids."""
    _, *rest = sample.columns
    if len(rest) == 1:
        return any(map(_LIST.search, rest[0])) and not sample.holds_times(1)
    if sample.table.has_header or len(rest) < 3 or not sample.all_differ(0):
        return False
    ids = not any(sample.holds_ratings(at, 0.5) or sample.holds_times(at) for at in (1, 2, 3))
    cells = sample.numbers[1:]
    # A row of counts, or of ratings up to 100, would have one value several times.
    return ids and bool(set(rest[0]) & set(rest[1])) and 2 * (cells == 0).sum() < len(cells[0])


def _likely_roles(sample: Sample, known: Mapping[str, int]) -> dict[str, int]:
    table = sample.table
    roles = dict(known)
    names = list(map(key, table.columns))
    free = [at for at in range(len(names)) if sample.varies(at) and not sample.holds_nested(at)]
    counts_up = sample.ascends(0) and sample.all_differ(0) and not sample.holds_times(0)
    if len(free) > 2 and counts_up and not sample.holds_ratings(0):
        free = [at for at in free if at]  # an index

    def take(role: str, columns: list[int]) -> None:
        columns = [at for at in columns if at not in roles.values()]
        if role not in roles and columns:
            roles[role] = columns[0]

    def unlike_ids(at: int) -> tuple[bool, ...]:
        """Sorts the likeliest ids first, and keeps their order otherwise."""
        measured = sample.holds_fractions(at) or sample.holds_times(at) or sample.holds_events(at)
        return measured, bool(_ORDER.search(names[at])), "id" not in names[at][-2:]

    for role, words in _WORDS.items():
        take(role, sorted((at for at in free if words.search(names[at])), key=unlike_ids))
    for role in ("event", "time", "rating"):
        spare = len(set(free) - set(roles.values())) > len(_WORDS.keys() - roles.keys())
        alike = [at for at in free[2:] + free[:2] if sample.looks_like(at) == role]
        if role == "rating":  # the first users' ids are as small as ratings, but in order
            alike = [at for at in alike if at > 1 or not sample.ascends(at)]
        if role == "rating" and table.has_header and len(names) > 4:  # it may count anything
            alike = [at for at in alike if RATING_WORDS.search(names[at])]
        if spare and not (role == "rating" and "event" in roles):
            take(role, alike)
    for role in _WORDS:
        take(role, sorted(free, key=unlike_ids))
    order = ("user", "item", "rating", "event", "time")
    return {role: roles[role] for role in order if role in roles.keys() - known.keys()}
