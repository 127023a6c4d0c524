"""The ledger's SQLite file: how it is made, and how a wrong or damaged one is told."""

import secrets
import sqlite3
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path

from reticent.errors import ReticentError
from reticent.files import check_writable

APPLICATION_ID = int.from_bytes(b"RtLg")
VERSION = 1
WAIT_SECONDS = 30

# Amounts of ε are decimal text, so that ten queries at 0.1 come to exactly 1.
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE budget (total TEXT NOT NULL, spent TEXT NOT NULL);
CREATE TABLE answers (
    data TEXT NOT NULL,
    query TEXT NOT NULL,
    epsilon TEXT NOT NULL,
    value REAL NOT NULL,
    low REAL NOT NULL,
    high REAL NOT NULL,
    answered TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (data, query, epsilon)
);
"""


def start(database: Path | str, total: Decimal) -> sqlite3.Connection:
    connection = sqlite3.connect(database, isolation_level=None)
    connection.executescript(_SCHEMA)
    connection.execute("INSERT INTO budget VALUES (?, '0')", [str(total)])
    return connection


def connect(path: Path, total: Decimal) -> sqlite3.Connection:
    """Open the ledger. If there is none, first make one with this total."""
    check_writable(path)
    if not path.exists():
        _create(path, total)
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode=rw", timeout=WAIT_SECONDS, isolation_level=None, uri=True
    )
    # A commit must outlast a power cut too, or the answer that it let out would be free.
    connection.execute("PRAGMA synchronous = EXTRA")
    return connection


def balance(connection: sqlite3.Connection, name: str) -> tuple[Decimal, Decimal]:
    """The total and the amount spent, from a file that is checked to be a sound ledger."""
    if _pragma(connection, "application_id") != APPLICATION_ID:
        raise ReticentError(f"{name} is not a Reticent ledger. Name another with --ledger.")
    if _pragma(connection, "user_version") != VERSION:
        raise ReticentError(f"The ledger {name} is from a newer Reticent. Upgrade to use it.")
    with suppress(ArithmeticError, TypeError, ValueError, sqlite3.OperationalError):
        [(total, spent)] = (map(Decimal, row) for row in connection.execute("SELECT * FROM budget"))
        # A row with anything but numbers for an answer is left out, and so breaks the sum.
        rows = connection.execute(
            "SELECT epsilon FROM answers "
            "WHERE (typeof(value), typeof(low), typeof(high)) = ('real', 'real', 'real')"
        )
        adds_up = sum(Decimal(epsilon) for (epsilon,) in rows) == spent
        if adds_up and spent <= total and _pragma(connection, "integrity_check") == "ok":
            return total, spent
    raise ReticentError(
        f"The ledger {name} is damaged, so what was spent is unknown. Restore it from a backup."
    )


def _pragma(connection: sqlite3.Connection, name: str) -> object:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]


def _create(path: Path, total: Decimal) -> None:
    """A link appears whole and, unlike a rename, can't replace a ledger made a moment ago."""
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        draft.touch(0o600, exist_ok=False)
        with closing(start(draft, total)), suppress(FileExistsError):
            path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
