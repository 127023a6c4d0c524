"""Many logistic regressions, fitted from noisy sums in place of anybody's rows.

The sum of the states of an item's raters is all that a logistic regression on the state needs.
Simulated states stand in for the real ones, and the coefficients are those under which they give
the same sums. A normal prior, learnt across the items, shrinks what the noise has hidden.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from reticent.arrays import Floats
from reticent.privacy.synthesis.summary import Moments

NEWTON_STEPS = 6
PRIOR_STEPS = 3
LONGEST_STEP = 1.5
FIRST_VARIANCE = 0.15
VARIANCE_RANGE = (1e-3, 2.0)


@dataclass(frozen=True, eq=False)
class Simulation:
    states: Floats
    users: Floats
    """Regressions × states, or one row for all: how many real users each state stands for."""
    weights: Floats
    """Per state, what such a user adds to the sums, before their state is multiplied in."""

    def summands(self, moments: Moments) -> Floats:
        """What a user of each state adds, clipped as real users were."""
        rows = (self.states * moments.weights)[:, moments.weights > 0]
        lengths = np.maximum(np.linalg.norm(rows, axis=1), 1)
        return np.asarray(rows * (self.weights / lengths)[:, None], np.float32)


def fit_logistic(
    moments: Moments, simulation: Simulation, start: Floats, covariates: Floats
) -> Floats:
    """Regressions × state. The prior's mean is `start` plus a learnt function of `covariates`."""
    used = moments.weights > 0
    features = simulation.states[:, used].astype(np.float32)
    summands = simulation.summands(moments)
    size = features.shape[1]
    products = (summands[:, :, None] * features[:, None, :]).reshape(len(features), -1)
    coefficients = prior = start[:, used]
    variances = np.full(size, FIRST_VARIANCE)
    for _ in range(NEWTON_STEPS):
        chances = expit(coefficients.astype(np.float32) @ features.T)
        expected = simulation.users.astype(np.float32) * chances
        spread = expected * (1 - chances)
        jacobians = (spread @ products).reshape(-1, size, size).astype(np.float64)
        # The real users are a sample too, which adds its own variance to the noise's.
        scaled = jacobians / (moments.deviation**2 + spread @ summands**2)[:, :, None]
        precisions = scaled.transpose(0, 2, 1) @ jacobians
        evidence = np.einsum("rks,rk->rs", scaled, moments.sums - expected @ summands)
        evidence += np.einsum("rst,rt->rs", precisions, coefficients)
        for _ in range(PRIOR_STEPS):
            covariances = np.linalg.inv(precisions + np.diag(1 / variances))
            means = np.einsum("rst,rt->rs", covariances, evidence + prior / variances)
            learnt = np.clip(1 - np.einsum("rss->rs", covariances) / variances, 1e-6, 1)
            prior, variances = _better_prior(prior, means - prior, learnt, covariates)
        steps = means - coefficients
        lengths = np.linalg.norm(steps, axis=1, keepdims=True)
        coefficients = coefficients + steps / np.maximum(lengths / LONGEST_STEP, 1)
    whole = np.zeros(start.shape, np.float32)
    whole[:, used] = coefficients
    return whole


def _better_prior(
    prior: Floats, shifts: Floats, learnt: Floats, covariates: Floats
) -> tuple[Floats, Floats]:
    """MacKay's update. `learnt` is the share of each prior variance that the sums remove."""
    grams = np.einsum("rs,rc,rd->scd", learnt, covariates, covariates) + np.eye(covariates.shape[1])
    slopes = np.linalg.solve(grams, (shifts.T @ covariates)[:, :, None])[:, :, 0]
    variances = ((shifts**2).sum(axis=0) + FIRST_VARIANCE) / (learnt.sum(axis=0) + 1)
    return prior + covariates @ slopes.T, variances.clip(*VARIANCE_RANGE)
