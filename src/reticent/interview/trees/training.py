"""Fit a tree: tune it on most users against the rest, then grow it once more on everyone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Array, Floats
from reticent.data.cohort import Cohort
from reticent.interview.associations import association_arrays
from reticent.interview.information import information
from reticent.interview.item_means import fit_item_means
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
    arrays = _Training(cohort, settings, config, penalty).arrays()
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


class _Training:
    """`final` is grown on everyone, and `trial` on most users, to tune what `final` predicts."""

    def __init__(self, cohort: Cohort, settings: Settings, config: TreeConfig, penalty: float):
        self.cohort, self.config = cohort, config
        self.items, self.targets = fit_item_means(cohort, settings.min_group), Targets.of(cohort)
        self.top_items = self.items.most_rated(config.max_table_items)
        pool = self.items.most_rated(config.pool_size, cohort.askable)
        leaks = np.zeros(cohort.n_items)
        if settings.protect and len(pool):
            leaks[pool] = information(cohort, pool, settings.protect)
        grower = Grower(settings, config, pool, leaks, penalty)

        part = (0.0, config.validation_fraction, "tree shrinkage", settings.seed)
        fitting_users = cohort.without_part(*part)
        fitting, held_out = at_root(fitting_users, pool), at_root(cohort.part(*part), pool)
        self.objective: Objective
        if settings.method in ("treemulti", "fmf"):
            start = first_objective(fitting_users, settings, self.items, self.targets, config)
            best = max(alternate(grower, start, fitting, held_out), key=lambda done: done.gain)
            self.objective, self.trial = best.objective, best.grown
        else:
            self.objective = self._mean_objective(settings.method)
            self.trial = grower.grow(fitting, self.objective)
        structure = self.trial.structure
        self.held_out = NodeCounter(structure, held_out.map(at_leaves, structure), min_group=0)
        self.final = grower.grow(at_root(cohort, pool), self.objective)

    def arrays(self) -> dict[str, Array]:
        final, config, users = self.final, self.config, self.final.sums[:, 0]
        rates = self._means(lambda counter: counter.likes(self.top_items, self.cohort.scale))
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
            "vectors": self._means(NodeCounter.vectors),
            **exposure_arrays(self.targets, users, *labels, config),
            **association_arrays(
                self.cohort, self.items, self.targets, final.min_group, config.associations
            ),
            **predictor_arrays(self.items, rating_factors, taste_factors),
        }

    def _mean_objective(self, method: str) -> Objective:
        config, items = self.config, self.items
        if method == "treesingle":
            weights = self.targets.importance([first_attribute(self.cohort, method)])
            return LabelMeans(config.label_shrinkage, self.targets, weights)
        scored = items.most_rated(config.n_scored_items)
        return RatingMeans(config.rating_shrinkage, items, scored, self.cohort.scale.implicit)

    def _means(self, sums: Callable[[NodeCounter], NodeSums]) -> Floats:
        fitted, held_out = sums(self.trial), sums(self.held_out)
        shrinkage = best_shrinkage(self.trial.structure, fitted, held_out, self.config)
        return shrunk_means(self.final.structure, sums(self.final), shrinkage)

    def _labels(self, grown: GrownTree) -> NodeLabels:
        predicted: Floats = np.zeros((len(grown.structure), len(self.targets.owners)))
        if isinstance(self.objective, JointObjective) and self.objective.attributes:
            predicted = self.objective.attributes.predict(node_profiles(self.objective, grown))
        return NodeLabels(grown.structure, grown.labels(self.targets), predicted)

    def _rating_model(self) -> tuple[Floats, Floats]:
        """Node profiles and item factors, whose product is a rating less its item's mean."""
        items, top_items = self.items, self.top_items
        if self.cohort.scale.implicit:
            return np.zeros((len(self.final.structure), 1)), np.zeros((1, 1))
        if isinstance(self.objective, JointObjective):
            profiles = node_profiles(self.objective, self.final)
            return profiles - profiles[0], self.objective.factors * items.spread
        means = self._means(lambda counter: counter.residuals(top_items, items))
        raters = np.r_[items.raters[top_items], items.raters.sum() - items.raters[top_items].sum()]
        return low_rank(means - means[0], self.final.sums[:, 0], raters, self.config.table_rank)
