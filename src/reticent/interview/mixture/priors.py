"""From an opening to the belief that the questions start from.

A favourite or a category is a choice that some users make more often than others, by a factor that
is linear in the state: its lift. Prototypes are reweighted by their lifts, and within a prototype
the state takes one Newton step up the log of each.
"""

import numpy as np
from scipy.special import softmax

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.interview.mixture.content import ContentModel
from reticent.interview.mixture.kernels.updates import kalman_update
from reticent.interview.mixture.posterior import Likelihood, Prior
from reticent.interview.opening import Openings


class OpeningModel:
    def __init__(self, likelihood: Likelihood, positions: Ints, categories: Sparse) -> None:
        p = self._parameters = likelihood.parameters
        self._config = likelihood.config
        self._blank = likelihood.prior
        self._content = ContentModel(p, categories)
        self._positions = positions
        # Padding, and items that are not frequent, land on an extra row.
        self._favourite_loadings = np.pad(p.favourite_loadings, [(0, 1), (0, 0)])
        self._category_loadings = np.pad(p.category_loadings, [(0, 1), (0, 0)])
        self._category_lifts = np.pad(p.category_lifts, [(0, 1), (0, 0)], constant_values=1)

    def prior_of_one(self, favourites: tuple[int, ...], categories: tuple[int, ...]) -> Prior:
        return self.prior(Openings.single(favourites, categories))

    def prior(self, openings: Openings) -> Prior:
        favourites, categories = openings
        if not favourites.size and not categories.size:
            return self._blank
        config = self._config
        blank = self._blank
        named = self._favourite_loadings[self._positions[favourites]]
        named += self._content.favourite_loadings(favourites)
        picked = self._category_loadings[categories]
        named_lifts = np.maximum(1 + named @ self._parameters.centres.T, 0) + config.favourite_floor
        lifts = np.hstack([named_lifts, self._category_lifts[categories]])
        shares = np.hstack(
            [self._shares(np.count_nonzero(each, axis=2) > 0) for each in (named, picked)]
        )

        log_lifts = config.opening_weight * shares[..., None] * np.log(lifts)
        log_weights = blank.log_weights + log_lifts.sum(axis=1)
        inverse_lifts = np.einsum("uk,uak->ua", softmax(log_weights, axis=1), 1 / lifts)
        gradients = (np.hstack([named, picked]) * inverse_lifts[..., None])[:, :, None]
        precisions = config.opening_precision * shares[..., None]
        steps = np.full_like(precisions, config.opening_step)
        within = kalman_update(blank.shifts, blank.covariances, gradients, precisions, steps)
        return Prior(log_weights, *within)

    def _shares(self, given: Mask) -> Floats:
        """What each of a user's choices counts for. Those in a long list repeat each other."""
        counts = np.maximum(given.sum(axis=-1, keepdims=True), self._config.opening_size)
        return np.asarray(given * np.sqrt(self._config.opening_size / counts))
