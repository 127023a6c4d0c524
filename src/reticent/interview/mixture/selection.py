"""Which candidates to ask next: those whose answers should move the principal axes most."""

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.linalg import moments, times
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.kernels.gains import answer_effects
from reticent.interview.mixture.kernels.screens import CandidateTerms, fill_screens
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import Likelihood, Observations, Posterior
from reticent.ranking.evidence import SEEN, Kind


class QuestionSelector:
    def __init__(self, p: Parameters, likelihood: Likelihood, stars: bool, count: int) -> None:
        """Chooses among the first `count` candidates."""
        self.items = p.frequent[p.candidates[:count]]
        self._items_or_none: Ints = np.append(self.items, -1)
        self._gainful = np.flatnonzero(p.boosts[:count])  # the others' effects are never needed
        candidates = p.candidates[self._gainful]
        chances = likelihood.chances[:, self._gainful]
        config = self._config = likelihood.config
        share = 1.0 if stars else config.thumb_information
        seen = 1 - chances[Kind.UNKNOWN].T
        rating_rows = share * likelihood.rows[candidates, 1]
        ratings = p.centres @ rating_rows.T
        if not stars:
            gaps = (p.thumbs[candidates, 1] - p.thumbs[candidates, 0]) / p.spread
            ratings = (ratings + gaps * chances[Kind.LIKE].T / seen) / 2
        within = likelihood.covariance @ rating_rows.T
        rating_variances = (rating_rows.T * within).sum(axis=0) + share * config.rating_noise
        self._variances = np.array([p.shares @ (seen * (1 - seen)), rating_variances])
        self._by_prototype = _for_kernels(np.float32, seen, seen * ratings)
        rated = rating_rows[:, : p.rating_loadings.shape[1]]
        self._by_state = _for_kernels(np.float32, likelihood.rows[candidates, 0].T, rated.T)
        self._axis_centres = p.axis_centres.T.copy()
        self._axis_loadings = p.axis_loadings
        self._terms = CandidateTerms(
            *_for_kernels(
                np.float64, p.boosts[:count], p.penalties[:count], p.correlations[:count, :count]
            )
        )
        self._min_weight = config.min_weight / len(p.shares)

    def choose(self, posterior: Posterior, multipliers: Floats, count: int) -> Ints:
        """Users × `count` item rows, with -1 where none is left.

        Each gain is multiplied by its entry of users × candidates, where 0 closes the candidate.
        """
        by_seeing, by_rating = self._effects(posterior)
        resolution = self._config.tie_resolution
        chosen = fill_screens(by_seeing, by_rating, multipliers, self._terms, count, resolution)
        return self._items_or_none.take(chosen)

    def _effects(self, posterior: Posterior) -> tuple[Floats, Floats]:
        """How far an answer x moves each axis, which is cov(axis, x) / sd(x).

        For x = seen it is users × axes × candidates. For x = the rating it is squared and summed
        over the axes. Each covariance has a part between prototypes and a part within them.
        """
        weights = posterior.weights * (posterior.weights > self._min_weight)
        seen, rated = (moments(weights, self._axis_centres, table) for table in self._by_prototype)
        spread = self._axis_loadings @ posterior.covariances
        seen_within, rated_within = (times(spread, table) for table in self._by_state)
        by_seeing, by_rating = answer_effects(
            seen, rated, seen_within, rated_within, self._variances
        )
        return self._widened(by_seeing), self._widened(by_rating)

    def _widened(self, effects: Floats) -> Floats:
        if len(self._gainful) == len(self.items):
            return effects
        wide = np.zeros((*effects.shape[:-1], len(self.items)))
        wide[..., self._gainful] = effects
        return wide


def _for_kernels(precision: type, *tables: Floats) -> list[Floats]:
    """In one type and layout, since a kernel is compiled again for each other one."""
    return [np.ascontiguousarray(table, precision) for table in tables]


class Exploration:
    """For someone who gave no opening, and has seen none of the items asked so far.

    The prototypes explain that by a short history, and would go on with the best known items. It
    is as likely that the person's taste lies elsewhere, so the questions move to other categories.
    """

    def __init__(self, p: Parameters, categories: Sparse, config: MixtureConfig) -> None:
        self._config = config
        self._categories = categories[p.frequent].astype(bool).toarray()
        general = self._categories[p.candidates[: p.n_general]]
        self._shares = general.T / np.maximum(general.sum(axis=1), 1)
        self._ones = np.ones((1, len(general)))

    def multipliers(self, observations: Observations) -> Floats:
        """Of each general candidate's gain: a row per user, or one for them all."""
        (items, kinds, _) = observations
        config = self._config
        if items.shape[1] < config.explore_after or all(map(SEEN.intersection, kinds.tolist())):
            return self._ones
        saw_nothing = (kinds == Kind.UNKNOWN.value).all(axis=1, keepdims=True)
        misses = saw_nothing * self._categories[items].sum(axis=1)
        return np.asarray(config.explore_discount ** (misses @ self._shares))
