"""What an answer says directly about other items, such as the rest of a series.

A like raises the items that its likers also like, beyond what the state explains. A dislike lowers
those that people rate alike. In a shop most people say yes to one item at most. The state then
knows little, and these pairs decide both the recommendations and which questions are worth asking.
"""

from dataclasses import replace

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.shards import Shards
from reticent.interview.item_means import PRIOR_RATINGS, TINY
from reticent.interview.linalg import cross_product, largest
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.embedding import RatingMatrices
from reticent.interview.mixture.kernels.scores import if_unseen
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import Likelihood, Observations
from reticent.interview.mixture.selection import QuestionSelector
from reticent.interview.settings import Settings
from reticent.ranking.evidence import Kind
from reticent.threads import blocks, in_order

DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


def with_links(
    p: Parameters,
    matrices: Shards[RatingMatrices],
    users: int,
    settings: Settings,
    config: MixtureConfig,
) -> Parameters:
    if not len(p.candidates):
        return p
    sources = np.union1d(np.arange(min(len(p.frequent), config.n_link_sources)), p.candidates)
    linked = min(config.max_linked, len(p.frequent))
    likes, both, counts, squares, products = matrices.sum(_pair_sums, sources, linked)
    rates, likelihood = likes[:linked] / users, Likelihood(p, config)
    norms = np.sqrt(squares + config.similarity_smoothing)
    behind = counts if counts.size else both
    for table in (both, behind):
        table[np.flatnonzero(sources < linked), sources[sources < linked]] = 0

    def given_like(rows: slice | Ints) -> Floats:
        likers = likes[sources[rows], None] + config.link_smoothing
        return np.asarray((both[rows] + config.link_smoothing * rates) / likers)

    def links(rows: slice) -> tuple[Ints, Floats, Ints, Floats]:
        items = sources[rows, None]
        liked, disliked = (
            likelihood.update(Observations(items, np.full_like(items, kind), items * np.nan)).states
            for kind in (Kind.LIKE, Kind.DISLIKE)
        )
        explained = rates * (1 + liked @ p.like_loadings[:linked].T)
        # A link that fewer than `min_group` users are behind would give their likes away.
        common = behind[rows] >= settings.min_group
        cosines = products[rows] / norms[items] / norms[sources]
        cosines *= np.pad(common, [(0, 0), (0, 1)])[:, np.minimum(sources, linked)]
        similar, similarities = largest(cosines, config.n_similar)
        similar = sources[similar] * (similarities > 0)
        # With implicit data, a dislike leaves the state alone.
        backfires = _log_odds_ratios(p, similar, disliked * bool(p.rating_loadings.size), config)
        return (
            *largest((given_like(rows) - explained) * common, config.n_links),
            similar,
            _dislike_penalties(similarities, backfires, config),
        )

    tables = map(np.concatenate, zip(*in_order(links, blocks(len(sources), 64)), strict=True))
    link_items, link_strengths, similar_items, similar_penalties = tables
    p = replace(
        p,
        link_sources=sources,
        link_items=link_items,
        link_strengths=link_strengths,
        similar_items=similar_items,
        similar_penalties=similar_penalties,
    )
    if not (sparseness := _sparseness(p, config)):
        return p
    nothing = np.empty((1, 0), np.int64)
    prior = likelihood.update(Observations(nothing, nothing, nothing * np.nan))
    axes, asked = (p.axis_centres, p.axis_loadings), len(p.candidates)
    by_variance = QuestionSelector(p, likelihood, settings.stars, axes, asked).gains(prior)[0]
    given = given_like(sources.searchsorted(p.candidates))
    given = np.where(p.candidates[:, None] == np.arange(linked), rates, given)
    by_ranking = likes[p.candidates] * _ranking_gains(given, rates)
    ratios = (by_ranking + by_ranking.max() / 50 + TINY) / (by_variance + TINY)
    return replace(p, boosts=(ratios / np.median(ratios)) ** sparseness)


def _pair_sums(
    matrices: RatingMatrices, sources: Ints, linked: int
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Likes per item and per (source, linked item); opinions squared, and per pair of sources.

    Where likes have strengths, the third has the number of users behind each pair.
    """
    liked, opinions = matrices.liked.copy(), _opinions(matrices)
    liked.eliminate_zeros()
    both = cross_product(liked[:, sources], liked[:, :linked])
    squares = np.bincount(opinions.indices, opinions.data**2, opinions.shape[1]).astype(float)
    counts: Floats = np.empty(0)
    if matrices.shard.strongest is not None:
        counts = cross_product(liked[:, sources].sign(), liked[:, :linked].sign())
    return liked.sum(axis=0), both, counts, squares, cross_product(*[opinions[:, sources]] * 2)


def _opinions(matrices: RatingMatrices) -> Sparse:
    """Ratings less their items' means and their users' biases. Implicit data has only likes."""
    if matrices.implicit:
        return matrices.seen
    opinions = matrices.scaled(
        matrices.seen, matrices.residuals.sum(axis=1) / (matrices.lengths + PRIOR_RATINGS)
    )
    opinions.data = matrices.residuals.data - opinions.data
    return opinions


def _log_odds_ratios(p: Parameters, items: Ints, states: Floats, config: MixtureConfig) -> Floats:
    """How far each state raises the items in its row, against the average user's."""
    liked, seen = (
        1 + np.einsum("uis,us->ui", loadings[items], states)
        for loadings in (p.like_loadings, p.seen_loadings)
    )
    rates, limits = p.seen_rates[items], (config.recall, config.max_seen)
    ratios = if_unseen(liked, rates * seen, *limits) / if_unseen(
        np.ones_like(liked), rates, *limits
    )
    return np.asarray(np.log(np.maximum(ratios, 1)))


def _dislike_penalties(similarities: Floats, backfires: Floats, config: MixtureConfig) -> Floats:
    """Take back what "seen" alone gave to the similar items, and then lower them.

    The closest item is lowered most, unless even that one is hardly similar.
    """
    relative = similarities / np.maximum(similarities[:, :1], config.min_similarity)
    by_rank = config.dislike_penalty * relative**config.similarity_exponent
    return np.asarray(relative * backfires + by_rank + config.similarity_penalty * similarities**2)


def _ranking_gains(given_like: Floats, rates: Floats) -> Floats:
    """How many more discounted hits the top ten has, once an item is known to be liked."""
    best = largest(given_like, len(DISCOUNTS))[1]
    popular = given_like[:, np.argsort(-rates, kind="stable")[: len(DISCOUNTS)]]
    return np.asarray(np.maximum(best @ DISCOUNTS - popular @ DISCOUNTS[: popular.shape[1]], 0))


def _sparseness(p: Parameters, config: MixtureConfig) -> float:
    """1 if the ten most rated candidates get about one yes in all, falling to 0 near four."""
    yeses = np.sort(p.seen_rates[p.candidates])[-10:].sum()
    return float(np.clip(config.boost_exponent - yeses / 2.5, 0, 1))
