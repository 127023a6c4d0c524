"""What one yes says directly about other items, such as the rest of a series.

In a shop most people say yes to one item at most. The state then knows little, and these pairs
decide both the recommendations and which questions are worth asking.
"""

from dataclasses import replace

import numpy as np

from reticent.arrays import Floats
from reticent.interview.evidence import Kind
from reticent.interview.item_means import TINY
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import Likelihood, Observations
from reticent.interview.mixture.selection import QuestionSelector
from reticent.interview.mixture.statistics import SufficientStatistics

DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


def with_links(
    p: Parameters, sums: SufficientStatistics, min_group: int, stars: bool, config: MixtureConfig
) -> Parameters:
    if not len(p.candidates):
        return p
    followers, raters = sums.follower_counts.astype(np.float64), np.diag(sums.pair_counts)
    linked = slice(followers.shape[1])
    rates = sums.thumbs[linked, 0] / sums.group_counts.sum()
    smoothing = config.link_smoothing
    given_seen = (followers + smoothing * rates) / (raters[:, None] + smoothing)
    itself = p.candidates[:, None] == np.arange(followers.shape[1])
    given_seen = np.where(itself, rates, given_seen)

    likelihood = Likelihood(p, config)
    states = _states_if_seen(p, likelihood)
    excess = given_seen - rates * (1 + states @ p.like_loadings[linked].T)
    excess[itself | (followers < min_group) | (excess < 0)] = 0
    link_items = np.argsort(-excess, axis=1, kind="stable")[:, : config.n_links]
    strengths = np.take_along_axis(excess, link_items, axis=1)
    # An empty link must not name an item, since fewer than `min_group` users may be behind it.
    p = replace(p, link_items=link_items * (strengths > 0), link_strengths=strengths)

    nothing = np.empty((1, 0), np.int64)
    prior = likelihood.update(Observations(nothing, nothing, nothing * np.nan))
    by_variance = QuestionSelector(likelihood, stars).gains(prior)[0]
    by_ranking = raters * _ranking_gains(given_seen, rates)
    ratios = (by_ranking + by_ranking.max() / 50 + TINY) / (by_variance + TINY)
    return replace(p, boosts=(ratios / np.median(ratios)) ** _sparseness(p, config))


def _states_if_seen(p: Parameters, likelihood: Likelihood) -> Floats:
    """Per candidate, the mean state after that one answer, over its likes and dislikes."""
    items = p.candidates[:, None]
    disliked, liked = (
        likelihood.update(Observations(items, np.full_like(items, kind), items * np.nan)).states
        for kind in (Kind.DISLIKE, Kind.LIKE)
    )
    like_shares = p.like_rates[items] / np.maximum(p.seen_rates[items], TINY)
    return disliked + like_shares * (liked - disliked)


def _ranking_gains(given_seen: Floats, rates: Floats) -> Floats:
    """How many more discounted hits the top ten has, once an item is known to be seen."""
    best = -np.sort(-given_seen, axis=1)[:, : len(DISCOUNTS)]
    popular = given_seen[:, np.argsort(-rates, kind="stable")[: len(DISCOUNTS)]]
    return np.asarray(np.maximum((best - popular) @ DISCOUNTS[: best.shape[1]], 0))


def _sparseness(p: Parameters, config: MixtureConfig) -> float:
    """1 if the ten most rated candidates get about one yes in all, falling to 0 near four."""
    yeses = np.sort(p.seen_rates[p.candidates])[-10:].sum()
    return float(np.clip(config.boost_exponent - yeses / 2.5, 0, 1))
