"""From a belief about the state to the mixture's own odds of a like, which the ranker weighs."""

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel
from reticent.data.linalg import times
from reticent.interview.mixture.posterior import Likelihood, Observations, Posterior
from reticent.ranking.evidence import Kind


class ItemScorer:
    """The odds are among users who would not say that they have seen the item.

    Items that nearly everyone of a taste has seen are the best bet for the few who have not.
    """

    def __init__(self, likelihood: Likelihood, n_items: int) -> None:
        p = self._parameters = likelihood.parameters
        config = self._config = likelihood.config
        self._n_items = n_items
        self._candidate_of = likelihood.candidate_of
        loadings = np.vstack([p.like_loadings, p.seen_loadings[: config.n_widely_seen]])
        self._loadings = np.array(loadings.T, np.float32, order="C")
        disliked, liked = p.chances
        seen = np.minimum(disliked + liked, config.max_seen)
        self._by_prototype = (liked / (1 - config.recall * seen)).T.copy()

    def scores(self, observations: Observations, posterior: Posterior) -> Floats:
        p = self._parameters
        config = self._config
        lifts = times(posterior.states[None], self._loadings)[0, 0]
        odds = np.full(self._n_items, -np.inf)
        rates = p.like_rates, p.seen_rates
        fill_odds(odds, p.frequent, lifts, rates, config.recall, config.max_seen)
        # "Not seen" lowers an item's own loadings most of all, yet says nothing against it.
        unseen = observations.items[observations.kinds == Kind.UNKNOWN.value]
        unseen = unseen[self._candidate_of[unseen] >= 0]
        by_prototype = self._by_prototype[self._candidate_of[unseen]]
        odds[p.frequent[unseen]] = by_prototype @ posterior.weights[0]
        return odds


@kernel
def fill_odds(
    odds: Floats,
    rows: Ints,
    lifts: Floats,
    rates: tuple[Floats, Floats],
    recall: float,
    max_seen: float,
) -> None:
    """`lifts` has an entry per row for a like, then one for having seen each of the first few."""
    like_rates, seen_rates = rates
    for item, row in enumerate(rows):
        odds[row] = max(1 + lifts[item], 0) * like_rates[item]
    for item in range(len(lifts) - len(rows)):
        seen = (1 + lifts[len(rows) + item]) * seen_rates[item]
        odds[rows[item]] /= 1 - recall * min(max(seen, 0), max_seen)
