"""From answers to a weight per prototype and an expected state, for many users at once."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.answers import Kind
from reticent.interview.mixture.parameters import Parameters

# People don't recall everything that they have seen.
RECALL = 0.8
# Answers are not independent given the prototype, so each counts for a little less than one.
TEMPER = 0.85
# The variance of a rating around its prediction, in units of the spread.
RATING_NOISE = 0.78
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
    precisions: Floats
    """Users × state × state, within a prototype."""
    centres: Floats
    """The weighted mean of the prototypes' states."""
    pulls: Floats
    """What the answers say beyond the prototypes: state = centre + precision⁻¹ · pull."""
    surprises: Floats
    """Users × answers: whether the item was seen, less the chance of that."""

    def states(self) -> Floats:
        return self.centres + np.linalg.solve(self.precisions, self.pulls[..., None])[..., 0]


class Observer:
    """The likelihood of answers, laid out for quick look-up."""

    def __init__(self, parameters: Parameters) -> None:
        p = self._parameters = parameters
        self.candidate_of = np.full(len(p.profiled), -1)
        self.candidate_of[p.candidates] = np.arange(len(p.candidates))
        self.chances = answer_chances(p.chances[0].T, p.chances[1].T)
        """Kinds × candidates × prototypes."""
        self.seen_rows = RECALL * p.seen_rates[:, None] * p.seen_loadings
        self.rating_rows = np.zeros_like(self.seen_rows)
        self.rating_rows[:, : p.rating_loadings.shape[1]] = p.rating_loadings[:-1]
        self._log_shares = np.log(p.shares)
        self._log_chances = TEMPER * np.log(self.chances)

    def observe(self, evidence: Evidence) -> Posterior:
        p, (items, kinds, ratings) = self._parameters, evidence
        log_chances, unknown = self._likelihoods(items, kinds)
        log_weights = self._log_shares + log_chances.sum(axis=1)
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        centres = weights @ p.centres

        # Within a prototype each answer is up to two linear measurements of the state.
        seen, thumb = kinds != Kind.UNKNOWN, np.isnan(ratings)
        surprises = seen - 1 + (unknown @ weights[..., None])[..., 0]
        share = np.where(thumb, THUMB_SHARE, 1.0)
        rating_rows = self.rating_rows[items]
        expected = p.thumbs[items, 2] + p.spread * (rating_rows @ centres[..., None])[..., 0]
        expected = share * expected + (1 - share) * p.means[items]
        given = np.where(thumb, p.thumbs[items, (kinds == Kind.LIKE).view(np.int8)], ratings)
        rows = np.concatenate([self.seen_rows[items], rating_rows], axis=1)
        trust = np.concatenate([1 / p.seen_noise[items], seen * share / RATING_NOISE], axis=1)
        errors = np.concatenate([surprises, (given - expected) / (share * p.spread)], axis=1)
        trusted = (rows * trust[..., None]).transpose(0, 2, 1)
        pulls = (trusted @ errors[..., None])[..., 0]
        return Posterior(weights, p.precision + trusted @ rows, centres, pulls, surprises)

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
        """Per answer and prototype: the tempered log chance of it, and the chance of "unknown"."""
        candidates = self.candidate_of[items]
        if (candidates >= 0).all():
            return self._log_chances[kinds, candidates], self.chances[Kind.UNKNOWN][candidates]
        distinct, places = np.unique(items, return_inverse=True)
        chances = self.chances_of(distinct)
        return TEMPER * np.log(chances[kinds, places]), chances[Kind.UNKNOWN][places]


def answer_chances(disliked: Floats, liked: Floats) -> Floats:
    """The chances of each `Kind` of answer, from the shares of users who dislike and like."""
    disliked, liked = (RECALL * np.minimum(share, 1) + LEAST_CHANCE for share in (disliked, liked))
    chances = np.array([np.maximum(1 - disliked - liked, LEAST_UNKNOWN), disliked, liked])
    return np.asarray(chances / chances.sum(axis=0))
