"""From answers to a weight per prototype and an expected state, for many users at once."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.answers import Kind
from reticent.interview.mixture.parameters import Parameters
from reticent.kernels.updates import measured, reweighted

# People don't recall everything that they have seen.
RECALL = 0.8
# The variance of a rating around its prediction, in units of the spread.
RATING_NOISE = 0.85
# A thumb carries this share of the information in a rating.
THUMB_SHARE = 0.7
LEAST_CHANCE = 1e-5
LEAST_UNKNOWN = 0.02


class Evidence(NamedTuple):
    """Users × answers. Items are positions among the profiled, and a rating is NaN if not given."""

    items: Ints
    kinds: Ints
    ratings: Floats


class Posterior(NamedTuple):
    weights: Floats
    """Users × prototypes."""
    states: Floats
    covariances: Floats
    """Users × state × state, within a prototype."""
    surprises: Floats
    """Users × answers: whether the item was seen, less the chance of that."""


class Observer:
    """The likelihood of answers, laid out for quick look-up."""

    def __init__(self, parameters: Parameters) -> None:
        p = self._parameters = parameters
        self.candidate_of = np.full(len(p.profiled), -1)
        self.candidate_of[p.candidates] = np.arange(len(p.candidates))
        self.chances = answer_chances(p.chances[0].T, p.chances[1].T)
        """Kinds × candidates × prototypes."""
        self.rows = np.zeros((len(p.profiled), 2, len(p.precision)))
        """Items × (of seeing, of the rating) × state."""
        self.rows[:, 0] = RECALL * p.seen_rates[:, None] * p.seen_loadings
        self.rows[:, 1, : p.rating_loadings.shape[1]] = p.rating_loadings[:-1]
        self._trusts, self._errors = _readings(p)
        self.covariance = np.linalg.inv(p.precision)
        self._unknown = self.chances[Kind.UNKNOWN]
        self._log_shares = np.log(p.shares)
        self._log_chances = np.log(self.chances)

    def observe(self, evidence: Evidence) -> Posterior:
        items, kinds, ratings = evidence
        log_chances, unknown = self._likelihoods(items, kinds)
        weights, unknown = reweighted(self._log_shares, log_chances, unknown)
        centres = weights @ self._parameters.centres

        # Within a prototype each answer measures the state twice: by being seen, and by its rating.
        thumb = np.isnan(ratings)
        reading = thumb.view(np.int8), kinds, items
        rows, trusts, errors = self.rows[items], self._trusts[reading], self._errors[reading]
        surprises = errors[..., 0] = errors[..., 0] + unknown
        errors[..., 1] += np.where(thumb, 0, ratings) / self._parameters.spread
        errors[..., 1] -= np.einsum("uas,us->ua", rows[:, :, 1], centres)
        shifts, covariances = measured(self.covariance, rows, trusts, errors)
        return Posterior(weights, centres + shifts, covariances, surprises)

    def chances_of(self, items: Ints) -> Floats:
        """Kinds × items × prototypes. Only candidates have their own, the rest use loadings."""
        p, candidates = self._parameters, self.candidate_of[items]
        seen = p.seen_rates[items, None] * (1 + p.seen_loadings[items] @ p.centres.T)
        liked = p.like_rates[items, None] * (1 + p.like_loadings[items] @ p.centres.T)
        # A linear model goes below zero, where one answer would rule a prototype out.
        dislike_rates = p.seen_rates[items, None] - p.like_rates[items, None]
        disliked = np.clip(seen - liked, np.abs(dislike_rates) / 10, None)
        chances = answer_chances(disliked, np.clip(liked, p.like_rates[items, None] / 10, None))
        chances[:, candidates >= 0] = self.chances[:, candidates[candidates >= 0]]
        return chances

    def _likelihoods(self, items: Ints, kinds: Ints) -> tuple[Floats, Floats]:
        """Per answer and prototype: the log chance of it, and the chance of "unknown"."""
        candidates = self.candidate_of[items]
        if (candidates >= 0).all():
            return self._log_chances[kinds, candidates], self._unknown[candidates]
        distinct, places = np.unique(items, return_inverse=True)
        chances = self.chances_of(distinct)
        return np.log(chances[kinds, places]), chances[Kind.UNKNOWN][places]


def _readings(p: Parameters) -> Floats:
    """(trust, error) × (stars, thumb) × kinds × items × (of seeing, of the rating).

    The errors lack what depends on the user: the chance of "unknown", the stars, and the centre.
    """
    trusts, errors = readings = np.zeros((2, 2, 3, len(p.profiled), 2))
    trusts[..., 0] = 1 / p.seen_noise
    errors[:, Kind.UNKNOWN, :, 0] = -1
    # A thumb stands for the item's mean dislike or like, which are nearer together than ratings.
    for thumb, (share, given) in enumerate([(1, 0), (THUMB_SHARE, p.thumbs[:, :2].T)]):
        expected = share * p.thumbs[:, 2] + (1 - share) * p.means[:-1]
        trusts[thumb, Kind.DISLIKE :, :, 1] = share / RATING_NOISE
        errors[thumb, Kind.DISLIKE :, :, 1] = (given - expected) / (share * p.spread)
    return readings


def answer_chances(disliked: Floats, liked: Floats) -> Floats:
    """The chances of each `Kind` of answer, from the shares of users who dislike and like."""
    disliked, liked = (RECALL * np.minimum(share, 1) + LEAST_CHANCE for share in (disliked, liked))
    chances = np.array([np.maximum(1 - disliked - liked, LEAST_UNKNOWN), disliked, liked])
    return np.asarray(chances / chances.sum(axis=0))
