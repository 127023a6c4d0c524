"""Fit a tree: tune it on most users against the rest, then grow it once more on everyone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Array, Floats
from reticent.data.cohort import Cohort
from reticent.execution.threads import repeatable
from reticent.interview.information import information
from reticent.interview.item_means import ItemMeans, fit_item_means
from reticent.interview.item_predictor import like_factors, low_rank, predictor_arrays
from reticent.interview.settings import Settings
from reticent.interview.stored import as_stored
from reticent.interview.targets import Targets, first_attribute
from reticent.interview.trees.alternation import alternate, first_objective, node_profiles
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.exposure import NodeLabels, exposure_arrays
from reticent.interview.trees.grower import Grower, GrownTree
from reticent.interview.trees.joint_objective import JointObjective
from reticent.interview.trees.mean_objective import LabelMeans, RatingMeans
from reticent.interview.trees.node_sums import NodeCounter
from reticent.interview.trees.objective import Objective
from reticent.interview.trees.partition import at_leaves, at_root
from reticent.interview.trees.shrinkage import NodeSums, best_shrinkage, shrunk_means
from reticent.interview.trees.tree import Tree


def fit_tree(cohort: Cohort, settings: Settings, config: TreeConfig, penalty: float = 0.0) -> Tree:
    with repeatable():
        items, targets = fit_item_means(cohort, settings.min_group), Targets.of(cohort)
        arrays = _node_arrays(
            cohort, _grow(cohort, settings, items, targets, config, penalty), items, targets
        )
    return Tree.from_arrays(as_stored(arrays), cohort.schema, settings, config)


@dataclass(frozen=True, eq=False)
class PenalizedTreeTrainer:
    """Every split depends on the penalty, so each one takes a whole fit."""

    cohort: Cohort
    settings: Settings
    config: TreeConfig

    def draft(self, labelled: Cohort, penalty: float) -> Tree:
        return fit_tree(labelled, self.settings, self.config, penalty)

    def fit(self, penalty: float) -> Tree:
        return self.draft(self.cohort, penalty)


@dataclass(frozen=True, eq=False)
class _Trees:
    """`final` is grown on everyone, and `trial` on most users, to tune what `final` predicts."""

    objective: Objective
    final: GrownTree
    trial: GrownTree
    held_out: NodeCounter
    """The users that `trial` was not grown on, at its leaves."""
    min_group: int
    config: TreeConfig

    def counter(self, grown: GrownTree) -> NodeCounter:
        return NodeCounter(grown.structure, grown.partition, self.min_group)

    def means(self, sums: Callable[[NodeCounter], NodeSums]) -> Floats:
        fitted = sums(self.counter(self.trial))
        shrinkage = best_shrinkage(self.trial.structure, fitted, sums(self.held_out), self.config)
        return shrunk_means(self.final.structure, sums(self.counter(self.final)), shrinkage)

    def node_labels(self, grown: GrownTree, targets: Targets) -> NodeLabels:
        objective = self.objective
        predicted: Floats = np.zeros((len(grown.structure), len(targets.owners)))
        if isinstance(objective, JointObjective) and objective.attributes:
            profiles = node_profiles(objective, grown.structure, grown.sums)
            predicted = objective.attributes.predict(profiles)
        return NodeLabels(grown.structure, self.counter(grown).labels(targets), predicted)


def _grow(
    cohort: Cohort,
    settings: Settings,
    items: ItemMeans,
    targets: Targets,
    config: TreeConfig,
    penalty: float,
) -> _Trees:
    pool = items.most_rated(config.pool_size, cohort.askable)
    part = (0.0, config.validation_fraction, "tree shrinkage", settings.seed)
    fitting_users = cohort.without_part(*part)
    everyone, fitting = at_root(cohort, pool), at_root(fitting_users, pool)
    held_out = at_root(cohort.part(*part), pool)
    leaks = np.zeros(cohort.n_items)
    if settings.protect and len(pool):
        leaks[pool] = information(cohort, pool, settings.protect)
    grower = Grower(settings, config, pool, leaks, penalty)

    objective: Objective
    if settings.method in ("treemulti", "fmf"):
        start = first_objective(fitting_users, settings, items, targets, config)
        best = max(alternate(grower, start, fitting, held_out), key=lambda done: done.gain)
        objective, trial = best.objective, best.grown
    else:
        objective = _mean_objective(cohort, settings, items, targets, config)
        trial = grower.grow(fitting, objective)
    unseen = NodeCounter(trial.structure, held_out.map(at_leaves, trial.structure), min_group=0)
    return _Trees(
        objective, grower.grow(everyone, objective), trial, unseen, settings.min_group, config
    )


def _mean_objective(
    cohort: Cohort, settings: Settings, items: ItemMeans, targets: Targets, config: TreeConfig
) -> Objective:
    if settings.method == "treesingle":
        return LabelMeans(
            config.label_shrinkage,
            targets,
            targets.importance([first_attribute(cohort, settings.method)]),
        )
    return RatingMeans(
        config.rating_shrinkage,
        items,
        items.most_rated(config.n_scored_items),
        cohort.scale.implicit,
    )


def _node_arrays(
    cohort: Cohort, trees: _Trees, items: ItemMeans, targets: Targets
) -> dict[str, Array]:
    final, config = trees.final, trees.config
    top_items = items.most_rated(config.max_table_items)
    users = final.sums[:, 0]
    rates = trees.means(lambda counter: counter.likes(top_items, cohort.scale))
    like_profiles, item_like_factors = like_factors(
        rates - rates[0], rates[0], users, config.table_rank
    )
    profiles, rating_factors = _rating_model(cohort, trees, items)
    exposures = exposure_arrays(
        targets,
        users,
        trees.node_labels(final, targets),
        trees.node_labels(trees.trial, targets),
        trees.held_out.labels(targets),
        config,
    )
    return {
        "items": final.structure.items,
        "signs": final.structure.signs,
        "children": final.structure.children,
        "users": users.astype(int),
        "shares": final.answers / users[:, None, None],
        "like_gap": np.array([items.like_gap]),
        "profiles": profiles,
        "tastes": like_profiles,
        "vectors": trees.means(NodeCounter.vectors),
        **exposures,
        **predictor_arrays(items, rating_factors, item_like_factors),
    }


def _rating_model(cohort: Cohort, trees: _Trees, items: ItemMeans) -> tuple[Floats, Floats]:
    """Node profiles and item factors, whose product is a rating's distance from its item's mean."""
    objective, final = trees.objective, trees.final
    if cohort.scale.implicit:
        return np.zeros((len(final.structure), 1)), np.zeros((1, 1))
    if isinstance(objective, JointObjective):
        profiles = node_profiles(objective, final.structure, final.sums)
        return profiles - profiles[0], objective.factors * items.spread
    top_items = items.most_rated(trees.config.max_table_items)
    means = trees.means(lambda counter: counter.residuals(top_items, items))
    raters = np.r_[items.raters[top_items], items.raters.sum() - items.raters[top_items].sum()]
    return low_rank(means - means[0], final.sums[:, 0], raters, trees.config.table_rank)
