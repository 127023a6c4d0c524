"""Fit a tree: tune it on most users against the rest, then grow it once more on everyone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Array, Floats
from reticent.data.cohort import Cohort
from reticent.execution.threads import repeatable
from reticent.interview.item_forecasts import (
    MOST_TABLED_ITEMS,
    forecast_arrays,
    like_factors,
    low_rank,
)
from reticent.interview.item_means import ItemMeans, fit_item_means
from reticent.interview.method import Plan
from reticent.interview.packing import packed
from reticent.interview.targets import Targets, first_attribute
from reticent.interview.telling import information
from reticent.interview.trees.alternation import alternate, first_objective, node_profiles
from reticent.interview.trees.exposure import Evidence, exposure_arrays
from reticent.interview.trees.grower import Grower, Grown
from reticent.interview.trees.joint_objective import JointObjective
from reticent.interview.trees.mean_objective import LabelMeans, RatingMeans
from reticent.interview.trees.members import at_leaves, enrol
from reticent.interview.trees.node_means import Tally, best_shrinkage, shrunk_means
from reticent.interview.trees.objective import Objective
from reticent.interview.trees.tallies import Census
from reticent.interview.trees.tree import Tree

POOL = 1_000
JUDGED_ITEMS = 100
HELD_OUT = 0.2


def fit_tree(cohort: Cohort, plan: Plan) -> Tree:
    with repeatable():
        items, targets = fit_item_means(cohort, plan.min_group), Targets.of(cohort)
        arrays = _node_arrays(cohort, _grow(cohort, plan, items, targets), items, targets)
    return packed(Tree, arrays, cohort, plan)


@dataclass(frozen=True, eq=False)
class _Trees:
    objective: Objective
    final: Grown
    trial: Grown
    held_out: Census
    """The users that `trial` was not grown on, at its leaves."""
    min_group: int

    def census(self, grown: Grown) -> Census:
        return Census(grown.shape, grown.members, self.min_group)

    def means(self, tally: Callable[[Census], Tally]) -> Floats:
        fitted = tally(self.census(self.trial))
        shrinkage = best_shrinkage(self.trial.shape, fitted, tally(self.held_out))
        return shrunk_means(self.final.shape, tally(self.census(self.final)), shrinkage)

    def evidence(self, grown: Grown, targets: Targets) -> Evidence:
        objective = self.objective
        predicted: Floats = np.zeros((len(grown.shape), len(targets.owners)))
        if isinstance(objective, JointObjective) and objective.attributes:
            profiles = node_profiles(objective, grown.shape, grown.sums)
            predicted = objective.attributes.predict(profiles)
        return Evidence(grown.shape, self.census(grown).labels(targets), predicted)


def _grow(cohort: Cohort, plan: Plan, items: ItemMeans, targets: Targets) -> _Trees:
    pool = items.most_rated(POOL, plan.askable)
    part = (0.0, HELD_OUT, "tree shrinkage", plan.seed)
    fitting_users = cohort.without_part(*part)
    everyone, fitting = enrol(cohort, pool), enrol(fitting_users, pool)
    held_out = enrol(cohort.part(*part), pool)
    leaks = np.zeros(cohort.n_items)
    if plan.protect and len(pool):
        leaks[pool] = information(cohort, pool, plan.protect)
    grower = Grower(plan, pool, leaks)

    objective: Objective
    if plan.method in ("treemulti", "fmf"):
        start = first_objective(fitting_users, plan, items, targets)
        best = max(alternate(grower, start, fitting, held_out), key=lambda done: done.gain)
        objective, trial = best.objective, best.grown
    else:
        objective = _mean_objective(cohort, plan, items, targets)
        trial = grower.grow(fitting, objective)
    unseen = Census(trial.shape, held_out.map(at_leaves, trial.shape), min_group=0)
    return _Trees(objective, grower.grow(everyone, objective), trial, unseen, plan.min_group)


def _mean_objective(cohort: Cohort, plan: Plan, items: ItemMeans, targets: Targets) -> Objective:
    if plan.method == "treesingle":
        return LabelMeans(targets, targets.importance([first_attribute(cohort, plan.method)]))
    return RatingMeans(items, items.most_rated(JUDGED_ITEMS), cohort.scale.implicit)


def _node_arrays(
    cohort: Cohort, trees: _Trees, items: ItemMeans, targets: Targets
) -> dict[str, Array]:
    final, tabled = trees.final, items.most_rated(MOST_TABLED_ITEMS)
    users = final.sums[:, 0]
    rates = trees.means(lambda census: census.likes(tabled, cohort.scale))
    tastes, taste_factors = like_factors(rates - rates[0], rates[0], users)
    profiles, rating_factors = _rating_model(cohort, trees, items)
    exposures = exposure_arrays(
        targets,
        users,
        trees.evidence(final, targets),
        trees.evidence(trees.trial, targets),
        trees.held_out.labels(targets),
    )
    return {
        "items": final.shape.items,
        "signs": final.shape.signs,
        "children": final.shape.children,
        "users": users.astype(int),
        "shares": final.answers / users[:, None, None],
        "like_gap": np.array([items.like_gap]),
        "profiles": profiles,
        "tastes": tastes,
        "vectors": trees.means(Census.vectors),
        **exposures,
        **forecast_arrays(items, rating_factors, taste_factors),
    }


def _rating_model(cohort: Cohort, trees: _Trees, items: ItemMeans) -> tuple[Floats, Floats]:
    """Node profiles and item factors, whose product is a rating's distance from its item's mean."""
    objective, final = trees.objective, trees.final
    if cohort.scale.implicit:
        return np.zeros((len(final.shape), 1)), np.zeros((1, 1))
    if isinstance(objective, JointObjective):
        profiles = node_profiles(objective, final.shape, final.sums)
        return profiles - profiles[0], objective.factors * items.spread
    tabled = items.most_rated(MOST_TABLED_ITEMS)
    means = trees.means(lambda census: census.residuals(tabled, items))
    raters = np.r_[items.raters[tabled], items.raters.sum() - items.raters[tabled].sum()]
    return low_rank(means - means[0], final.sums[:, 0], raters)
