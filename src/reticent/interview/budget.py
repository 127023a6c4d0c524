"""The most useful interview whose transcripts keep a retrained attacker under a leak budget.

Questions pay a price for what they tell, and the lowest price that holds is searched for. Those
questions were picked with the same labels that judge them, which flatters them. So the search keeps
a margin, and its result is confirmed on users whose labels had no part in the pricing.
"""

import logging
from bisect import bisect_left

from reticent.data.cohort import Cohort
from reticent.errors import LimitError
from reticent.interview.method import Interviewer, Plan
from reticent.interview.pricing import pricing_for
from reticent.interview.transcript_leak import worst_leak
from reticent.measures.attackers import ALL_ATTACKERS, LINEAR
from reticent.measures.estimate import Z_95, Estimate
from reticent.progress import stage

PRICES = (0.0, *(2 ** (step / 2) for step in range(-4, 11)))
MOST_JUDGES = 16_000
# The margin takes at most this share of the budget, or small data would rule every interview out.
WIDEST_MARGIN = 0.5
HALF = (0.0, 0.5, "budget")


def fit_within_budget(cohort: Cohort, plan: Plan, max_auc: float) -> Interviewer:
    pricing, outline = pricing_for(cohort, plan), plan.outline(cohort)
    halves = cohort.part(*HALF, plan.seed), cohort.without_part(*HALF, plan.seed)
    sampled = MOST_JUDGES / cohort.count_users()
    everyone, first, second = (
        users.part(0, sampled, "judges", plan.seed) for users in (cohort, *halves)
    )

    def holds(price: float) -> bool:
        advance()
        auc, _ = worst_leak([(everyone, pricing.screens(cohort, price))], plan, outline, LINEAR)
        standard_error = (auc.high - auc.value) / Z_95
        return auc.value + min(standard_error, WIDEST_MARGIN * (max_auc - 0.5)) <= max_auc

    def held_out_leak(price: float) -> tuple[Estimate, str]:
        advance()
        by_first, by_second = (pricing.screens(half, price) for half in halves)
        return worst_leak([(first, by_second), (second, by_first)], plan, outline, ALL_ATTACKERS)

    with stage("Searching for questions that keep the secret") as advance:
        for price in PRICES[bisect_left(PRICES[:-1], True, key=holds) :]:
            auc, name = held_out_leak(price)
            if auc.low <= max_auc:
                break
        else:
            raise LimitError(
                f"Even with the least telling questions, an attacker tells {name} with an AUC of "
                f"{auc:.3f}, over --max-auc {max_auc:g}. Ask fewer questions, or raise the budget."
            )
    _warn_if_unsure(auc, name, max_auc)
    return pricing.interviewer(price)


def _warn_if_unsure(auc: Estimate, name: str, max_auc: float) -> None:
    if auc.high - auc.value > max_auc - 0.5:
        logging.getLogger("reticent").warning(
            "The leak of %s measures %s, so these users are too few to confirm a budget of %g.",
            name,
            f"{auc:.3f}",
            max_auc,
        )
