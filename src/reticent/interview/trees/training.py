"""Fit a tree: tune it on most users against the rest, then grow it once more on everyone.

`alternate` is algorithm 1: grow a tree, refit V and θ to it, and repeat while held-out users gain.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Array, Floats
from reticent.data.linalg import solve_ridge
from reticent.data.shards import Shards
from reticent.data.stored import as_stored
from reticent.data.train_set import TrainSet
from reticent.interview.associations import association_arrays
from reticent.interview.factors import fit_factors
from reticent.interview.item_means import ItemMeans, fit_item_means
from reticent.interview.profiles import like_factors, low_rank, predictor_arrays
from reticent.interview.settings import Settings
from reticent.interview.targets import Targets, first_attribute, information
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.grower import Grower, GrownTree
from reticent.interview.trees.node_means import (
    NodeCounter,
    NodeLabels,
    NodeSums,
    best_shrinkage,
    exposure_arrays,
    shrunk_means,
)
from reticent.interview.trees.objectives import (
    AttributeTerm,
    JointObjective,
    LabelMeans,
    Objective,
    RatingMeans,
)
from reticent.interview.trees.partition import Partition, at_leaves, at_root, sum_by_node, with_rows
from reticent.interview.trees.tree import Tree


def fit_tree(
    train_set: TrainSet, settings: Settings, config: TreeConfig, penalty: float = 0.0
) -> Tree:
    arrays = _Training(train_set, settings, config, penalty).arrays()
    return Tree(as_stored(arrays), train_set.schema, settings, config)


@dataclass(frozen=True, eq=False)
class PenalizedTreeTrainer:
    """Every split depends on the penalty, so each one takes a whole fit."""

    train_set: TrainSet
    settings: Settings
    config: TreeConfig

    def draft(self, labelled: TrainSet, penalty: float) -> Tree:
        return fit_tree(labelled, self.settings, self.config, penalty)

    def fit(self, penalty: float) -> Tree:
        return self.draft(self.train_set, penalty)

    def without(self, users: TrainSet, fitted: Tree) -> Tree:
        """To forget users, a tree would have to be grown again."""
        return fitted


class _Training:
    """`final` is grown on everyone, and `trial` on most users, to tune what `final` predicts."""

    def __init__(self, train_set: TrainSet, settings: Settings, config: TreeConfig, penalty: float):
        self.train_set = train_set
        self.config = config
        self.items = fit_item_means(train_set, settings.min_group)
        self.targets = Targets.of(train_set)
        self.top_items = self.items.most_rated(config.max_table_items)
        pool = self.items.most_rated(config.pool_size, train_set.askable)
        leaks = np.zeros(train_set.n_items)
        if settings.protect and len(pool):
            leaks[pool] = information(train_set, pool, settings.protect)
        grower = Grower(settings, config, pool, leaks, penalty)

        part = (0.0, config.validation_fraction, "tree shrinkage", settings.seed)
        fitting_users = train_set.without_part(*part)
        fitting = at_root(fitting_users, pool)
        held_out = at_root(train_set.part(*part), pool)
        self.objective: Objective
        if settings.method in ("treemulti", "fmf"):
            start = first_objective(fitting_users, settings, self.items, self.targets, config)
            best = max(alternate(grower, start, fitting, held_out), key=lambda done: done.gain)
            self.objective = best.objective
            self.trial = best.grown
        else:
            self.objective = self._mean_objective(settings.method)
            self.trial = grower.grow(fitting, self.objective)
        structure = self.trial.structure
        self.held_out = NodeCounter(structure, held_out.map(at_leaves, structure), min_group=0)
        self.final = grower.grow(at_root(train_set, pool), self.objective)

    def arrays(self) -> dict[str, Array]:
        final = self.final
        config = self.config
        users = self.final.sums[:, 0]
        rates = self._means(lambda counter: counter.likes(self.top_items, self.train_set.scale))
        tastes, taste_factors = like_factors(rates - rates[0], rates[0], users, config.table_rank)
        profiles, rating_factors = self._rating_model()
        labels = self._labels(final), self._labels(self.trial), self.held_out.labels(self.targets)
        return {
            "items": final.structure.items,
            "signs": final.structure.signs,
            "children": final.structure.children,
            "users": users.astype(int),
            "shares": final.answers / users[:, None, None],
            "like_gap": np.array([self.items.like_gap]),
            "profiles": profiles,
            "tastes": tastes,
            **exposure_arrays(self.targets, users, *labels, config),
            **association_arrays(
                self.train_set, self.items, self.targets, final.min_group, config.associations
            ),
            **predictor_arrays(self.items, rating_factors, taste_factors),
        }

    def _mean_objective(self, method: str) -> Objective:
        config = self.config
        items = self.items
        if method == "treesingle":
            weights = self.targets.importance([first_attribute(self.train_set, method)])
            return LabelMeans(config.label_shrinkage, self.targets, weights)
        scored = items.most_rated(config.n_scored_items)
        return RatingMeans(config.rating_shrinkage, items, scored, self.train_set.scale.implicit)

    def _means(self, sums: Callable[[NodeCounter], NodeSums]) -> Floats:
        fitted = sums(self.trial)
        held_out = sums(self.held_out)
        shrinkage = best_shrinkage(self.trial.structure, fitted, held_out, self.config)
        return shrunk_means(self.final.structure, sums(self.final), shrinkage)

    def _labels(self, grown: GrownTree) -> NodeLabels:
        predicted: Floats = np.zeros((len(grown.structure), len(self.targets.owners)))
        if isinstance(self.objective, JointObjective) and self.objective.attributes:
            predicted = self.objective.attributes.predict(node_profiles(self.objective, grown))
        return NodeLabels(grown.structure, grown.labels(self.targets), predicted)

    def _rating_model(self) -> tuple[Floats, Floats]:
        """Node profiles and item factors, whose product is a rating less its item's mean."""
        items = self.items
        top_items = self.top_items
        if self.train_set.scale.implicit:
            return np.zeros((len(self.final.structure), 1)), np.zeros((1, 1))
        if isinstance(self.objective, JointObjective):
            profiles = node_profiles(self.objective, self.final)
            return profiles - profiles[0], self.objective.factors * items.spread
        means = self._means(lambda counter: counter.residuals(top_items, items))
        raters = np.r_[items.raters[top_items], items.raters.sum() - items.raters[top_items].sum()]
        return low_rank(means - means[0], self.final.sums[:, 0], raters, self.config.table_rank)


@dataclass(frozen=True, eq=False)
class Iterate:
    objective: JointObjective
    grown: GrownTree
    gain: float
    """How far the tree lowers the loss of held-out users, less the prior's charge for its λu."""


def first_objective(
    train_set: TrainSet, settings: Settings, items: ItemMeans, targets: Targets, config: TreeConfig
) -> JointObjective:
    """V from ALS, and θ at random."""
    frequent, factors = fit_factors(train_set, items, config.n_factors, settings.seed)
    implicit = train_set.scale.implicit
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
    return JointObjective(items, frequent, implicit, factors, term, shrinkage, config)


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
    structure = grown.structure
    sums = grown.sums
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
    structure = grown.structure
    ratings_per_user = objective.items.ratings_per_user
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
    objective = last.objective
    grown = last.grown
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
