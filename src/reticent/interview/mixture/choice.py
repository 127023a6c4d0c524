"""Which candidates to ask next: those whose answers are expected to move the goals most."""

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.interview.answers import Kind
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import RATING_NOISE, THUMB_SHARE, Observer, Posterior
from reticent.kernels.moves import moves
from reticent.kernels.products import moments, times
from reticent.kernels.screens import Offer, fill

# A prototype with under this share of an even weight has no say in the next question.
NEGLIGIBLE = 0.1
# How someone rates counts for more with each answer, once it is known what they have seen.
FIRST_EMPHASIS, EMPHASIS_PER_ANSWER, LAST_EMPHASIS = 0.2, 0.35, 2.0


class Chooser:
    def __init__(self, parameters: Parameters, observer: Observer, stars: bool) -> None:
        p = self._parameters = parameters
        share = 1.0 if stars else THUMB_SHARE
        seen = 1 - observer.chances[Kind.UNKNOWN].T
        rating_rows = share * observer.rows[p.candidates, 1]
        ratings = p.centres @ rating_rows.T
        if not stars:
            gaps = (p.thumbs[p.candidates, 1] - p.thumbs[p.candidates, 0]) / p.spread
            ratings = (ratings + gaps * observer.chances[Kind.LIKE].T / seen) / 2
        within = observer.covariance @ rating_rows.T
        rating_variances = (rating_rows.T * within).sum(axis=0) + share * RATING_NOISE
        self._variances = np.array([p.shares @ (seen * (1 - seen)), rating_variances])
        self._by_prototype = _for_kernels(np.float32, seen, seen * ratings)
        rated = rating_rows[:, : p.rating_loadings.shape[1]]
        self._by_state = _for_kernels(np.float32, observer.rows[p.candidates, 0].T, rated.T)
        self._goals = p.goal_centres.T.copy()
        self._offer = Offer(*_for_kernels(np.float64, p.boosts, p.penalties, p.correlations))
        self._least_weight = NEGLIGIBLE / len(p.shares)

    def choose(self, posterior: Posterior, closed: Mask, count: int) -> Ints:
        """Users × `count` candidates that are not closed, with -1 where none is left."""
        return fill(*self._moves(posterior), closed, self._offer, count)

    def worths(self, posterior: Posterior) -> Floats:
        """Users × candidates: the expected drop in the goals' variance."""
        by_seeing, rating_worth = self._moves(posterior)
        return np.asarray(np.square(by_seeing).sum(axis=1) + rating_worth)

    def _moves(self, posterior: Posterior) -> tuple[Floats, Floats]:
        """How far an answer x moves each goal, which is cov(goal, x) / sd(x).

        For x = seen it is users × goals × candidates. For x = the rating it is squared and summed
        over the goals. Each covariance has a part between prototypes and a part within them.
        """
        weights = posterior.weights * (posterior.weights > self._least_weight)
        seen, rated = (moments(weights, self._goals, table) for table in self._by_prototype)
        spread = self._parameters.goal_loadings @ posterior.covariances
        seen_within, rated_within = (times(spread, table) for table in self._by_state)
        answers = posterior.surprises.shape[1]
        emphasis = min(FIRST_EMPHASIS + EMPHASIS_PER_ANSWER * answers, LAST_EMPHASIS)
        by_seeing, by_rating = moves(seen, rated, seen_within, rated_within, self._variances)
        return by_seeing, emphasis * by_rating


def _for_kernels(precision: type, *tables: Floats) -> list[Floats]:
    """In one type and layout, since a kernel is compiled again for each other one."""
    return [np.ascontiguousarray(table, precision) for table in tables]
