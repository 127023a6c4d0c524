"""The privacy budget, and everything that was paid for out of it."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from reticent.errors import LimitError, ReticentError
from reticent.files import PathLike, check_writable
from reticent.metrics.estimate import Estimate
from reticent.privacy import ledger_file
from reticent.privacy.composition import (
    MIN_DELTA,
    MIN_EPSILON,
    Cost,
    PrivacyLoss,
    affordable,
    release_share,
    total_loss,
)
from reticent.privacy.fingerprints import Fingerprints
from reticent.privacy.ledger_file import Statement, StoredAnswer

DEFAULT_BUDGET = PrivacyLoss(Decimal(1), Decimal("0.00001"))
EPSILONS = (MIN_EPSILON, 1e6)
DELTAS = (MIN_DELTA, 0.01)
_GRANT = "It has no δ. Grant it some, once, with --delta-budget 1e-5."


@dataclass(frozen=True)
class Receipt:
    answer: list[Estimate]
    repeated: bool
    spent: Decimal
    total: Decimal


def exact_amount(amount: float, flag: str, limits: tuple[float, float] = EPSILONS) -> Decimal:
    """The decimal that was typed, and not the binary fraction nearest to it."""
    if not limits[0] <= amount <= limits[1]:
        raise ReticentError(f"{flag} must be from {limits[0]:g} to {limits[1]:g}, not {amount:g}.")
    return Decimal(repr(float(amount)).removesuffix(".0"))


class Ledger:
    """A privacy budget in a file.

    `budget` and `delta_budget` start a new ledger. For an existing one they must match its own,
    except that a ledger with no δ is granted `delta_budget`.
    """

    def __init__(
        self, path: PathLike, *, budget: float | None = None, delta_budget: float | None = None
    ) -> None:
        self.path = Path(os.path.realpath(path))
        self._memory: sqlite3.Connection | None = None
        self._epsilon = None if budget is None else exact_amount(budget, "--budget")
        self._delta = None
        if delta_budget is not None:
            self._delta = exact_amount(delta_budget, "--delta-budget", (0, DELTAS[1]))

    @classmethod
    def in_memory(cls, *, budget: float = 1) -> "Ledger":
        """For simulated attacks, whose answers never leave the process."""
        ledger = cls("in memory", budget=budget)
        ledger._memory = sqlite3.connect(":memory:", isolation_level=None)
        ledger_file.start(ledger._memory, ledger._new_budget())
        return ledger

    def pay(
        self,
        fingerprints: Fingerprints,
        query: str,
        epsilon: Decimal,
        draw: Callable[[], list[Estimate]],
    ) -> Receipt:
        """The stored answer, or a new one that is on disk with its cost before it is seen."""
        cost = Cost(PrivacyLoss(epsilon))
        with self._transaction(self._new_budget()) as (connection, before):
            total = before.budget.epsilon
            for charge in before.charges:
                asked = charge.purpose == query and charge.cost == cost
                if asked and charge.answer and fingerprints.match(charge.answer):
                    return Receipt(charge.answer.estimates, True, before.spent.epsilon, total)
            self._check(cost, before)
            answer = StoredAnswer(draw(), fingerprints.content, fingerprints.files)
            ledger_file.record(connection, before, query, cost, answer)
            spent = total_loss([*before.costs, cost], before.budget)
        return Receipt(answer.estimates, False, spent.epsilon, total)

    def check(self, cost: Cost) -> None:
        """Refuse now what `charge` would refuse after slow work. Nothing is written."""
        check_writable(self.path)
        self._check(cost, self._preview(cost.loss))

    def charge(self, purpose: str, cost: Cost) -> Statement:
        """Pay for a model or a synthetic copy. The cost is on disk when this returns."""
        with self._transaction(self._new_budget(cost.loss)) as (connection, before):
            self._check(cost, before)
            ledger_file.record(connection, before, purpose, cost)
            return self._read(connection)

    def plan(self, releases: int) -> PrivacyLoss:
        """The ε and δ that each of so many more models or copies may use. Nothing is written."""
        statement = self._preview(DEFAULT_BUDGET)
        if share := release_share(statement.costs, statement.budget, releases):
            return share
        raise LimitError(
            f"The ledger {self.path} has too little left for --releases {releases}."
            + ("" if statement.budget.delta else f" {_GRANT}")
        )

    def set_budget(self) -> Statement:
        """Start the ledger, or grant its δ."""
        with self._transaction(self._new_budget()) as (_, statement):
            return statement

    def statement(self) -> Statement:
        """Read from a copy, so that looking at an older ledger does not migrate it."""
        if not self.path.is_file():
            raise ReticentError(f"There is no ledger {self.path}. Start one with --budget.")
        with (
            self._explained(),
            closing(ledger_file.connect(self.path)) as connection,
            closing(sqlite3.connect(":memory:", isolation_level=None)) as copy,
        ):
            connection.executescript("BEGIN; PRAGMA schema_version")  # waits for a writer's lock
            connection.backup(copy)
            return self._read(copy)

    def _preview(self, first: PrivacyLoss) -> Statement:
        """The statement, or that of the ledger which this first charge would start."""
        return self.statement() if self.path.exists() else Statement(self._new_budget(first))

    def _new_budget(self, first: PrivacyLoss = DEFAULT_BUDGET) -> PrivacyLoss:
        """As stated, or else the default, raised to what the first model or copy costs."""
        return PrivacyLoss(
            self._epsilon or max(first.epsilon, DEFAULT_BUDGET.epsilon),
            max(first.delta, DEFAULT_BUDGET.delta) if self._delta is None else self._delta,
        )

    @contextmanager
    def _transaction(self, new: PrivacyLoss) -> Iterator[tuple[sqlite3.Connection, Statement]]:
        """Holds the write lock from the first read, so that no two runs spend the same ε."""
        with self._explained(), self._connected(new) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection, self._read(connection)

    @contextmanager
    def _connected(self, new: PrivacyLoss) -> Iterator[sqlite3.Connection]:
        if self._memory:
            yield self._memory
            return
        check_writable(self.path)
        if not self.path.exists():
            ledger_file.create(self.path, new)
        with closing(ledger_file.connect(self.path)) as connection:
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            raise ReticentError(
                f"Can't write to the ledger {self.path}, so no answer is given: {error}."
            ) from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise ReticentError(
                f"{self.path} is damaged or is not a Reticent ledger. Restore it from a backup, "
                "or name the right file with --ledger."
            ) from error

    def _read(self, connection: sqlite3.Connection) -> Statement:
        statement = ledger_file.read_statement(connection, str(self.path))
        budget = statement.budget
        if self._delta and not budget.delta:
            ledger_file.grant_delta(connection, self._delta)
            budget = replace(budget, delta=self._delta)
        for flag, stated, kept in (
            ("--budget", self._epsilon, budget.epsilon),
            ("--delta-budget", self._delta, budget.delta),
        ):
            if stated not in (None, kept):
                raise ReticentError(
                    f"The ledger {self.path} was started with a budget of {kept}, which can't be "
                    f"changed to {stated}. Leave out {flag}."
                )
        return replace(statement, budget=budget)

    def _check(self, cost: Cost, statement: Statement) -> None:
        if not affordable([*statement.costs, cost], statement.budget):
            raise LimitError(self._refusal(cost, statement))

    def _refusal(self, cost: Cost, statement: Statement) -> str:
        budget = statement.budget
        left = statement.remaining
        if left.epsilon <= 0:
            return (
                f"The privacy budget of ε = {budget.epsilon} in the ledger {self.path} is spent. "
                "Only queries that it has already answered can be asked."
            )
        if not cost.rho:
            return (
                f"This costs {cost.loss}, but only {left.epsilon} of the privacy budget of "
                f"{budget.epsilon} is left in the ledger {self.path}. Give a smaller --epsilon."
            )
        if share := release_share(statement.costs, budget, 1):
            cure = f"One more release may use {as_flags(share)}."
        elif not budget.delta:
            cure = _GRANT
        else:
            cure = "What is left can pay for `stats` alone."
        return f"This costs {cost.loss}, which the ledger {self.path} can't pay. {cure}"


def as_flags(loss: PrivacyLoss) -> str:
    return f"--epsilon {loss.epsilon:f} --delta {float(loss.delta):g}"
