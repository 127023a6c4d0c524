"""Keep exposure calibrated as ratings and events come in after the interview.

A history has no "not seen" in it, and its items repeat each other, so the state that follows from
it is off. For a few lengths of history, before and after the questions, each attribute gets its
own multiplier, offset and spread.
"""

from math import log1p
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from reticent.arrays import Floats, Ints
from reticent.interview.targets import Targets
from reticent.ranking.evidence import SEEN, Evidence

LENGTHS = (5.0, 25.0, 125.0)
# What holds each multiplier near 1 and each offset near 0, in units of log likelihood.
PRIOR_STRENGTH = 10.0
# How many users the interview's own spread counts for.
SPREAD_PRIOR = 20.0


class Histories(NamedTuple):
    """A row for each simulated user."""

    lengths: Ints
    answered: Floats
    """The share of the questions."""
    states: Floats
    labels: Floats
    """As `Targets.rows` gives them."""
    halves: Ints


def history_length(evidence: Evidence) -> int:
    return sum(answer.kind in SEEN for answer in evidence.known.values())


def length_shares(lengths: Floats, length: float, answered: float) -> Floats:
    """Of each of `lengths`, before and then after the questions. The rest is for no history."""
    knots = np.log1p(np.append(0, lengths))
    position = np.interp(log1p(length), knots, np.arange(len(knots)))
    shares = np.maximum(1 - np.abs(position - np.arange(1, len(knots))), 0)
    return np.outer([1 - answered, answered], shares).ravel()


def calibrate_histories(
    users: Histories, targets: Targets, loadings: Floats, by_half: list[Floats], spreads: Floats
) -> Floats:
    """(Multiplier less 1, offset, spread) × (before, after) × LENGTHS × targets. `spreads`
    are an interview's.

    `by_half` has the loadings for each half of the users, which were learnt without their labels.
    """
    lengths = np.array(LENGTHS)
    cells = 2 * len(lengths)
    pairs = zip(users.lengths.tolist(), users.answered.tolist(), strict=True)
    shares = np.reshape([length_shares(lengths, *pair) for pair in pairs], (-1, cells))
    # How everyone drifts with length takes no labels to tell, so the offsets start by undoing it.
    drifts = np.linalg.solve(shares.T @ shares + np.eye(cells), shares.T @ users.states)
    first, second = ((users.states - shares @ drifts) @ half.T for half in by_half)
    all_shifts = np.where(users.halves[:, None], second, first)
    labelled, values = targets.counted(users.labels)
    tables = np.zeros((3, cells, len(spreads)))
    tables[2] = spreads
    for span in targets.spans.values():
        known = labelled[:, span.start] > 0
        numeric = targets.numeric[span.start]
        unit = targets.spreads[span.start] if numeric else 1
        priors = None if numeric else np.log(np.maximum(targets.means[span], 1e-9))
        shifts = all_shifts[known, span] / unit
        slopes, offsets, errors = _fit(shares[known], shifts, values[known, span], priors)
        tables[0, :, span] = slopes
        tables[1, :, span] = unit * offsets - (1 + slopes) * (drifts @ loadings[span].T)
        if numeric:
            squares = shares[known].T @ (unit * errors) ** 2 + SPREAD_PRIOR * spreads[span] ** 2
            tables[2, :, span] = np.sqrt(squares.T / (shares[known].sum(axis=0) + SPREAD_PRIOR)).T
    return tables.reshape(3, 2, len(lengths), -1)


def _fit(
    shares: Floats, shifts: Floats, values: Floats, priors: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Each length's slope and offsets, and each user's errors. A number has no log `priors`."""
    from scipy.optimize import minimize

    def losses(flat: Floats) -> tuple[float, Floats]:
        terms = shares @ flat.reshape(shares.shape[1], -1)
        guesses = (1 + terms[:, :1]) * shifts + terms[:, 1:]
        if priors is None:
            return float(np.square(guesses - values).sum() / 2), guesses - values
        logs = log_softmax(priors + guesses, axis=1)
        return -float(np.vdot(values, logs)), np.exp(logs) - values

    def penalized(flat: Floats) -> tuple[float, Floats]:
        loss, errors = losses(flat)
        gradient = shares.T @ np.c_[(errors * shifts).sum(axis=1), errors]
        penalty = PRIOR_STRENGTH * float(flat @ flat) / 2
        return loss + penalty, gradient.ravel() + PRIOR_STRENGTH * flat

    start = np.zeros(shares.shape[1] * (1 + shifts.shape[1]))
    best = minimize(penalized, start, jac=True, method="L-BFGS-B").x
    terms = best.reshape(shares.shape[1], -1)
    return terms[:, :1], terms[:, 1:], losses(best)[1]
