"""Interviews whose questions pay a price for what they tell about the protected attributes."""

from dataclasses import replace
from functools import cache, partial
from typing import Protocol

from reticent.data.cohort import Cohort
from reticent.errors import ReticentError
from reticent.interview.method import Interviewer, Plan
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.training import MixtureTrainer
from reticent.interview.recipe import TREES
from reticent.interview.rehearsal import NextScreens, one_by_one
from reticent.interview.telling import information
from reticent.interview.trees.training import fit_tree


class Pricing(Protocol):
    def screens(self, cohort: Cohort, price: float) -> NextScreens:
        """The questions at a price, using no labels but this cohort's."""

    def interviewer(self, price: float) -> Interviewer: ...


def pricing_for(cohort: Cohort, plan: Plan) -> Pricing:
    if plan.method == "mixture":
        return _MixturePricing(cohort, plan)
    if plan.method in TREES:
        return _TreePricing(cohort, plan)
    raise ReticentError(
        f"{plan.method!r} asks a fixed list, so it can't protect an attribute. "
        "Use the mixture or a tree."
    )


class _MixturePricing:
    """Only the penalties depend on labels, so everything else is trained once."""

    def __init__(self, cohort: Cohort, plan: Plan) -> None:
        self._cohort, self._trainer = cohort, MixtureTrainer(cohort, plan)
        items = self._trainer.draft.candidate_items
        self._information = cache(partial(information, items=items, protect=plan.protect))

    def screens(self, cohort: Cohort, price: float) -> NextScreens:
        return self._priced(cohort, price).next_screens

    def interviewer(self, price: float) -> Interviewer:
        return self._trainer.finish(self._priced(self._cohort, price))

    def _priced(self, cohort: Cohort, price: float) -> Mixture:
        told = self._information(cohort)
        return self._trainer.draft.penalised(price * told / told.max(initial=1e-12))


class _TreePricing:
    def __init__(self, cohort: Cohort, plan: Plan) -> None:
        self._cohort, self._plan = cohort, plan

    def screens(self, cohort: Cohort, price: float) -> NextScreens:
        tree = fit_tree(cohort, replace(self._plan, price=price))
        return partial(one_by_one, tree, self._plan.per_screen)

    def interviewer(self, price: float) -> Interviewer:
        return fit_tree(self._cohort, replace(self._plan, price=price))
