"""What each node reveals about its users, calibrated on held-out users."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Array, Floats
from reticent.interview.item_means import TINY
from reticent.interview.targets import Targets
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.shrinkage import NodeSums, Shrinkage, best_shrinkage, shrunk_means
from reticent.interview.trees.structure import Structure


@dataclass(frozen=True, eq=False)
class NodeLabels:
    """A tree's label totals, and θᵀu's predictions at its nodes (zeros where there is no θ)."""

    structure: Structure
    labels: NodeSums
    predicted: Floats

    def residuals(self, labels: NodeSums, span: slice) -> NodeSums:
        return NodeSums(labels.counts, labels.totals - labels.counts * self.predicted).columns(span)

    def changes(self, span: slice, shrinkage: Shrinkage) -> Floats:
        """How each node differs from the root: by θᵀu, corrected by the node's own labels."""
        correction = shrunk_means(self.structure, self.residuals(self.labels, span), shrinkage)
        guess = self.predicted[:, span] + correction
        return np.asarray(guess - guess[0])


def exposure_arrays(
    targets: Targets,
    users: Floats,
    final: NodeLabels,
    trial: NodeLabels,
    held_out: NodeSums,
    config: TreeConfig,
) -> dict[str, Array]:
    """Nodes × targets: class probabilities and numbers' means, and those numbers' deviations."""
    means, deviations = np.zeros((2, len(final.structure), len(targets.owners)))
    for span in targets.spans.values():
        fitted, unseen = trial.residuals(trial.labels, span), trial.residuals(held_out, span)
        shrinkage = best_shrinkage(trial.structure, fitted, unseen, config)
        # The calibration slope: the regression of held-out labels on the predicted changes.
        changes = trial.changes(span, shrinkage)[trial.structure.is_leaf]
        counts, totals = (table[trial.structure.is_leaf, span] for table in held_out)
        prior = config.prior_slope_weight * targets.variances[span].sum()
        covariance = (changes * (totals - counts * targets.base[span])).sum()
        slope = (covariance + prior * config.prior_slope) / ((counts * changes**2).sum() + prior)
        slope = np.clip(slope, 0, config.max_slope)

        guess = targets.base[span] + slope * final.changes(span, shrinkage)
        if targets.numeric[span.start]:
            means[:, span] = targets.means[span] + targets.spreads[span] * guess
            variances = _unexplained(final.structure, users, guess).clip(config.min_variance_ratio)
            deviations[:, span] = targets.spreads[span] * np.sqrt(variances)[:, None]
        else:
            guess = np.maximum(guess, config.min_class_ratio * targets.base[span] + TINY)
            means[:, span] = guess / guess.sum(axis=1, keepdims=True)
    return {"exposures": means, "deviations": deviations}


def _unexplained(structure: Structure, users: Floats, means: Floats) -> Floats:
    """A standardised number's variance at each node, less what the splits above it explain."""
    variances = np.ones(len(structure))
    for level in structure.levels:
        parents = structure.parents[level]
        between = users[level] / users[parents] * (means[level, 0] - means[parents, 0]) ** 2
        variances[level] = variances[parents] - np.bincount(parents, between)[parents]
    return variances
