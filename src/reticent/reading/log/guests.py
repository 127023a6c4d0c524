"""Rows without a user: each becomes a guest, known by an email address, a session or an order."""

from collections.abc import Callable
from functools import cache
from uuid import UUID

import numpy as np

from reticent.arrays import Mask
from reticent.data.dataset import GUEST
from reticent.reading.columns import RatingColumns
from reticent.reading.ids import IdColumn, read_ids
from reticent.reading.log.advice import session_column
from reticent.reading.log.sample import Sample

_NO_ID = {"", "null", "none", "nan", "\\n", "<na>", "undefined", "(not set)"}
# A real user may have one of these ids, so it takes evidence to read it as "any guest".
_PLACEHOLDERS = {"0", "-1", "na", "n/a", "guest", "anonymous", "unknown", str(UUID(int=0))}
_TIMES_THE_BUSIEST = 5
_FEWEST_ROWS = 50
_FEWEST_SESSIONS = 3


def with_guests(sample: Sample, columns: RatingColumns, users: IdColumn) -> tuple[IdColumn, Mask]:
    """The users with each guest under an id of their own, and the guests' rows that have none."""
    table = sample.table
    space = table.space
    stated = table.space.options.guest_id
    ids_in = cache(lambda column: read_ids(table, column))
    blank = _NO_ID if columns.sessions else set()
    if table.optional.issuperset(columns.sessions) and any(
        name and name.lower() in blank for name in users.names
    ):
        space.guessed["keys"] = "an id such as null is a guest's, by a key that some objects lack"
    if columns.user in columns.sessions:  # a log of sessions alone
        waiting = np.ones(len(users.codes), bool)
    else:
        placeholders = [stated] if stated and stated != "none" else []
        if not stated and not space.options.verbatim:
            placeholders = _placeholders(sample, columns, users, ids_in)
        waiting = users.where(name in placeholders or name.lower() in blank for name in users.names)
    for column in columns.sessions:
        if not waiting.any():
            break
        ids = ids_in(column)
        found = waiting & ids.where(name.lower() not in _NO_ID for name in ids.names)
        names = [*users.names, *(GUEST + name for name in ids.names)]
        users = IdColumn(names, np.where(found, ids.codes + len(users.names), users.codes))
        what = f"rows of guests, who are told apart by {table.columns[column]!r}"
        space.count(table.name, int(found.sum()), what)
        waiting &= ~found
    return users, waiting


def _placeholders(
    sample: Sample, columns: RatingColumns, users: IdColumn, ids_in: Callable[[int], IdColumn]
) -> list[str]:
    """The ids that have far more email addresses, sessions or rows than any real user has."""
    suspects = [code for code, name in enumerate(users.names) if name.lower() in _PLACEHOLDERS]
    if not suspects:
        return []
    table = sample.table
    things = "rows"
    fewest = _FEWEST_ROWS
    counts = np.bincount(users.codes)
    if columns.sessions:
        session: int | None = columns.sessions[0]
    else:
        session = session_column(sample, columns, users.names[suspects[0]])
    if session is not None:
        ids = ids_in(session)
        filled = ids.where(name.lower() not in _NO_ID for name in ids.names)
        pairs = np.unique((users.codes.astype(np.int64) * len(ids.names) + ids.codes)[filled])
        things = f"values of {table.columns[session]!r}"
        fewest = _FEWEST_SESSIONS
        counts = np.bincount(pairs // len(ids.names))
    counts = np.pad(counts, (0, len(users.names) - len(counts)))
    others = users.in_use() & [name.lower() not in _NO_ID | _PLACEHOLDERS for name in users.names]
    most = int(counts[others].max(initial=0))
    # A person has one email address, or two after a move, but any number of sessions.
    margin = 2 if most == 1 else _TIMES_THE_BUSIEST
    found = []
    for code in suspects:
        name = users.names[code]
        count = int(counts[code])
        evidence = (
            f"{table.name}: user {name!r} has {count:,} {things}, and no other has over {most:,}"
        )
        if count >= fewest and count > margin * most and (most or session is not None):
            found.append(name)
            table.space.guessed["guest_id"] = name
            table.space.note(f"{table.name}: one user id stands for any guest; see --guest-id.")
            table.space.example(f"{evidence}, so it stands for any guest.")
            if session is not None and not columns.sessions:
                flag = f"--session-column {sample.flag_value(session)}"
                table.space.note(f"{table.name}: to keep the guests' rows, give {flag}.")
        elif count > 2 * most > 0 or (count and not name.isdecimal()):
            table.space.note(
                f"{table.name}: an id that some shops give to every guest was read as one person; "
                "see --guest-id."
            )
            table.space.example(f"{evidence}. It is read as one person.")
    return found
