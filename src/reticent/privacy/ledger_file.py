"""The ledger's SQLite file: how it is made and migrated, and how a wrong or damaged one is told."""

import json
import secrets
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from reticent.errors import ReticentError
from reticent.metrics.estimate import Estimate
from reticent.privacy.composition import Cost, PrivacyLoss, added_up, total_loss

APPLICATION_ID = int.from_bytes(b"RtLg")
VERSION = 3
WAIT_SECONDS = 30

# Amounts are decimal text. The `sum_` columns repeat what the charges add up to, so that a lost or
# edited charge is noticed. Statistics also store their answer as JSON, and two fingerprints.
_TABLES = (
    """CREATE TABLE budget (
        epsilon TEXT,
        delta TEXT,
        sum_epsilon TEXT DEFAULT '0',
        sum_delta TEXT DEFAULT '0',
        sum_rho TEXT DEFAULT '0',
        sum_threshold_delta TEXT DEFAULT '0'
    )""",
    """CREATE TABLE charges (
        time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        purpose TEXT NOT NULL,
        epsilon TEXT NOT NULL,
        delta TEXT NOT NULL DEFAULT '0',
        rho TEXT NOT NULL DEFAULT '0',
        threshold_delta TEXT NOT NULL DEFAULT '0',
        data TEXT,
        files TEXT,
        answer TEXT,
        UNIQUE (data, purpose, epsilon)
    )""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


@dataclass(frozen=True)
class StoredAnswer:
    """A statistic, with the fingerprints of the data and of the files that it came from."""

    estimates: list[Estimate]
    data: str
    files: str | None = None


@dataclass(frozen=True)
class Charge:
    time: str
    purpose: str
    cost: Cost
    answer: StoredAnswer | None


@dataclass(frozen=True)
class Statement:
    budget: PrivacyLoss
    charges: tuple[Charge, ...] = ()

    @property
    def costs(self) -> list[Cost]:
        return [charge.cost for charge in self.charges]

    @cached_property
    def spent(self) -> PrivacyLoss:
        return total_loss(self.costs, self.budget)

    @property
    def remaining(self) -> PrivacyLoss:
        return self.budget - self.spent


def start(connection: sqlite3.Connection, budget: PrivacyLoss) -> None:
    for statement in _TABLES:
        connection.execute(statement)
    amounts = str(budget.epsilon), str(budget.delta)
    connection.execute("INSERT INTO budget (epsilon, delta) VALUES (?, ?)", amounts)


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
    if version not in (1, 2, VERSION):
        raise ReticentError(f"The ledger {name} is from a newer Reticent. Upgrade to use it.")
    with suppress(ArithmeticError, TypeError, ValueError, sqlite3.OperationalError):
        if _pragma(connection, "integrity_check") == "ok":
            if version == 1:
                _migrate_format_1(connection)
            elif version == 2:
                _migrate_format_2(connection)
            return _checked_statement(connection)
    raise ReticentError(
        f"The ledger {name} is damaged, so what was spent is unknown. Restore it from a backup."
    )


def record(
    connection: sqlite3.Connection,
    before: Statement,
    purpose: str,
    cost: Cost,
    answer: StoredAnswer | None = None,
) -> None:
    stored = (answer.data, answer.files, _encode(answer.estimates)) if answer else (None,) * 3
    connection.execute(
        "INSERT INTO charges (purpose, epsilon, delta, rho, threshold_delta, data, files, answer) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (purpose, *map(str, _sums([cost])), *stored),
    )
    connection.execute(
        "UPDATE budget SET sum_epsilon = ?, sum_delta = ?, sum_rho = ?, sum_threshold_delta = ?",
        list(map(str, _sums([*before.costs, cost]))),
    )


def grant_delta(connection: sqlite3.Connection, delta: Decimal) -> None:
    connection.execute("UPDATE budget SET delta = ?", [str(delta)])


def _checked_statement(connection: sqlite3.Connection) -> Statement:
    [row] = connection.execute("SELECT * FROM budget").fetchall()
    epsilon, delta, *sums = map(Decimal, row)
    rows = connection.execute("SELECT * FROM charges ORDER BY rowid").fetchall()
    statement = Statement(PrivacyLoss(epsilon, delta), tuple(map(_charge, rows)))
    added = added_up(cost for cost in statement.costs if not cost.rho)
    if _sums(statement.costs) != sums or not added.within(statement.budget):
        raise ValueError
    return statement


def _charge(row: tuple[str, ...]) -> Charge:
    time, purpose, *amounts, data, files, answer = row
    epsilon, delta, rho, threshold_delta = map(Decimal, amounts)
    cost = Cost(PrivacyLoss(epsilon, delta), rho, threshold_delta)
    stored = None if data is None else StoredAnswer(_decode(answer), data, files)
    return Charge(time, purpose, cost, stored)


def _sums(costs: list[Cost]) -> list[Decimal]:
    loss = added_up(costs)
    rho = sum((cost.rho for cost in costs), Decimal(0))
    threshold_delta = sum((cost.threshold_delta for cost in costs), Decimal(0))
    return [loss.epsilon, loss.delta, rho, threshold_delta]


def _decode(answer: str) -> list[Estimate]:
    first, *others = (Estimate(*map(float, numbers)) for numbers in json.loads(answer))
    return [first, *others]


def _encode(estimates: list[Estimate]) -> str:
    return json.dumps([[float(one.value), float(one.low), float(one.high)] for one in estimates])


# The caller's transaction covers a migration. Neither format stored a ρ, so their charges go on
# adding up in full.


def _migrate_format_1(connection: sqlite3.Connection) -> None:
    """Format 1 held statistics alone, and had no δ."""
    [(total, spent)] = connection.execute("SELECT total, spent FROM budget").fetchall()
    answers = connection.execute(
        "SELECT answered, query, epsilon, data, value, low, high FROM answers ORDER BY rowid"
    ).fetchall()
    connection.execute("DROP TABLE answers")
    charges = [(*row[:3], "0", row[3], _encode([Estimate(*row[4:])])) for row in answers]
    _rebuild(connection, (total, "0", spent, "0"), charges)


def _migrate_format_2(connection: sqlite3.Connection) -> None:
    [budget] = connection.execute("SELECT * FROM budget").fetchall()
    charges = connection.execute("SELECT * FROM charges ORDER BY rowid").fetchall()
    connection.execute("DROP TABLE charges")
    _rebuild(connection, budget, charges)


def _rebuild(
    connection: sqlite3.Connection, budget: tuple[str, ...], charges: list[tuple[str, ...]]
) -> None:
    epsilon, delta, *sums = budget
    connection.execute("DROP TABLE budget")
    start(connection, PrivacyLoss(Decimal(epsilon), Decimal(delta)))
    connection.execute("UPDATE budget SET sum_epsilon = ?, sum_delta = ?", sums)
    connection.executemany(
        "INSERT INTO charges (time, purpose, epsilon, delta, data, answer) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        charges,
    )


def _pragma(connection: sqlite3.Connection, name: str) -> object:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]
