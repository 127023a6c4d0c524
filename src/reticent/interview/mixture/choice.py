"""Which candidates to ask next: those whose answers are expected to move the goals most."""

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.execution.threads import blocks
from reticent.interview.answers import Kind
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import RATING_NOISE, THUMB_SHARE, Observer, Posterior

# Worths are rounded, so that rounding errors can't break a tie between equal items.
GRAIN = 1e9
STRIP_CELLS = 20_000


class Chooser:
    def __init__(self, parameters: Parameters, observer: Observer, stars: bool) -> None:
        p = self._parameters = parameters
        share = 1.0 if stars else THUMB_SHARE
        seen = 1 - observer.chances[Kind.UNKNOWN].T
        rating_rows = share * observer.rating_rows[p.candidates]
        ratings = p.centres @ rating_rows.T
        if not stars:
            gaps = (p.thumbs[p.candidates, 1] - p.thumbs[p.candidates, 0]) / p.spread
            ratings = (ratings + gaps * observer.chances[Kind.LIKE].T / seen) / 2
        within = np.linalg.solve(p.precision, rating_rows.T)
        self._rating_variances = (rating_rows.T * within).sum(axis=0) + share * RATING_NOISE
        self._seen_variances = p.shares @ (seen * (1 - seen))
        self._by_prototype = _Strips(np.hstack([seen, seen * ratings]))
        self._by_state = _Strips(np.vstack([observer.seen_rows[p.candidates], rating_rows]).T)
        self._goals = np.vstack([np.ones(len(p.shares)), p.goal_centres.T])

    def choose(self, posterior: Posterior, closed: Mask, count: int) -> Ints:
        """Users × `count` candidates that are not closed, with -1 where none is left."""
        p, users = self._parameters, np.arange(len(closed))
        chosen = np.full((len(users), count), -1)
        if not len(p.candidates):
            return chosen
        by_seeing, by_rating = self._moves(posterior)
        rating_worth = np.einsum("ugc,ugc->uc", by_rating, by_rating)
        closed, freshness = closed.copy(), p.boosts
        for place in range(count):
            worth = freshness * (np.einsum("ugc,ugc->uc", by_seeing, by_seeing) + rating_worth)
            worth[closed] = 0
            best_worth = np.maximum(worth.max(axis=1, keepdims=True), 1e-300)
            scores = np.floor(GRAIN * (worth / best_worth - p.penalties) + 0.5)
            scores[closed] = -np.inf
            best = scores.argmax(axis=1)
            chosen[:, place] = np.where(closed[users, best], -1, best)
            if place + 1 < count:
                # What the chosen item will tell is not worth asking twice on one screen.
                closed[users, best] = True
                alike = p.correlations[best]
                by_seeing = by_seeing - by_seeing[users, :, best][..., None] * alike[:, None]
                freshness = freshness * (1 - np.maximum(alike, 0) ** 2) ** 2
        return chosen

    def worths(self, posterior: Posterior) -> Floats:
        """Users × candidates: the expected drop in the goals' variance."""
        return np.asarray(sum(np.square(moves).sum(axis=1) for moves in self._moves(posterior)))

    def _moves(self, posterior: Posterior) -> tuple[Floats, Floats]:
        """Users × goals × candidates: cov(goal, x) / sd(x), for x = seen and for x = the rating.

        Each covariance has a part between prototypes and a part within them.
        """
        p, weights = self._parameters, posterior.weights
        count = len(p.candidates)
        means = weights @ self._goals.T
        means[:, 0] = 0
        weighted = weights[:, None] * (self._goals - means[..., None])
        between = self._by_prototype.times(weighted)
        spread = np.linalg.solve(posterior.precisions, p.goal_loadings.T)
        within = self._by_state.times(spread.transpose(0, 2, 1))

        chance, rating = between[:, :1, :count], between[:, :1, count:]
        with_seen, with_rating = between[:, 1:, :count], between[:, 1:, count:]
        variance = chance * (1 - chance)
        by_seeing = with_seen + within[..., :count] * (variance / self._seen_variances)
        by_rating = with_rating - with_seen * (rating / chance) + within[..., count:] * chance
        by_seeing /= np.sqrt(variance)
        by_rating /= np.sqrt(chance * self._rating_variances)
        return by_seeing, by_rating


class _Strips:
    """A matrix in strips so narrow that BLAS multiplies each on one thread.

    On a busy server, waking its other threads takes fifty times as long as the product.
    """

    def __init__(self, matrix: Floats) -> None:
        width = max(STRIP_CELLS // len(matrix), 1)
        self._strips = [matrix[:, strip].copy() for strip in blocks(matrix.shape[1], width)]

    def times(self, stack: Floats) -> Floats:
        rows = stack.reshape(-1, stack.shape[-1])
        product = np.concatenate([rows @ strip for strip in self._strips], axis=1)
        return product.reshape(*stack.shape[:-1], -1)
