"""The ledger's SQLite file: how it is made and migrated, and how a wrong or damaged one is told."""

import json
import secrets
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from reticent.errors import ReticentError
from reticent.metrics.estimate import Estimate

APPLICATION_ID = int.from_bytes(b"RtLg")
VERSION = 2
WAIT_SECONDS = 30

# Amounts are decimal text, so that ten queries at 0.1 come to exactly 1. `data` and `answer` are
# for statistics, which are repeated for free: the data's fingerprint, and the estimates as JSON.
_TABLES = (
    "CREATE TABLE budget (epsilon TEXT, delta TEXT, spent_epsilon TEXT, spent_delta TEXT)",
    """CREATE TABLE charges (
        time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        purpose TEXT NOT NULL,
        epsilon TEXT NOT NULL,
        delta TEXT NOT NULL,
        data TEXT,
        answer TEXT,
        UNIQUE (data, purpose, epsilon)
    )""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


@dataclass(frozen=True)
class PrivacyLoss:
    """An amount of ε and one of δ. Losses add up (basic composition)."""

    epsilon: Decimal = Decimal(0)
    delta: Decimal = Decimal(0)

    def __add__(self, other: "PrivacyLoss") -> "PrivacyLoss":
        return PrivacyLoss(self.epsilon + other.epsilon, self.delta + other.delta)

    def __sub__(self, other: "PrivacyLoss") -> "PrivacyLoss":
        return PrivacyLoss(self.epsilon - other.epsilon, self.delta - other.delta)

    def within(self, budget: "PrivacyLoss") -> bool:
        return self.epsilon <= budget.epsilon and self.delta <= budget.delta

    def texts(self) -> tuple[str, str]:
        return str(self.epsilon), str(self.delta)

    def __str__(self) -> str:
        return f"ε = {self.epsilon}" + (f" and δ = {float(self.delta):g}" if self.delta else "")


@dataclass(frozen=True)
class Charge:
    time: str
    purpose: str
    cost: PrivacyLoss


@dataclass(frozen=True)
class Statement:
    budget: PrivacyLoss
    spent: PrivacyLoss
    charges: tuple[Charge, ...]


def start(connection: sqlite3.Connection, budget: PrivacyLoss) -> None:
    for statement in _TABLES:
        connection.execute(statement)
    connection.execute("INSERT INTO budget VALUES (?, ?, '0', '0')", budget.texts())


def create(path: Path, budget: PrivacyLoss) -> None:
    """A link appears whole and, unlike a rename, can't replace a ledger made a moment ago."""
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        draft.touch(0o600, exist_ok=False)
        with closing(connect(draft)) as connection, suppress(FileExistsError):
            start(connection, budget)
            path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode=rw", timeout=WAIT_SECONDS, isolation_level=None, uri=True
    )
    # A commit must outlast a power cut too, or the answer that it let out would be free.
    connection.execute("PRAGMA synchronous = EXTRA")
    connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the drive's cache
    return connection


def read_statement(connection: sqlite3.Connection, name: str) -> Statement:
    """Everything that was spent, from a file that is checked to be a sound ledger."""
    if _pragma(connection, "application_id") != APPLICATION_ID:
        raise ReticentError(f"{name} is not a Reticent ledger. Name another with --ledger.")
    version = _pragma(connection, "user_version")
    if version not in (1, VERSION):
        raise ReticentError(f"The ledger {name} is from a newer Reticent. Upgrade to use it.")
    with suppress(ArithmeticError, TypeError, ValueError, sqlite3.OperationalError):
        if _pragma(connection, "integrity_check") == "ok":
            if version == 1:
                _migrate(connection)
            return _checked_statement(connection)
    raise ReticentError(
        f"The ledger {name} is damaged, so what was spent is unknown. Restore it from a backup."
    )


def decode(answer: str) -> list[Estimate]:
    return [Estimate(*map(float, numbers)) for numbers in json.loads(answer)]


def encode(estimates: list[Estimate]) -> str:
    return json.dumps([[float(one.value), float(one.low), float(one.high)] for one in estimates])


def _checked_statement(connection: sqlite3.Connection) -> Statement:
    [amounts] = (list(map(Decimal, row)) for row in connection.execute("SELECT * FROM budget"))
    budget, spent, charges = PrivacyLoss(*amounts[:2]), PrivacyLoss(*amounts[2:]), []
    rows = connection.execute("SELECT * FROM charges ORDER BY rowid")
    for time, purpose, epsilon, delta, data, answer in rows.fetchall():
        charges.append(Charge(time, purpose, PrivacyLoss(Decimal(epsilon), Decimal(delta))))
        if data is not None and not decode(answer):
            raise ValueError
    if sum((charge.cost for charge in charges), PrivacyLoss()) != spent or not spent.within(budget):
        raise ValueError
    return Statement(budget, spent, tuple(charges))


def _migrate(connection: sqlite3.Connection) -> None:
    """Format 1 held statistics alone, and had no δ. The caller's transaction covers this."""
    [(total, spent)] = connection.execute("SELECT total, spent FROM budget").fetchall()
    answers = connection.execute(
        "SELECT answered, query, epsilon, data, value, low, high FROM answers ORDER BY rowid"
    ).fetchall()
    connection.execute("DROP TABLE budget")
    connection.execute("DROP TABLE answers")
    start(connection, PrivacyLoss(Decimal(total)))
    connection.execute("UPDATE budget SET spent_epsilon = ?", [spent])
    connection.executemany(
        "INSERT INTO charges VALUES (?, ?, ?, '0', ?, ?)",
        [(*row[:4], encode([Estimate(*row[4:])])) for row in answers],
    )


def _pragma(connection: sqlite3.Connection, name: str) -> object:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]
