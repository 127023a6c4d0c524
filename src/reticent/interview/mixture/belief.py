"""What the mixture makes of one person's evidence."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.interview.mixture.kernels.updates import kalman_update
from reticent.interview.mixture.posterior import Observations, Posterior
from reticent.interview.mixture.priors import OpeningEffects
from reticent.interview.targets import target_spans
from reticent.ranking.evidence import Answer, Evidence, Kind

if TYPE_CHECKING:
    from reticent.interview.mixture.interviewer import Mixture


@dataclass(frozen=True, eq=False)
class MixtureBelief:
    mixture: "Mixture"
    evidence: Evidence
    opening: OpeningEffects
    observations: Observations
    posterior: Posterior

    @property
    def state(self) -> Floats:
        return np.asarray(self.posterior.states[0])

    def ratings(self, items: Ints) -> Floats:
        p, positions = self.mixture.parameters, self.mixture.positions[items]
        taste = p.rating_loadings[positions] @ self.state[: p.rating_loadings.shape[1]]
        means = p.means[positions] + self._progress() * p.mean_shifts[positions]
        return np.asarray(means + p.spread * taste)

    def scores(self) -> Floats:
        return self.mixture.scorer.scores(self)

    def exposure(self, attribute: str) -> Floats:
        p, attributes = self.mixture.parameters, self.mixture.schema.attributes
        span, opened = target_spans(attributes)[attribute], bool(self._opening_size)
        shifts = (p.opened_target_loadings if opened else p.target_loadings)[span] @ self.state
        if attributes[attribute]:
            odds = np.maximum(p.target_means[span], 1e-9) * np.exp(shifts - shifts.max())
            return np.asarray(odds / odds.sum())
        before, after = (p.opened_target_spreads if opened else p.target_spreads)[:, span.start]
        spread = before + self._progress() * (after - before)
        return np.array([p.target_means[span.start] + shifts[0], spread])

    def vector(self) -> Floats:
        p = self.mixture.parameters
        if not len(p.vector_mean):
            return p.vector_mean
        return p.vector_mean + p.vector_loadings @ self._state_avoiding_dislikes()

    def answer_probabilities(self, item: int) -> dict[Answer, float]:
        mixture, position = self.mixture, self.mixture.positions[item]
        chances = mixture.likelihood.chances_of(position)
        unknown, dislike, like = chances @ self.posterior.weights[0]
        # With stars, the mean dislike and the mean like stand for all the ratings.
        thumbs = mixture.parameters.thumbs[position, :2]
        low, high = thumbs if mixture.settings.stars else (None, None)
        return {
            Answer(Kind.UNKNOWN): float(unknown),
            Answer(Kind.DISLIKE, low): float(dislike),
            Answer(Kind.LIKE, high): float(like),
        }

    @cached_property
    def dislikes(self) -> dict[int, float]:
        """By position, how strong each dislike is: 1 for a thumb, and for the item's mean one."""
        p, strengths, dislike = self.mixture.parameters, {}, Kind.DISLIKE
        for item, (kind, rating) in self.evidence.by_item.items():
            if kind == dislike and (at := self.mixture.positions.item(item)) < len(p.profiled):
                strengths[at] = 1.0
                if rating is not None:
                    low, high = p.thumbs[at, :2].tolist()
                    strength = (high - rating) / max(high - low, 1e-9)
                    strengths[at] = min(max(strength, 0.0), self.mixture.config.max_dislike)
        return strengths

    def _state_avoiding_dislikes(self) -> Floats:
        """The nearest state at which each disliked item is less likely to be liked.

        A dislike also says "seen", which alone would move a recommender towards the item.
        """
        config, posterior = self.mixture.config, self.posterior
        rows = self.mixture.parameters.like_loadings[list(self.dislikes)]
        variances = (rows @ posterior.covariances[0] * rows).sum(axis=1)
        strengths = np.array(list(self.dislikes.values()))
        precisions = config.dislike_precision * strengths / (variances + 1e-9)
        errors = -np.maximum(1 + rows @ self.state, 0)
        measurements = (each[None, :, None] for each in (rows, precisions, errors))
        shifts = kalman_update(
            np.zeros_like(posterior.states), posterior.covariances, *measurements
        )
        return np.asarray(self.state + shifts[0][0])

    @property
    def _opening_size(self) -> int:
        return len(self.evidence.favourites) + len(self.evidence.categories)

    def _progress(self) -> float:
        """From 0 to 1 at the end of the interview. Early answers tell most."""
        share = (self.observations.items.size + self._opening_size) / self.mixture.settings.length
        return float(min(share, 1) ** self.mixture.config.progress_exponent)
