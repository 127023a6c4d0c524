"""From answers to a weight per prototype and an expected state, for many users at once."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.evidence import Kind
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.parameters import Parameters
from reticent.kernels.updates import bayes_update, kalman_update


class Observations(NamedTuple):
    """Users × answers. Items are positions among the profiled, and a rating is NaN if not given."""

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
    innovations: Floats
    """Users × answers: whether the item was seen, less the chance of that."""


class Likelihood:
    """The likelihood of answers, laid out for quick look-up."""

    def __init__(self, parameters: Parameters, config: MixtureConfig) -> None:
        p = self.parameters = parameters
        self.config = config
        self.candidate_of = np.full(len(p.profiled), -1)
        self.candidate_of[p.candidates] = np.arange(len(p.candidates))
        self.chances = answer_chances(p.chances[0].T, p.chances[1].T, config)
        """Kinds × candidates × prototypes."""
        self.rows = np.zeros((len(p.profiled), 2, len(p.precision)))
        """Items × (of seeing, of the rating) × state."""
        self.rows[:, 0] = config.recall * p.seen_rates[:, None] * p.seen_loadings
        self.rows[:, 1, : p.rating_loadings.shape[1]] = p.rating_loadings[:-1]
        self._precisions, self._errors = _measurements(p, config)
        self.covariance = np.linalg.inv(p.precision)
        self._unknown = self.chances[Kind.UNKNOWN]
        self.prior = Prior(
            np.log(p.shares)[None], np.zeros((1, len(p.precision))), self.covariance[None]
        )
        self._log_chances = np.log(self.chances)

    def update(self, observations: Observations, prior: Prior | None = None) -> Posterior:
        (items, kinds, ratings), prior = observations, prior or self.prior
        log_chances, unknown = self._likelihoods(items, kinds)
        weights, unknown = bayes_update(prior.log_weights, log_chances, unknown)
        centres = weights @ self.parameters.centres

        # Within a prototype each answer measures the state twice: by being seen, and by its rating.
        thumb = np.isnan(ratings)
        entry = thumb.view(np.int8), kinds, items
        rows, precisions, errors = self.rows[items], self._precisions[entry], self._errors[entry]
        innovations = errors[..., 0] = errors[..., 0] + unknown
        errors[..., 1] += np.where(thumb, 0, ratings) / self.parameters.spread
        errors[..., 1] -= np.einsum("uas,us->ua", rows[:, :, 1], centres)
        shifts, covariances = kalman_update(
            prior.shifts, prior.covariances, rows, precisions, errors
        )
        return Posterior(weights, centres + shifts, covariances, innovations)

    def chances_of(self, items: Ints) -> Floats:
        """Kinds × items × prototypes. Only candidates have their own, the rest use loadings."""
        p, candidates = self.parameters, self.candidate_of[items]
        seen = p.seen_rates[items, None] * (1 + p.seen_loadings[items] @ p.centres.T)
        liked = p.like_rates[items, None] * (1 + p.like_loadings[items] @ p.centres.T)
        # A linear model goes below zero, where one answer would rule a prototype out.
        dislike_rates = p.seen_rates[items, None] - p.like_rates[items, None]
        floor = self.config.min_rate_share
        disliked = np.maximum(seen - liked, floor * np.abs(dislike_rates))
        liked = np.maximum(liked, floor * p.like_rates[items, None])
        chances = answer_chances(disliked, liked, self.config)
        chances[:, candidates >= 0] = self.chances[:, candidates[candidates >= 0]]
        return chances

    def _likelihoods(self, items: Ints, kinds: Ints) -> tuple[Floats, Floats]:
        """Per answer and prototype: the log chance of it, and the chance of "unknown"."""
        candidates = self.candidate_of[items]
        if (candidates >= 0).all():
            return self._log_chances[kinds, candidates], self._unknown[candidates]
        distinct, positions = np.unique(items, return_inverse=True)
        chances = self.chances_of(distinct)
        return np.log(chances[kinds, positions]), chances[Kind.UNKNOWN][positions]


def _measurements(p: Parameters, config: MixtureConfig) -> Floats:
    """(precision, error) × (stars, thumb) × kinds × items × (of seeing, of the rating).

    The errors lack what depends on the user: the chance of "unknown", the stars, and the centre.
    """
    precisions, errors = tables = np.zeros((2, 2, 3, len(p.profiled), 2))
    precisions[..., 0] = 1 / p.seen_noise
    errors[:, Kind.UNKNOWN, :, 0] = -1
    # A thumb stands for the item's mean dislike or like, which are nearer together than ratings.
    for thumb, (share, given) in enumerate([(1, 0), (config.thumb_information, p.thumbs[:, :2].T)]):
        expected = share * p.thumbs[:, 2] + (1 - share) * p.means[:-1]
        precisions[thumb, Kind.DISLIKE :, :, 1] = share / config.rating_noise
        errors[thumb, Kind.DISLIKE :, :, 1] = (given - expected) / (share * p.spread)
    return tables


def answer_chances(disliked: Floats, liked: Floats, config: MixtureConfig) -> Floats:
    """The chances of each `Kind` of answer, from the shares of users who dislike and like."""
    disliked, liked = (
        config.recall * np.minimum(share, 1) + config.min_chance for share in (disliked, liked)
    )
    chances = np.array([np.maximum(1 - disliked - liked, config.min_unknown), disliked, liked])
    return corrected(chances / chances.sum(axis=0), config.seen_exponent, config.like_odds)


def corrected(chances: Floats, seen_exponent: float, like_odds: float) -> Floats:
    """As if each item had `seen_exponent` tries at being seen, with other odds of a like."""
    if seen_exponent == like_odds == 1:
        return chances
    unknown, disliked, liked = chances
    unknown, opinions = unknown**seen_exponent, np.array([disliked, like_odds * liked])
    return np.array([unknown, *((1 - unknown) * opinions / opinions.sum(axis=0))])
