"""The privacy budget, and every answer that was paid for out of it."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from reticent.defences import ledger_file
from reticent.errors import LimitError, ReticentError
from reticent.files import PathLike
from reticent.measures.estimate import Estimate

DEFAULT_BUDGET = 1.0
LEAST_EPSILON, MOST_EPSILON = 1e-6, 1e6


@dataclass(frozen=True)
class Receipt:
    answer: Estimate
    repeated: bool
    spent: Decimal
    total: Decimal


def exact_epsilon(epsilon: float, flag: str) -> Decimal:
    """The decimal that was typed, and not the binary fraction nearest to it."""
    if not LEAST_EPSILON <= epsilon <= MOST_EPSILON:
        raise ReticentError(
            f"{flag} must be from {LEAST_EPSILON:f} to {MOST_EPSILON:,.0f}, not {epsilon:g}."
        )
    return Decimal(repr(float(epsilon)).removesuffix(".0"))


class Ledger:
    """`budget` is the total of a new ledger. An existing one keeps its own, which must agree."""

    def __init__(
        self,
        name: str,
        connect: Callable[[Decimal], AbstractContextManager[sqlite3.Connection]],
        budget: float | None,
    ) -> None:
        self.name = name
        self._connect = connect
        self._stated = None if budget is None else exact_epsilon(budget, "--budget")

    @classmethod
    def at(cls, path: PathLike, *, budget: float | None = None) -> "Ledger":
        file = Path(os.path.realpath(path))
        return cls(str(file), lambda total: closing(ledger_file.connect(file, total)), budget)

    @classmethod
    def in_memory(cls, *, budget: float = DEFAULT_BUDGET) -> "Ledger":
        """For simulated attacks, whose answers never leave the process."""
        connection = ledger_file.start(":memory:", exact_epsilon(budget, "--budget"))
        return cls("in memory", lambda _: nullcontext(connection), budget)

    def pay(self, data: str, query: str, epsilon: Decimal, draw: Callable[[], Estimate]) -> Receipt:
        """The stored answer, or a new one that is on disk with its cost before it is seen."""
        key = (data, query, str(epsilon))
        with self._transaction() as connection:
            total, spent = ledger_file.balance(connection, self.name)
            if self._stated not in (None, total):
                raise ReticentError(
                    f"The ledger {self.name} was started with a budget of {total}, which can't be "
                    f"changed to {self._stated}. Leave out --budget."
                )
            stored = connection.execute(
                "SELECT value, low, high FROM answers WHERE (data, query, epsilon) = (?, ?, ?)", key
            ).fetchone()
            if stored:
                return Receipt(Estimate(*stored), True, spent, total)
            if spent + epsilon > total:
                raise LimitError(self._refusal(epsilon, total - spent, total))
            answer = draw()
            connection.execute("UPDATE budget SET spent = ?", [str(spent + epsilon)])
            connection.execute(
                "INSERT INTO answers (data, query, epsilon, value, low, high) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (*key, answer.value, answer.low, answer.high),
            )
        return Receipt(answer, False, spent + epsilon, total)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Holds the write lock from the first read, so that no two runs spend the same ε."""
        total = self._stated or exact_epsilon(DEFAULT_BUDGET, "--budget")
        try:
            with self._connect(total) as connection, connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        except (OSError, sqlite3.OperationalError) as error:
            raise ReticentError(
                f"Can't write to the ledger {self.name}, so no answer is given: {error}."
            ) from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise ReticentError(
                f"{self.name} is damaged or is not a Reticent ledger. Restore it from a backup, "
                "or name the right file with --ledger."
            ) from error

    def _refusal(self, epsilon: Decimal, left: Decimal, total: Decimal) -> str:
        if left:
            return (
                f"This query costs ε = {epsilon}, but only {left} of the privacy budget of {total} "
                f"is left in the ledger {self.name}. Ask with a smaller --epsilon."
            )
        return (
            f"The privacy budget of ε = {total} in the ledger {self.name} is spent. "
            "Only queries that it has already answered can be asked."
        )
