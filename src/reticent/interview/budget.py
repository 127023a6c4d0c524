"""The most useful interview whose transcripts keep a retrained attacker under a leak budget.

Questions pay a price for what they tell, and the lowest price that holds is searched for. Each
half of the users is interviewed with questions that were priced on the other half.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Sparse
from reticent.data.attribute import Attribute
from reticent.data.cohort import Cohort, Shard
from reticent.errors import LimitError, ReticentError
from reticent.interview.method import Interviewer, Outline, Plan
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.training import MixtureTrainer
from reticent.interview.recipe import TREES
from reticent.interview.rehearsal import NextScreens, Transcripts, one_by_one, rehearse
from reticent.interview.simulation import STAR_GRADES
from reticent.interview.telling import information
from reticent.interview.trees import fit_tree
from reticent.measures.attackers import ALL_ATTACKERS, LINEAR
from reticent.measures.estimate import Estimate
from reticent.measures.leak import measure_leak
from reticent.progress import stage

PRICES = (0.0, *(2 ** (step / 2) for step in range(-4, 11)))
USERS_PER_HALF = 8000
HALF = (0.0, 0.5, "budget")


class _Pricing(Protocol):
    def screens(self, cohort: Cohort, price: float) -> NextScreens:
        """The questions at a price, using no labels but this cohort's."""

    def interviewer(self, price: float) -> Interviewer: ...


def fit_within_budget(cohort: Cohort, plan: Plan, max_auc: float) -> Interviewer:
    if plan.method != "mixture" and plan.method not in TREES:
        raise ReticentError(
            f"{plan.method!r} asks a fixed list, so it can't protect an attribute. "
            "Use the mixture or a tree."
        )
    pricing = _MixturePricing(cohort, plan) if plan.method == "mixture" else _Trees(cohort, plan)
    halves = cohort.part(*HALF, plan.seed), cohort.without_part(*HALF, plan.seed)
    outline = plan.outline(cohort)
    share = 2 * USERS_PER_HALF / cohort.count_users()
    judges = [half.part(0, share, "judges", plan.seed) for half in halves]

    @cache
    def interviewed(price: float) -> list[tuple[Sparse, list[Attribute]]]:
        advance()
        return [
            _interview(judge, pricing.screens(other, price), plan, outline)
            for judge, other in zip(judges, reversed(halves), strict=True)
        ]

    @cache
    def leak(price: float, thorough: bool) -> tuple[Estimate, str]:
        return _worst_leak(interviewed(price), thorough, plan.seed)

    def holds(price: float, thorough: bool) -> bool:
        # A margin covers the noise, but small data must not rule every interview out.
        auc = leak(price, thorough)[0]
        return auc.value + min((auc.high - auc.value) * MARGIN, (max_auc - 0.5) / 2) <= max_auc

    with stage("Searching for questions that keep the secret") as advance:
        price = lowest_price(holds)
        auc, name = leak(price, True)
    _judge(auc, name, max_auc)
    return pricing.interviewer(price)


MARGIN = 0.65


def lowest_price(holds: Callable[[float, bool], bool]) -> float:
    """Bisect against the quick attacker, then go up until the thorough ones fail too."""
    low, high = 0, len(PRICES) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(PRICES[middle], False) else (middle + 1, high)
    return next((price for price in PRICES[low:-1] if holds(price, True)), PRICES[-1])


def _judge(auc: Estimate, name: str, max_auc: float) -> None:
    if auc.low > max_auc:
        raise LimitError(
            f"Even with the least telling questions, an attacker tells {name} with an AUC of "
            f"{auc:.3f}, over --max-auc {max_auc:g}. Ask fewer questions, or raise the budget."
        )
    if auc.high > max_auc + 0.01:
        logging.getLogger("reticent").warning(
            "The leak of %s measures %s, so these users are too few to confirm a budget of %g.",
            name,
            f"{auc:.3f}",
            max_auc,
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


class _Trees:
    def __init__(self, cohort: Cohort, plan: Plan) -> None:
        self._cohort, self._plan = cohort, plan

    def screens(self, cohort: Cohort, price: float) -> NextScreens:
        tree = fit_tree(cohort, replace(self._plan, price=price))
        return partial(one_by_one, tree, self._plan.per_screen)

    def interviewer(self, price: float) -> Interviewer:
        return fit_tree(self._cohort, replace(self._plan, price=price))


def _interview(
    cohort: Cohort, screens: NextScreens, plan: Plan, outline: Outline
) -> tuple[Sparse, list[Attribute]]:
    """What an attacker would have: transcripts, and the labels of the protected attributes."""
    parts = cohort.shards.gather(_transcripts, screens, outline, plan.protect)
    items, kinds, ratings, *labels = map(np.concatenate, zip(*parts, strict=True))
    attributes = [
        Attribute(name, values, cohort.attributes[name])
        for name, values in zip(plan.protect, labels, strict=True)
    ]
    return _one_hot(Transcripts(items, kinds, ratings), outline), attributes


def _transcripts(
    shard: Shard, screens: NextScreens, outline: Outline, protect: Sequence[str]
) -> tuple[Array, ...]:
    return *rehearse(shard, screens, outline), *(shard.labels[name] for name in protect)


def _one_hot(transcripts: Transcripts, outline: Outline) -> Sparse:
    scale, asked = outline.scale, transcripts.items >= 0
    grades = (STAR_GRADES - 1) * (transcripts.ratings - scale.low) / (scale.high - scale.low or 1)
    replies = np.where(np.isnan(grades), transcripts.kinds, 3 + grades.round()).astype(np.int64)
    used, columns = np.unique((transcripts.items * 16 + replies)[asked], return_inverse=True)
    cells = np.nonzero(asked)[0].astype(np.int32), columns.astype(np.int32)
    return sp.csr_array((np.ones(len(columns), np.float32), cells), (len(asked), len(used)))


def _worst_leak(
    halves: Sequence[tuple[Sparse, list[Attribute]]], thorough: bool, seed: int
) -> tuple[Estimate, str]:
    leaks = []
    for attributes in zip(*(attributes for _, attributes in halves), strict=True):
        aucs = []
        for (features, _), attribute in zip(halves, attributes, strict=True):
            attackers = ALL_ATTACKERS if thorough else LINEAR
            leak = measure_leak(features, attribute, seed=seed, attackers=attackers)
            if leak.auc is None:
                raise ReticentError(
                    f"There are too few labels to protect {attribute.name}. In each half of the "
                    f"users, {leak.reason}."
                )
            aucs.append(leak.auc)
        value = sum(auc.value for auc in aucs) / len(aucs)
        margin = float(np.linalg.norm([auc.high - auc.value for auc in aucs])) / len(aucs)
        leaks.append((Estimate(value, max(value - margin, 0.5), value + margin), attribute.name))
    return max(leaks, key=lambda leak: leak[0].value)
