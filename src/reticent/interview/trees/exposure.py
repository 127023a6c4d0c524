"""What each node reveals about its users, no more boldly than held-out users bear out."""

from dataclasses import dataclass

import numpy as np

from reticent.arrays import Array, Floats
from reticent.interview.item_means import TINY
from reticent.interview.targets import Targets
from reticent.interview.trees.node_means import Shrinkage, Tally, best_shrinkage, shrunk_means
from reticent.interview.trees.shape import Shape

# No class falls under this share of its overall chance, and no variance under this share.
LEAST_CHANCE = 0.02
LEAST_VARIANCE = 0.01
# The slope that is expected before held-out users are seen, and how firmly.
USUAL_SLOPE, SLOPE_PRIOR = 0.9, 5.0
STEEPEST = 1.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """A tree's label totals, and θᵀu's predictions at its nodes (zeros where there is no θ)."""

    shape: Shape
    labels: Tally
    predicted: Floats

    def residuals(self, labels: Tally, span: slice) -> Tally:
        return Tally(labels.counts, labels.totals - labels.counts * self.predicted).columns(span)

    def changes(self, span: slice, shrinkage: Shrinkage) -> Floats:
        """How each node differs from the root: by θᵀu, corrected by the node's own labels."""
        correction = shrunk_means(self.shape, self.residuals(self.labels, span), shrinkage)
        guess = self.predicted[:, span] + correction
        return np.asarray(guess - guess[0])


def exposure_arrays(
    targets: Targets, users: Floats, final: Evidence, trial: Evidence, held_out: Tally
) -> dict[str, Array]:
    """Nodes × targets: class probabilities and numbers' means, and those numbers' deviations."""
    means, deviations = np.zeros((2, len(final.shape), len(targets.owners)))
    for span in targets.spans.values():
        shrinkage = best_shrinkage(
            trial.shape, trial.residuals(trial.labels, span), trial.residuals(held_out, span)
        )
        slope = _slope(trial.shape, trial.changes(span, shrinkage), held_out, targets, span)
        guess = targets.base[span] + slope * final.changes(span, shrinkage)
        if targets.numeric[span.start]:
            means[:, span] = targets.means[span] + targets.spreads[span] * guess
            deviations[:, span] = targets.spreads[span] * _unexplained(final.shape, users, guess)
        else:
            guess = np.maximum(guess, LEAST_CHANCE * targets.base[span] + TINY)
            means[:, span] = guess / guess.sum(axis=1, keepdims=True)
    return {"exposures": means, "deviations": deviations}


def _slope(shape: Shape, changes: Floats, held_out: Tally, targets: Targets, span: slice) -> float:
    """The regression of held-out labels on the changes: 1 if they are calibrated."""
    change = changes[shape.is_leaf]
    counts, totals = (table[shape.is_leaf, span] for table in held_out)
    prior = SLOPE_PRIOR * targets.variances[span].sum()
    covariance = (change * (totals - counts * targets.base[span])).sum() + prior * USUAL_SLOPE
    return float(np.clip(covariance / ((counts * change**2).sum() + prior), 0, STEEPEST))


def _unexplained(shape: Shape, users: Floats, means: Floats) -> Floats:
    """A standardised number's deviation, after each split takes away the variance it explains."""
    variances = np.ones(len(shape))
    for level in shape.levels:
        parents = shape.parents[level]
        between = users[level] / users[parents] * (means[level, 0] - means[parents, 0]) ** 2
        variances[level] = variances[parents] - np.bincount(parents, between)[parents]
    return np.sqrt(np.maximum(variances, LEAST_VARIANCE))[:, None]
