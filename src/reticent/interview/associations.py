"""How trees and lists use what they never ask about: favourites, categories and most dislikes.

Counts over pairs of much-rated items, and over the people who like an item or would pick a
category, adjust the picks and the exposure that the tree or list has come to by itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from reticent.arrays import Array, Floats, Ints
from reticent.data.schema import Schema
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.factors import by_column, rows_of
from reticent.interview.item_means import PRIOR_RATINGS, TINY, ItemMeans
from reticent.interview.linalg import cross_product, largest
from reticent.interview.opening import favoured_categories
from reticent.interview.stored import stored_floats, stored_ints
from reticent.interview.targets import Targets, target_spans
from reticent.ranking.category_picks import CategoryConfig, category_factor
from reticent.ranking.evidence import Evidence, Kind


class AssociationConfig(CategoryConfig):
    n_sources: NonNegativeInt = 1_000
    """The most rated items, which have associations. A bound on the table of pairs."""
    n_raised: PositiveInt = 50
    """Items that a favourite raises. A bound on the size of a page: 100 did a little better."""
    favourite_weight: NonNegativeFloat = 1.5
    """What their rise in like-rate counts for. Tuned on MovieLens 100K."""
    n_lowered: PositiveInt = 3
    """Items that a dislike lowers. Tuned on MovieLens 100K."""
    dislike_penalty: NonNegativeFloat = 1.5
    """What it takes from the log score of the most similar. Tuned on MovieLens 100K."""
    smoothing: PositiveFloat = 20.0
    """Every count is blended with this many average users. As in the mixture's links."""
    n_categories: PositiveInt = 3
    """How many categories a training user is taken to pick. As `evaluate` assumes."""


@dataclass(frozen=True, eq=False)
class Associations:
    schema: Schema
    config: AssociationConfig
    sources: Ints
    """The items that have a row in the tables below."""
    raised: Ints
    rises: Floats
    """How much more often the source's likers like each of `raised` than everyone does."""
    lowered: Ints
    similarities: Floats
    """Of opinions on the source and on each of `lowered`, as a share of the largest."""
    shifts: Floats
    """Sources, then categories × targets: a change in a class's log share, or a number's mean."""

    def scores(self, scores: Floats, evidence: Evidence) -> Floats:
        """Adjusts its argument in place."""
        config, named = self.config, self._rows(evidence.favourites)
        # Each favourite closes a share of the gap to 1, so that many never add up to a tie.
        for row in named:
            raised, rises = self.raised[row], self.rises[row] / np.sqrt(len(named))
            gains = (1 - scores[raised].clip(0)) * -np.expm1(-config.favourite_weight * rises)
            np.add.at(scores, raised, gains)
        answers = evidence.by_item
        disliked = self._rows(tuple(row for row in answers if answers[row].kind == Kind.DISLIKE))
        penalties = config.dislike_penalty * self.similarities[disliked]
        np.multiply.at(scores, self.lowered[disliked], np.exp(-penalties))
        if evidence.categories:
            inside = self.schema.categories[:, list(evidence.categories)].sum(axis=1) > 0
            inside &= scores >= 0
            positions = np.arange(len(scores))
            # Lowering the rest keeps every score under 1.
            scores[~inside] /= category_factor(scores, inside, positions, evidence, config)
        return scores

    def exposure(self, guess: Floats, attribute: str, evidence: Evidence) -> Floats:
        """Naive Bayes, damped since one person's choices are much alike."""
        categories = len(self.sources) + np.array(evidence.categories, int)
        if not len(rows := np.r_[self._rows(evidence.favourites), categories]):
            return guess
        span = target_spans(self.schema.attributes)[attribute]
        shift = self.shifts[rows, span].sum(axis=0) / np.sqrt(len(rows))
        if not self.schema.attributes[attribute]:
            return np.array([guess[0] + shift[0], guess[1]])
        odds = guess * np.exp(shift - shift.max())
        return np.asarray(odds / (odds.sum() or 1))

    def _rows(self, items: tuple[int, ...]) -> Ints:
        rows = self._row_of[list(items)]
        return rows[rows < len(self.sources)]

    @cached_property
    def _row_of(self) -> Ints:
        return rows_of(self.sources, self.schema.n_items)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], schema: Schema, config: AssociationConfig
    ) -> "Associations":
        items = range(schema.n_items)
        sources = stored_ints(arrays, "sources", items, None)
        raised = stored_ints(arrays, "raised", items, len(sources), None)
        lowered = stored_ints(arrays, "lowered", items, len(sources), None)
        rises = stored_floats(arrays, "rises", *raised.shape).clip(0, 1)
        similarities = stored_floats(arrays, "similarities", *lowered.shape).clip(0, 1)
        targets = sum(max(len(classes), 1) for classes in schema.attributes.values())
        choices = len(sources) + schema.categories.shape[1]
        shifts = stored_floats(arrays, "shifts", choices, targets)
        return cls(schema, config, sources, raised, rises, lowered, similarities, shifts)


def association_arrays(
    train_set: TrainSet,
    items: ItemMeans,
    targets: Targets,
    min_group: int,
    config: AssociationConfig,
) -> dict[str, Array]:
    """A figure that fewer than `min_group` users are behind would describe them, and is 0."""
    sources, smoothing = items.most_rated(config.n_sources), config.smoothing
    both, products, labels = train_set.shards.sum(
        _sums, train_set.schema, sources, items, targets, config.n_categories
    )
    likers, squares = both.diagonal()[:, None], products.diagonal() + smoothing
    common = (both >= min_group) & ~np.eye(len(sources), dtype=bool)
    excess = (both - likers * likers.T / items.users) / (likers + smoothing)
    raised, rises = largest((excess * common).astype(np.float64), config.n_raised)
    cosines = products * common / np.sqrt(np.outer(squares, squares))
    lowered, closest = largest(cosines.astype(np.float64), config.n_lowered)

    counts, totals = targets.counted(labels)
    change = (totals - counts * targets.base) / (counts + smoothing) * (counts >= min_group)
    ratios = np.where(targets.numeric, 0, change / np.maximum(targets.base, TINY))
    return {
        "sources": sources,
        "raised": sources[raised],
        "rises": rises,
        "lowered": sources[lowered],
        "similarities": closest / np.maximum(closest[:, :1], TINY),
        "shifts": np.where(targets.numeric, change * targets.spreads, np.log1p(ratios)),
    }


def _sums(
    shard: Shard, schema: Schema, sources: Ints, items: ItemMeans, targets: Targets, picks: int
) -> tuple[Floats, Floats, Floats]:
    """Per pair of sources, common likes and products of opinions; and each choice's labels."""
    ratings, users = shard.ratings, shard.ratings.users()
    is_like = schema.scale.liked(ratings.values)
    likes = ratings.keep(is_like)
    liked = by_column(likes, sources, np.ones(len(likes), np.float32))[:, :-1]
    both = products = cross_product(liked, liked)
    if not schema.scale.implicit:
        residuals = (ratings.values - items.means[ratings.items]) / items.spread
        biases = np.bincount(users, residuals, ratings.n_users) / (
            ratings.per_user() + PRIOR_RATINGS
        )
        opinions = by_column(ratings, sources, (residuals - biases[users]).astype(np.float32))
        products = cross_product(*[opinions[:, :-1]] * 2)
    picked = favoured_categories(likes, schema, items.like_rates, picks)
    picked = (picked[:, :, None] == np.arange(schema.categories.shape[1])).any(axis=1)
    rows = targets.rows(shard)
    return both, products, np.vstack([liked.T @ rows, picked.T @ rows])
