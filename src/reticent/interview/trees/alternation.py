"""Algorithm 1: grow a tree, refit V and θ to it, and repeat while held-out users gain by it."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats
from reticent.data.cohort import Cohort
from reticent.execution.shards import Shards
from reticent.interview.factors import fit_factors
from reticent.interview.item_means import ItemMeans
from reticent.interview.method import Plan
from reticent.interview.targets import Targets
from reticent.interview.trees.attribute_term import AttributeTerm
from reticent.interview.trees.grower import Grower, Grown
from reticent.interview.trees.joint_objective import JointObjective
from reticent.interview.trees.members import Members, at_leaves, node_sums, with_rows
from reticent.interview.trees.shape import Shape
from reticent.kernels.ridge import solve_ridge

FACTORS = 10
SPARE_FACTORS = 2
# What all of a user's attributes weigh, as a share of the mean user's ratings.
ATTRIBUTE_WEIGHT = 0.14
# λu at first, in mean users' worth of ratings, and the multiples of it that are tried.
USUAL_SHRINKAGE = 16.0
SHRINKAGE_STEPS = (0.1, 0.25, 0.5, 0.7, 1.0, 1.4, 2.0, 4.0, 10.0)
SHRINKAGE_PRIOR = 2.0
ITEM_PENALTY = 20.0
FEWEST_ROUNDS, MOST_ROUNDS = 3, 10
TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Round:
    objective: JointObjective
    grown: Grown
    gain: float
    """How far the tree lowers the loss of held-out users, less the prior's charge for its λu."""


def first_objective(
    cohort: Cohort, plan: Plan, items: ItemMeans, targets: Targets
) -> JointObjective:
    """V from ALS, and θ at random."""
    profiled, factors = fit_factors(cohort, items, FACTORS, plan.seed)
    implicit = cohort.scale.implicit
    ratings_per_user = items.ratings_per_user
    if implicit:
        # Here Σvvᵀ runs over all items for every user. Give it the size that it has with ratings.
        factors *= np.sqrt(ratings_per_user) / (np.linalg.norm(factors, 2) or 1)
    term = None
    aims = [name for name in targets.spans if name not in plan.protect]
    if plan.method == "treemulti" and aims:
        # Ratings have no hold on the spare factors yet, so the attributes can start there.
        factors = np.pad(factors, [(0, 0), (0, SPARE_FACTORS)])
        directions = np.zeros((len(targets.owners), factors.shape[1]))
        spare = np.random.default_rng(plan.seed).normal(size=(len(directions), SPARE_FACTORS))
        directions[:, FACTORS:] = spare / np.linalg.norm(spare, axis=1, keepdims=True)
        weights = targets.importance(aims) * ATTRIBUTE_WEIGHT * ratings_per_user / len(aims)
        term = AttributeTerm.start(targets, weights, plan.loss == "logistic", directions)
    shrinkage = USUAL_SHRINKAGE * ratings_per_user
    return JointObjective(items, profiled, implicit, factors, term, shrinkage)


def alternate(
    grower: Grower, objective: JointObjective, fitting: Shards[Members], held_out: Shards[Members]
) -> list[Round]:
    """Every round, until one no longer lowers the held-out loss by much."""
    rounds: list[Round] = []
    start = objective.factors
    while True:
        rounds.append(_tuned(objective, grower.grow(fitting, objective), held_out))
        if len(rounds) == MOST_ROUNDS or _converged([done.gain for done in rounds]):
            return rounds
        objective = _refitted(rounds[-1], start)


def node_profiles(objective: JointObjective, shape: Shape, sums: Floats) -> Floats:
    profiles = np.tile(objective.root(sums[0, 1:]), (len(shape), 1))
    for level in shape.levels:
        profiles[level] = objective.profiles(sums[level, 1:], profiles[shape.parents[level]])
    return profiles


def _converged(gains: list[float]) -> bool:
    if len(gains) < FEWEST_ROUNDS:
        return False
    best = max(gains[:-1])
    return gains[-1] <= best + TOLERANCE * abs(best)


def _tuned(objective: JointObjective, grown: Grown, held_out: Shards[Members]) -> Round:
    """The round with the λu under which this tree fits the held-out users best."""
    shape, ratings_per_user = grown.shape, objective.items.ratings_per_user
    placed = held_out.map(with_rows, objective.rows).map(at_leaves, shape)
    sums = node_sums(placed, shape)[shape.is_leaf, 1:]

    def tried(step: float) -> Round:
        trial = replace(objective, shrinkage=step * USUAL_SHRINKAGE * ratings_per_user)
        profiles = node_profiles(trial, shape, grown.sums)
        unasked = trial.loss(sums.sum(axis=0, keepdims=True), profiles[:1])
        gain = unasked - trial.loss(sums, profiles[shape.is_leaf])
        # A prior on log λu, which decides where the held-out users are too few to.
        return Round(trial, grown, gain - SHRINKAGE_PRIOR * ratings_per_user * np.log(step) ** 2)

    return max(map(tried, SHRINKAGE_STEPS), key=lambda trial: trial.gain)


def _refitted(last: Round, start: Floats) -> JointObjective:
    """Equations 8 and 9. V is drawn to its start, since a tree alone says little about an item."""
    objective, grown, leaves = last.objective, last.grown, last.grown.shape.is_leaf
    profiles = node_profiles(objective, grown.shape, grown.sums)
    equations = grown.members.sum(_item_equations, objective, profiles)
    term = objective.attributes
    return replace(
        objective,
        factors=solve_ridge(equations, start, ITEM_PENALTY)[0],
        attributes=term and term.refitted(grown.sums[leaves], profiles[leaves]),
    )


def _item_equations(members: Members, objective: JointObjective, profiles: Floats) -> Floats:
    return objective.residuals(members.shard).item_equations(profiles[members.nodes])
