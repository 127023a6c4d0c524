"""From a belief about the state to each item's chance of a like, which picks are ranked by."""

from collections.abc import Iterable

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.schema import Schema
from reticent.interview.category_picks import category_factor
from reticent.interview.evidence import Evidence, Kind
from reticent.interview.mixture.belief import MixtureBelief
from reticent.interview.mixture.content import ContentModel
from reticent.interview.mixture.posterior import Likelihood
from reticent.interview.mixture.priors import OpeningModel
from reticent.kernels.products import times
from reticent.kernels.scores import add_links, chances_at, if_unseen, odds_if_unseen


class ItemScorer:
    """Works on the odds of the scored items: the profiled ones, then those known by content."""

    def __init__(
        self, likelihood: Likelihood, opening: OpeningModel, content: ContentModel, schema: Schema
    ) -> None:
        p = self._parameters = likelihood.parameters
        config = self._config = likelihood.config
        self._candidate_of, self._opening, self._content = likelihood.candidate_of, opening, content
        self._items, self._n_items = np.r_[p.profiled, content.items], schema.n_items
        # Items that are not scored land on an extra position.
        self._positions = np.full(schema.n_items, len(self._items))
        self._positions[self._items] = np.arange(len(self._items))
        self._source_of = np.pad(opening.source_of, (0, len(content.items)), constant_values=-1)
        loadings = np.vstack([p.like_loadings, p.seen_loadings[: config.n_widely_seen]])
        self._loadings = np.array(loadings.T, np.float32, order="C")
        disliked, liked = p.chances
        self._unseen = if_unseen(liked, disliked + liked, config.recall, config.max_seen).T.copy()
        self._link_weights = np.array([0, config.dislike_link_weight, 1])
        rates = np.maximum(
            np.append(p.like_rates, 0), config.min_favourite_rate * p.like_rates.max(initial=1e-9)
        )
        self._popularity_discounts = rates**-config.popularity_discount
        self._categories = schema.categories
        members = schema.categories[self._items].tocsc()
        self._members = np.split(members.indices, members.indptr[1:-1])

    def scores(self, belief: MixtureBelief) -> Floats:
        p, config = self._parameters, self._config
        evidence, observations, posterior = belief.evidence, belief.observations, belief.posterior
        lifts = times(posterior.states[None], self._loadings)[0, 0]
        limits = config.recall, config.max_seen, config.min_lift
        odds = odds_if_unseen(lifts, p.like_rates, p.seen_rates, *limits)
        # "Not seen" lowers an item's own loadings most of all, yet says nothing against it.
        items, kinds = observations.items[0], observations.kinds[0]
        unseen = items[(kinds == Kind.UNKNOWN.value) & (self._candidate_of[items] >= 0)]
        odds[unseen] = self._unseen[self._candidate_of[unseen]] @ posterior.weights[0]

        links = p.link_items, p.link_strengths
        weights = posterior.innovations[0] * self._link_weights[kinds]
        add_links(odds, self._source_of[items], weights, *links)
        if evidence.favourites:
            sources = self._source_of[self._positions[list(evidence.favourites)]]
            weights = config.favourite_link_weight * self._opening.shares(sources >= 0)
            add_links(odds, sources, weights, *links)
        for position, strength in belief.dislikes.items():
            if (source := self._source_of.item(position)) >= 0:
                odds[p.similar_items[source]] *= np.exp(-strength * p.similar_penalties[source])

        if len(self._content.items):
            odds = np.concatenate([odds, self._content.odds(posterior.states[0])])
        if evidence.favourites:
            self._follow_favourites(odds, belief)
        if len(belief.dislikes) >= config.avoid_after and (avoided := self._avoided(evidence)):
            np.multiply(odds, config.avoided_factor, out=odds, where=self._inside(avoided))
        if evidence.categories:
            inside = self._inside(evidence.categories)
            factor = category_factor(odds, inside, self._positions, evidence, config)
            np.multiply(odds, factor, out=odds, where=inside)
        return chances_at(odds, self._items, self._n_items)

    def _follow_favourites(self, odds: Floats, belief: MixtureBelief) -> None:
        """Someone whose favourites are all obscure, or all of one kind, wants more like them."""
        discounts = self._popularity_discounts
        named = np.minimum(self._positions[list(belief.evidence.favourites)], len(discounts) - 1)
        odds[: len(discounts) - 1] *= np.minimum(discounts[:-1] / discounts[named].min(), 1)
        if len(implied := np.flatnonzero(belief.opening.implied[0])):
            odds[self._inside(implied.tolist())] *= self._config.implied_bonus

    def _avoided(self, evidence: Evidence) -> list[int]:
        """Categories with several dislikes and no like. To the state, those mostly say "seen"."""
        starts, categories = self._categories.indptr, self._categories.indices
        found: dict[Kind, list[int]] = {Kind.LIKE: [*evidence.categories], Kind.DISLIKE: []}
        for row, (kind, _) in evidence.with_favourites.items():
            if kind in found:
                found[kind] += categories[starts.item(row) : starts.item(row + 1)].tolist()
        disliked, enough = found[Kind.DISLIKE], self._config.avoid_after
        return [at for at in {*disliked} - {*found[Kind.LIKE]} if disliked.count(at) >= enough]

    def _inside(self, categories: Iterable[int]) -> Mask:
        inside = np.zeros(len(self._items), bool)
        for category in categories:
            inside[self._members[category]] = True
        return inside
