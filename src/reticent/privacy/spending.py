"""What private training and synthesis share: the checks before spending, and the charge."""

import logging
import math
from dataclasses import dataclass

from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.privacy.ledger import DELTAS, Ledger, exact_amount
from reticent.privacy.ledger_file import PrivacyLoss
from reticent.privacy.synthesis.public import guesses_note, public_facts

# Users × ε. Under the first, MovieLens keeps less than half of its lift; at the second, most.
TOO_SMALL, ENOUGH = 8_000, 20_000
WEAKEST_SUGGESTION = 16
OPERATOR_ONLY = (
    "The held-out figures come from real data and a second private run that is thrown away. They "
    "are for you alone: the guarantee does not cover them, and they don't change what is written."
)
_log = logging.getLogger("reticent")


@dataclass(frozen=True)
class Spending:
    """One run's cost, and the ledger that pays it, if there is one."""

    cost: PrivacyLoss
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
        cost = PrivacyLoss(
            exact_amount(epsilon, "--epsilon"), exact_amount(delta, "--delta", DELTAS)
        )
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
        users, epsilon = max(len(data.users) - guests, 1), float(self.cost.epsilon)
        if users * epsilon < TOO_SMALL:
            enough = math.ceil(ENOUGH / users)
            weak = ", which is a weak guarantee" if enough > WEAKEST_SUGGESTION else ""
            _log.warning(
                f"{users:,} users are too few for ε = {epsilon:g}: noise will hide most of what "
                f"sets their tastes apart. Try --epsilon {enough}{weak}, or gather "
                f"{math.ceil(ENOUGH / epsilon):,} users. Nothing has been spent yet."
            )
        if users * self.cost.delta > 0.1:
            _log.warning(f"δ should be well under 1 / users. Try --delta {0.01 / users:.0e}.")

    def charge(self, purpose: str) -> None:
        """Call this before any noisy sum, even of a held-out test, which must decide nothing."""
        if self.ledger is None:
            _log.warning(
                f"This run spends {self.cost}. Repeated runs on the same people add up, and "
                "nothing keeps count. --ledger FILE holds them to a budget."
            )
            return
        which = "the" if self.ledger.path.exists() else "a new"  # a mistyped name is a new budget
        after = self.ledger.charge(purpose, self.cost)
        left = after.budget - after.spent
        _log.warning(
            f"Charged {self.cost} to {which} ledger, {self.ledger.path}. It has "
            f"ε = {left.epsilon} of {after.budget.epsilon} left, and δ = {float(left.delta):g}."
        )
