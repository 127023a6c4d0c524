"""Algorithm 1: grow a tree, refit V and θ to it, and repeat while held-out users gain by it."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats
from reticent.data.cohort import Cohort
from reticent.data.shards import Shards
from reticent.interview.factors import fit_factors
from reticent.interview.item_means import ItemMeans
from reticent.interview.ridge import solve_ridge
from reticent.interview.settings import Settings
from reticent.interview.targets import Targets
from reticent.interview.trees.attribute_term import AttributeTerm
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.grower import Grower, GrownTree
from reticent.interview.trees.joint_objective import JointObjective
from reticent.interview.trees.partition import Partition, at_leaves, sum_by_node, with_rows


@dataclass(frozen=True, eq=False)
class Iterate:
    objective: JointObjective
    grown: GrownTree
    gain: float
    """How far the tree lowers the loss of held-out users, less the prior's charge for its λu."""


def first_objective(
    cohort: Cohort, settings: Settings, items: ItemMeans, targets: Targets, config: TreeConfig
) -> JointObjective:
    """V from ALS, and θ at random."""
    profiled, factors = fit_factors(cohort, items, config.n_factors, settings.seed)
    implicit = cohort.scale.implicit
    ratings_per_user = items.ratings_per_user
    if implicit:
        # Here Σvvᵀ runs over all items for every user. Give it the size that it has with ratings.
        factors *= np.sqrt(ratings_per_user) / (np.linalg.norm(factors, 2) or 1)
    term = None
    fitted = [name for name in targets.spans if name not in settings.protect]
    if settings.method == "treemulti" and fitted:
        # Ratings have no hold on the spare factors yet, so the attributes can start there.
        factors = np.pad(factors, [(0, 0), (0, config.n_attribute_factors)])
        directions = np.zeros((len(targets.owners), factors.shape[1]))
        spare = np.random.default_rng(settings.seed).normal(
            size=(len(directions), config.n_attribute_factors)
        )
        directions[:, config.n_factors :] = spare / np.linalg.norm(spare, axis=1, keepdims=True)
        weights = (
            targets.importance(fitted) * config.attribute_weight * ratings_per_user / len(fitted)
        )
        term = AttributeTerm.start(targets, weights, settings.loss == "logistic", directions)
    shrinkage = config.profile_shrinkage * ratings_per_user
    return JointObjective(items, profiled, implicit, factors, term, shrinkage, config)


def alternate(
    grower: Grower,
    objective: JointObjective,
    fitting: Shards[Partition],
    held_out: Shards[Partition],
) -> list[Iterate]:
    """Every round, until one no longer lowers the held-out loss by much."""
    rounds: list[Iterate] = []
    start = objective.factors
    while True:
        rounds.append(_tuned(objective, grower.grow(fitting, objective), held_out))
        if _converged([done.gain for done in rounds], objective.config):
            return rounds
        objective = _refitted(rounds[-1], start)


def node_profiles(objective: JointObjective, grown: GrownTree) -> Floats:
    structure, sums = grown.structure, grown.sums
    profiles = np.tile(objective.root(sums[0, 1:]), (len(structure), 1))
    for level in structure.levels:
        profiles[level] = objective.profiles(sums[level, 1:], profiles[structure.parents[level]])
    return profiles


def _converged(gains: list[float], config: TreeConfig) -> bool:
    if len(gains) < config.min_rounds:
        return False
    best = max(gains[:-1])
    return len(gains) >= config.max_rounds or gains[-1] <= best + config.tolerance * abs(best)


def _tuned(objective: JointObjective, grown: GrownTree, held_out: Shards[Partition]) -> Iterate:
    """The round with the λu under which this tree fits the held-out users best."""
    structure, ratings_per_user = grown.structure, objective.items.ratings_per_user
    config = objective.config
    placed = held_out.map(with_rows, objective.rows).map(at_leaves, structure)
    sums = sum_by_node(placed, structure)[structure.is_leaf, 1:]

    def tried(step: float) -> Iterate:
        trial = replace(objective, shrinkage=step * config.profile_shrinkage * ratings_per_user)
        profiles = node_profiles(trial, grown)
        root_loss = trial.loss(sums.sum(axis=0, keepdims=True), profiles[:1])
        gain = root_loss - trial.loss(sums, profiles[structure.is_leaf])
        # A prior on log λu, which decides where the held-out users are too few to.
        prior = config.profile_shrinkage_prior * ratings_per_user * np.log(step) ** 2
        return Iterate(trial, grown, gain - prior)

    return max(map(tried, config.profile_shrinkage_grid), key=lambda trial: trial.gain)


def _refitted(last: Iterate, start: Floats) -> JointObjective:
    """Equations 8 and 9. V is drawn to its start, since a tree alone says little about an item."""
    objective, grown = last.objective, last.grown
    leaves = grown.structure.is_leaf
    profiles = node_profiles(objective, grown)
    equations = grown.partition.sum(_item_equations, objective, profiles)
    term = objective.attributes
    return replace(
        objective,
        factors=solve_ridge(equations, start, objective.config.item_penalty)[0],
        attributes=term and term.refitted(grown.sums[leaves], profiles[leaves], objective.config),
    )


def _item_equations(partition: Partition, objective: JointObjective, profiles: Floats) -> Floats:
    return objective.residuals(partition.shard).item_equations(profiles[partition.nodes])
