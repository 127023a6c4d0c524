"""From answers to a weight per prototype and an expected state, for many users at once."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.kernels.answers import (
    AnswerModel,
    Reporting,
    answer_chances,
    item_chances,
    measurements,
    reweigh,
)
from reticent.interview.mixture.kernels.updates import kalman_update
from reticent.interview.mixture.parameters import Parameters
from reticent.ranking.evidence import Kind


class Observations(NamedTuple):
    """Users × answers. Items are positions among the frequent, and a rating is NaN if not given."""

    items: Ints
    kinds: Ints
    ratings: Floats


class Prior(NamedTuple):
    """The belief before any answer. Each table has a row per user, or one for them all."""

    log_weights: Floats
    shifts: Floats
    """The mean of the state within a prototype, less its centre."""
    covariances: Floats


class Posterior(NamedTuple):
    weights: Floats
    """Users × prototypes."""
    states: Floats
    covariances: Floats
    """Users × state × state, within a prototype."""


class Likelihood:
    """The likelihood of answers, laid out for quick look-up."""

    def __init__(self, parameters: Parameters, config: MixtureConfig) -> None:
        p = self.parameters = parameters
        self.config = config
        self.candidate_of = np.full(len(p.frequent), -1)
        self.candidate_of[p.candidates] = np.arange(len(p.candidates))
        self._reporting = Reporting(*(float(getattr(config, name)) for name in Reporting._fields))
        shape = len(p.candidates), len(p.shares)
        disliked, liked = (np.ascontiguousarray(table.T, float).ravel() for table in p.chances)
        self.chances = answer_chances(disliked, liked, self._reporting).reshape(3, *shape)
        """Kinds × candidates × prototypes."""
        tables = (
            self.chances.swapaxes(0, 1),
            np.c_[p.seen_rates, p.like_rates],
            np.stack([p.seen_loadings, p.like_loadings], axis=1),
            p.centres.T,
        )
        self._model = AnswerModel(
            self.candidate_of, *(np.ascontiguousarray(table, float) for table in tables)
        )
        self.rows = np.zeros((len(p.frequent), 2, len(p.precision)))
        """Items × (of seeing, of the rating) × state."""
        self.rows[:, 0] = config.recall * p.seen_rates[:, None] * p.seen_loadings
        self.rows[:, 1, : p.rating_loadings.shape[1]] = p.rating_loadings[:-1]
        self._measurements = _measurements(p, config)
        self.covariance = np.linalg.inv(p.precision)
        self.prior = Prior(
            np.log(p.shares)[None], np.zeros((1, len(p.precision))), self.covariance[None]
        )

    def update(self, observations: Observations, prior: Prior | None = None) -> Posterior:
        prior = prior or self.prior
        spread = float(self.parameters.spread)
        items, kinds, _ = answers = (
            np.ascontiguousarray(observations.items, np.int64),
            np.ascontiguousarray(observations.kinds, np.int64),
            np.ascontiguousarray(observations.ratings, np.float64),
        )
        weights, centres, unknown = reweigh(
            prior.log_weights, items, kinds, self._model, self._reporting
        )
        rows, precisions, errors = measurements(
            answers, unknown, centres, self.rows, self._measurements, spread
        )
        shifts, covariances = kalman_update(
            prior.shifts, prior.covariances, rows, precisions, errors
        )
        return Posterior(weights, centres + shifts, covariances)

    def chances_of(self, item: int) -> Floats:
        """Kinds × prototypes."""
        return item_chances(int(item), self._model, self._reporting)


def _measurements(p: Parameters, config: MixtureConfig) -> Floats:
    """The tables that `measurements` takes."""
    precisions, errors = tables = np.zeros((2, 2, 3, len(p.frequent), 2))
    precisions[..., 0] = 1 / p.seen_noise
    errors[:, Kind.UNKNOWN, :, 0] = -1
    # A thumb stands for the item's mean dislike or like, which are nearer together than ratings.
    for thumb, (share, given) in enumerate([(1, 0), (config.thumb_information, p.thumbs[:, :2].T)]):
        expected = share * p.thumbs[:, 2] + (1 - share) * p.means[:-1]
        precisions[thumb, Kind.DISLIKE :, :, 1] = share / config.rating_noise
        errors[thumb, Kind.DISLIKE :, :, 1] = (given - expected) / (share * p.spread)
    return tables
