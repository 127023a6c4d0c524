"""From an opening to the belief that the questions start from.

A favourite or a category is a choice that some users make more often than others, by a factor that
is linear in the state: its lift. Prototypes are reweighted by their lifts, and within a prototype
the state takes one Newton step up the log of each.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr, softmax

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.interview.linalg import largest
from reticent.interview.mixture.content import ContentModel
from reticent.interview.mixture.kernels.scores import add_links
from reticent.interview.mixture.kernels.updates import kalman_update
from reticent.interview.mixture.posterior import Likelihood, Prior
from reticent.interview.opening import Openings


class OpeningEffects(NamedTuple):
    prior: Prior
    multipliers: Floats
    """Users × candidates: of each one's gain, which is raised in the user's categories."""
    follow_ups: Ints
    """Users × item rows, padded with -1: those closely linked to the favourites, to ask first."""


class OpeningModel:
    def __init__(
        self, likelihood: Likelihood, content: ContentModel, positions: Ints, categories: Sparse
    ) -> None:
        p = self._parameters = likelihood.parameters
        self._config, self._blank = likelihood.config, likelihood.prior
        self._content, self._positions = content, positions
        # Padding, and items that are not frequent, land on an extra row.
        self._favourite_loadings = np.pad(p.favourite_loadings, [(0, 1), (0, 0)])
        self._category_loadings = np.pad(p.category_loadings, [(0, 1), (0, 0)])
        self._category_lifts = np.pad(p.category_lifts, [(0, 1), (0, 0)], constant_values=1)
        self.source_of = np.full(len(p.frequent) + 1, -1)
        """By position, an item's row in the tables of links."""
        self.source_of[p.link_sources] = np.arange(len(p.link_sources))
        self._n_linked = p.link_items.max(initial=-1) + 1
        self._categories = categories
        self._candidate_categories = categories[p.frequent[p.candidates]].toarray().T
        self._usual_shares = p.like_rates @ categories[p.frequent] / (p.like_rates.sum() or 1)

    def effects(self, openings: Openings) -> OpeningEffects:
        implied = self.implied_categories(openings.favourites)
        picked = (openings.categories[..., None] == np.arange(implied.shape[1])).any(axis=1)
        theirs = (picked | implied) @ self._candidate_categories > 0
        multipliers = np.where(theirs, self._config.category_question_bonus, 1.0)
        follow_ups = self._follow_ups(openings.favourites)
        return OpeningEffects(self.prior(openings), multipliers, follow_ups)

    def effects_of_one(
        self, favourites: tuple[int, ...], categories: tuple[int, ...]
    ) -> OpeningEffects:
        return self.effects(Openings.single(favourites, categories))

    def prior(self, openings: Openings) -> Prior:
        favourites, categories = openings
        if not favourites.size and not categories.size:
            return self._blank
        config, blank = self._config, self._blank
        named = self._favourite_loadings[self._positions[favourites]]
        named += self._content.favourite_loadings(favourites)
        picked = self._category_loadings[categories]
        named_lifts = np.maximum(1 + named @ self._parameters.centres.T, 0) + config.favourite_floor
        lifts = np.hstack([named_lifts, self._category_lifts[categories]])
        shares = np.hstack(
            [self.shares(np.count_nonzero(each, axis=2) > 0) for each in (named, picked)]
        )

        log_lifts = config.opening_weight * shares[..., None] * np.log(lifts)
        log_weights = blank.log_weights + log_lifts.sum(axis=1)
        inverse_lifts = np.einsum("uk,uak->ua", softmax(log_weights, axis=1), 1 / lifts)
        gradients = (np.hstack([named, picked]) * inverse_lifts[..., None])[:, :, None]
        precisions = config.opening_precision * shares[..., None]
        steps = np.full_like(precisions, config.opening_step)
        within = kalman_update(blank.shifts, blank.covariances, gradients, precisions, steps)
        return Prior(log_weights, *within)

    def _follow_ups(self, favourites: Ints) -> Ints:
        """The state is too coarse to tell anime from other cartoons, but links are not."""
        p, config = self._parameters, self._config
        links = np.zeros((len(favourites), self._n_linked))
        for row, sources in zip(links, self.source_of[self._positions[favourites]], strict=True):
            add_links(row, sources, np.ones(len(sources)), p.link_items, p.link_strengths)
        linked = slice(self._n_linked)
        links *= p.askable[linked] * (links > config.follow_up_lift * p.like_rates[linked])
        # The favourites link to each other, and are never asked.
        users, named = np.nonzero(self._positions[favourites] < self._n_linked)
        links[users, self._positions[favourites[users, named]]] = 0
        positions, strengths = largest(links, config.n_follow_ups)
        return np.append(p.frequent, -1)[np.where(strengths > 0, positions, -1)]

    def implied_categories(self, favourites: Ints) -> Mask:
        """Users × categories: whether more of the favourites are in it than chance would allow."""
        config, usual = self._config, self._usual_shares.clip(1e-9, 1 - 1e-9)
        given, counts = favourites >= 0, np.zeros((len(favourites), len(usual)))
        for user, row in zip(np.nonzero(given)[0], favourites[given].tolist(), strict=True):
            counts[user, self.categories_of(row)] += 1
        named = given.sum(axis=1, keepdims=True)
        shares = counts / np.maximum(named, 1)
        divergences = rel_entr(shares, usual) + rel_entr(1 - shares, 1 - usual)
        surprising = np.minimum(named, config.opening_size) * divergences > config.implied_surprise
        return np.asarray(surprising & (shares > usual) & (counts > 1))

    def categories_of(self, row: int) -> list[int]:
        """SciPy takes a hundred times as long to slice a row."""
        starts, columns = self._categories.indptr, self._categories.indices
        return list(columns[starts.item(row) : starts.item(row + 1)].tolist())

    def shares(self, given: Mask) -> Floats:
        """What each of a user's choices counts for. Those in a long list repeat each other."""
        counts = np.maximum(given.sum(axis=-1, keepdims=True), self._config.opening_size)
        return np.asarray(given * np.sqrt(self._config.opening_size / counts))
