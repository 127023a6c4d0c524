"""What private training and synthesis share: the checks before spending, and the charge."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.privacy.composition import Cost, PrivacyLoss
from reticent.privacy.ledger import DELTAS, Ledger, exact_amount
from reticent.privacy.synthesis.public import guesses_note, public_facts

# Users × ε. Under the first, MovieLens keeps less than half of its lift; at the second, most.
TOO_SMALL = 8_000
ENOUGH = 20_000
WEAKEST_SUGGESTION = 8
OPERATOR_ONLY = (
    "The held-out figures come from real data and a second private run that is thrown away. They "
    "are for you alone: the guarantee does not cover them, and they don't change what is written."
)
_log = logging.getLogger("reticent")


def release_cost(epsilon: float, delta: float) -> Cost:
    loss = PrivacyLoss(exact_amount(epsilon, "--epsilon"), exact_amount(delta, "--delta", DELTAS))
    return Cost.of_release(loss)


@dataclass(frozen=True)
class Spending:
    """One run's cost, and the ledger that pays it, if there is one."""

    cost: Cost
    ledger: Ledger | None

    @classmethod
    def of(
        cls,
        epsilon: float,
        delta: float,
        ledger: PathLike | None,
        budget: float | None,
        delta_budget: float | None,
    ) -> "Spending":
        """Refuse here whatever can be refused without the data."""
        cost = release_cost(epsilon, delta)
        if ledger is None:
            if (budget, delta_budget) != (None, None):
                raise ReticentError("--budget and --delta-budget are a ledger's. Give --ledger.")
            return cls(cost, None)
        account = Ledger(ledger, budget=budget, delta_budget=delta_budget)
        account.check(cost)
        return cls(cost, account)

    def announce(self, data: Dataset, include_guests: bool) -> None:
        """Tell the operator what is at stake. These notes count users, and decide nothing."""
        _log.warning("Taken as public, and not protected: %s.", "; ".join(public_facts(data)))
        if guessed := guesses_note(data):
            _log.warning(guessed)
        guests = 0 if include_guests else int(data.guests.sum())
        if guests:
            _log.warning(
                f"Left out {guests:,} guests, since one person may be many sessions. "
                "--include-guests keeps them, and protects each session alone."
            )
        users = len(data.users) - guests
        if not users:
            raise ReticentError("All of the users are guests. Give --include-guests to keep them.")
        if users * self.cost.loss.epsilon < TOO_SMALL:
            _log.warning(_too_few(users, float(self.cost.loss.epsilon)))
        if users * self.cost.loss.delta > 0.1:
            _log.warning(f"δ should be well under 1 / users. Try --delta {0.01 / users:.0e}.")

    @contextmanager
    def charged(self, purpose: str) -> Iterator[None]:
        """Pay, and then run the block. Every noisy sum belongs in it, even of a held-out test."""
        loss = self.cost.loss
        if self.ledger is None:
            _log.warning(
                f"This run spends {loss}. Repeated runs on the same people add up, and "
                "nothing keeps count. --ledger FILE holds them to a budget."
            )
        else:
            which = "the" if self.ledger.path.exists() else "a new"  # a mistyped name is a new one
            after = self.ledger.charge(purpose, self.cost)
            _log.warning(
                f"Charged {loss} to {which} ledger, {self.ledger.path}. Together, its charges "
                f"have spent ε = {after.spent.epsilon:f} of {after.budget.epsilon:f}."
            )
        try:
            yield
        except ReticentError:
            _log.warning(f"This run failed after noise was drawn, so its {loss} stay spent.")
            raise


def _too_few(users: int, epsilon: float) -> str:
    cure = f"It takes about {math.ceil(ENOUGH / epsilon):,} users"
    if (enough := math.ceil(ENOUGH / users)) <= WEAKEST_SUGGESTION:
        cure += f", or --epsilon {enough}"
    return (
        f"{users:,} users are too few for ε = {epsilon:g}: noise will hide most of what sets "
        f"their tastes apart. {cure}."
    )
