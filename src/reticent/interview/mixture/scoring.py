"""From a belief about the state to each item's chance of a like, which picks are ranked by."""

from functools import lru_cache

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.schema import Schema
from reticent.interview.linalg import times
from reticent.interview.mixture.content import ContentModel
from reticent.interview.mixture.kernels.scores import (
    add_links,
    chances_at,
    if_unseen,
    lower,
    odds_if_unseen,
    scale_where,
    set_by_prototype,
)
from reticent.interview.mixture.posterior import Likelihood, Observations, Posterior
from reticent.interview.mixture.priors import OpeningModel
from reticent.ranking.category_picks import category_factor
from reticent.ranking.evidence import Evidence, Kind

# Each holds a number per item.
CACHED_OPENINGS = 16


class ItemScorer:
    """Works on the odds of the scored items: the frequent ones, then those known by content."""

    def __init__(
        self, likelihood: Likelihood, opening: OpeningModel, content: ContentModel, schema: Schema
    ) -> None:
        p = self._parameters = likelihood.parameters
        config = self._config = likelihood.config
        self._opening, self._content = opening, content
        self._items, self._n_items = np.r_[p.frequent, content.items], schema.n_items
        # Items that are not scored land on an extra position.
        self._positions = np.full(schema.n_items, len(self._items))
        self._positions[self._items] = np.arange(len(self._items))
        self._source_of = np.pad(opening.source_of, (0, len(content.items)), constant_values=-1)
        loadings = np.vstack([p.like_loadings, p.seen_loadings[: config.n_widely_seen]])
        self._loadings = np.array(loadings.T, np.float32, order="C")
        disliked, liked = p.chances
        self._unseen = if_unseen(liked, disliked + liked, config.recall, config.max_seen).T.copy()
        self._unseen_rows = np.full((Kind.SKIP, len(p.frequent)), -1)
        self._unseen_rows[Kind.UNKNOWN] = likelihood.candidate_of
        self._link_weights = np.array([0, config.dislike_link_weight, 1])
        rates = np.maximum(
            np.append(p.like_rates, 0), config.min_favourite_rate * p.like_rates.max(initial=1e-9)
        )
        self._popularity_discounts = rates**-config.popularity_discount
        members = schema.categories[self._items].tocsc()
        self._members = np.split(members.indices, members.indptr[1:-1])
        # Every step of an interview has the same opening.
        self._of_favourites = lru_cache(CACHED_OPENINGS)(self._favourite_terms)
        self._inside = lru_cache(CACHED_OPENINGS)(self._in_categories)

    def scores(
        self,
        evidence: Evidence,
        observations: Observations,
        posterior: Posterior,
        dislikes: dict[int, float],
    ) -> Floats:
        p, config, odds = self._parameters, self._config, np.empty(len(self._items))
        lifts = times(posterior.states[None], self._loadings)[0, 0]
        limits = config.recall, config.max_seen, config.min_odds_ratio
        odds_if_unseen(odds, lifts, (p.like_rates, p.seen_rates), *limits)
        self._content.fill_odds(odds[len(p.frequent) :], posterior.states[0])
        # "Not seen" lowers an item's own loadings most of all, yet says nothing against it.
        items, kinds = observations.items[0], observations.kinds[0]
        set_by_prototype(
            odds, items, self._unseen_rows[kinds, items], self._unseen, posterior.weights[0]
        )

        links = p.link_items, p.link_strengths
        weights = posterior.innovations[0] * self._link_weights[kinds]
        add_links(odds, self._source_of[items], weights, *links)
        if evidence.favourites:
            sources, weights, factors = self._of_favourites(evidence.favourites)
            add_links(odds, sources, weights, *links)
            odds *= factors
        for position, strength in dislikes.items():
            if (source := self._source_of.item(position)) >= 0:
                lower(odds, p.similar_items[source], p.similar_penalties[source], strength)
        if len(dislikes) >= config.avoid_after and (avoided := self._avoided(evidence)):
            scale_where(odds, self._inside(avoided), config.avoided_factor)
        if evidence.categories:
            inside = self._inside(evidence.categories)
            factor = category_factor(odds, inside, self._positions, evidence, config)
            scale_where(odds, inside, factor)
        return chances_at(odds, self._items, self._n_items)

    def _favourite_terms(self, favourites: tuple[int, ...]) -> tuple[Ints, Floats, Floats]:
        """The sources and weights of their links, and a factor for each item's odds.

        Someone whose favourites are all obscure, or all of one kind, wants more like them.
        """
        config, discounts = self._config, self._popularity_discounts
        positions, factors = self._positions[list(favourites)], np.ones(len(self._items))
        least = discounts[np.minimum(positions, len(discounts) - 1)].min()
        factors[: len(discounts) - 1] = np.minimum(discounts[:-1] / least, 1)
        implied = self._opening.implied_categories(np.array([favourites]))[0]
        factors[self._inside(tuple(np.flatnonzero(implied).tolist()))] *= config.implied_bonus
        sources = self._source_of[positions]
        return sources, config.favourite_link_weight * self._opening.shares(sources >= 0), factors

    def _avoided(self, evidence: Evidence) -> tuple[int, ...]:
        """Categories with several dislikes and no like. To the state, those mostly say "seen"."""
        found: dict[Kind, list[int]] = {Kind.LIKE: [*evidence.categories], Kind.DISLIKE: []}
        for row, (kind, _) in evidence.with_favourites.items():
            if kind in found:
                found[kind] += self._opening.categories_of(row)
        disliked, enough = found[Kind.DISLIKE], self._config.avoid_after
        return tuple(at for at in {*disliked} - {*found[Kind.LIKE]} if disliked.count(at) >= enough)

    def _in_categories(self, categories: tuple[int, ...]) -> Mask:
        inside = np.zeros(len(self._items), bool)
        for category in categories:
            inside[self._members[category]] = True
        return inside
