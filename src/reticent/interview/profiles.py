"""What trees and lists share: a person's answers lead to a profile, which predicts every item.

A table of groups × items is never stored. A group has one profile for ratings and one for likes,
and the most rated items have factors for each. The other items share one row of factors.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.scale import Scale
from reticent.data.schema import Schema
from reticent.data.stored import as_stored, stored_floats, stored_ints
from reticent.data.train_set import Shard
from reticent.interview.associations import Associations
from reticent.interview.factors import rows_of
from reticent.interview.interviewer import Interviewer
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.settings import Settings
from reticent.ranking.evidence import Answers, Evidence, Kind

# The stored like-rate of an item with too few raters.
POOLED = -1.0


@dataclass(frozen=True, eq=False)
class ItemPredictor:
    scale: Scale
    ranked: Ints
    """The items that have factors of their own, in the order of the factors' rows."""
    means: Floats
    """One per item, and last the overall mean."""
    rating_factors: Floats
    """Its last two rows are the shared one, and the mean over all ratings."""
    like_rates: Floats
    like_factors: Floats

    def ratings(self, profile: Floats, items: Ints, bias: float = 0) -> Floats:
        rows = np.minimum(self._ranks[items], len(self.rating_factors) - 2)
        factors = self.rating_factors[np.where(items < 0, -1, rows)]
        ratings = self.means[items] + (factors * profile).sum(axis=1) + bias
        return np.asarray(ratings.clip(self.scale.low, self.scale.high))

    def scores(self, like_profile: Floats, answers: Answers) -> Floats:
        """Each item's like-rate, or -inf for an item with too few raters."""
        lifts = np.einsum("if,f->i", self.like_factors, like_profile).take(self._ranks, mode="clip")
        # No one who gave this answer in training liked the item, but only as they hadn't seen it.
        lifts[[item for item, answer in answers.items() if answer.kind == Kind.UNKNOWN]] = 0
        return np.where(self.like_rates < 0, -np.inf, (self.like_rates * (1 + lifts)).clip(0, 1))

    def extended_arrays(self, schema: Schema) -> dict[str, Array]:
        """The arrays that change when the schema has further items, which nobody has rated."""
        added = (0, schema.n_items - len(self.like_rates))
        means = np.pad(self.means, added, "edge")
        like_rates = np.pad(self.like_rates, added, constant_values=POOLED)
        return as_stored({"means": means, "like_rates": like_rates})

    @cached_property
    def _ranks(self) -> Ints:
        return rows_of(self.ranked, len(self.like_rates))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], schema: Schema) -> "ItemPredictor":
        predictor = cls(
            schema.scale,
            stored_ints(arrays, "ranked", range(schema.n_items), None),
            stored_floats(arrays, "means", schema.n_items + 1),
            stored_floats(arrays, "rating_factors", None, None),
            stored_floats(arrays, "like_rates", schema.n_items),
            stored_floats(arrays, "like_factors", None, None),
        )
        own_rows = len(predictor.rating_factors) - 2, len(predictor.like_factors) - 1
        if min(own_rows) < 0 or max(own_rows) > len(predictor.ranked):
            raise ValueError("the factors don't match the ranked items")
        return predictor


def predictor_arrays(
    items: ItemMeans, rating_factors: Floats, like_factors: Floats
) -> dict[str, Array]:
    """What `ItemPredictor` reads. Factors are for the most rated items, and then all the rest."""
    ranked = items.most_rated(max(len(rating_factors), len(like_factors)) - 1)
    raters = np.bincount(
        rows_of(ranked[: len(rating_factors) - 1], len(items.means)),
        items.raters,
        len(rating_factors),
    )
    mean_factors = raters @ rating_factors / max(raters.sum(), 1)
    return {
        "ranked": ranked,
        "means": np.r_[items.means, items.overall],
        "rating_factors": np.vstack([rating_factors, mean_factors]),
        "like_rates": np.where(items.pooled, POOLED, items.like_rates),
        "like_factors": like_factors,
    }


def weighted_likes(shard: Shard, scale: Scale) -> Floats:
    return np.asarray(shard.weights() * scale.liked(shard.ratings.values), np.float64)


def low_rank(
    table: Floats, row_weights: Floats, column_weights: Floats, rank: int
) -> tuple[Floats, Floats]:
    """Row and column factors whose product is nearest to the table in weighted squared error."""
    from sklearn.utils.extmath import randomized_svd

    if not table.size:
        return np.zeros((len(table), 1)), np.zeros((table.shape[1], 1))
    column_scales = np.sqrt(column_weights)
    scaled = table * column_scales
    weighted = scaled * np.sqrt(row_weights)[:, None]
    basis = randomized_svd(weighted, min(rank, *table.shape), random_state=0)[2].T
    return scaled @ basis, basis / np.maximum(column_scales, TINY)[:, None]


def like_factors(
    changes: Floats, rates: Floats, row_weights: Floats, rank: int
) -> tuple[Floats, Floats]:
    """Profiles and item factors whose product is a like-rate's change, as a share of `rates`."""
    return low_rank(changes / np.maximum(rates, TINY), row_weights, rates, rank)


class ProfileInterviewer(Interviewer):
    """It is made from a model file's arrays, with the arguments of `Implementation.load`."""

    def __init__(
        self, arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: Any
    ) -> None:
        self.schema = schema
        self.settings = settings
        self.config = config
        self.predictor = ItemPredictor.from_arrays(arrays, schema)
        self.associations = Associations.from_arrays(arrays, schema, config.associations)
        self._arrays = arrays

    def arrays(self) -> dict[str, Array]:
        return dict(self._arrays)

    def extended(self, schema: Schema) -> Self:
        arrays = self.arrays() | self.predictor.extended_arrays(schema)
        arrays |= self.associations.extended_arrays(schema)
        return type(self)(arrays, schema, self.settings, self.config)

    def _read_profiles(self, count: int) -> None:
        """A row for each node of a tree, or for each feature of a list."""
        rating_factors = self.predictor.rating_factors.shape[1]
        like_factors = self.predictor.like_factors.shape[1]
        self.profiles = stored_floats(self._arrays, "profiles", count, rating_factors)
        self.like_profiles = stored_floats(self._arrays, "tastes", count, like_factors)

    def _within_length(self, screen: list[int], evidence: Evidence) -> list[int]:
        return screen[: max(self.settings.length - len(evidence.answers), 0)]


def first_open(screens: Iterable[list[int]], answers: Answers, available: Mask | None) -> list[int]:
    """What is left to ask of the first screen that has anything left."""
    for screen in screens:
        unanswered = [item for item in screen if item not in answers]
        if open_items := [item for item in unanswered if available is None or available[item]]:
            return open_items
    return []
