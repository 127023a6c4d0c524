"""What favourites and categories give away under a tree or a list, which never ask about them.

Counts over the people who like an item, or would pick a category, adjust the exposure that the
tree or list has come to by itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt

from reticent.arrays import Array, Floats, Ints
from reticent.data.schema import Schema
from reticent.data.stored import as_stored, stored_floats, stored_ints
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.factors import by_column, rows_of
from reticent.interview.item_means import TINY, ItemMeans
from reticent.interview.opening import favoured_categories
from reticent.interview.targets import Targets, target_spans
from reticent.ranking.evidence import Evidence


class AssociationConfig(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )

    n_sources: NonNegativeInt = 1_000
    """The most rated items, which have associations. A bound on the size of a page."""
    smoothing: PositiveFloat = 20.0
    """Every count is blended with this many average users. By hand."""
    n_categories: PositiveInt = 3
    """How many categories a training user is taken to pick. As `evaluate` assumes."""


@dataclass(frozen=True, eq=False)
class Associations:
    schema: Schema
    config: AssociationConfig
    items: Ints
    shifts: Floats
    """(Items, then categories) × targets: the change in a class's log share or a number's mean."""

    def exposure(self, guess: Floats, attribute: str, evidence: Evidence) -> Floats:
        """Naive Bayes, damped since one person's choices are much alike."""
        categories = len(self.items) + np.array(evidence.categories, int)
        if not len(rows := np.r_[self._rows(evidence.favourites), categories]):
            return guess
        span = target_spans(self.schema.attributes)[attribute]
        shift = self.shifts[rows, span].sum(axis=0) / np.sqrt(len(rows))
        if not self.schema.attributes[attribute]:
            return np.array([guess[0] + shift[0], guess[1]])
        odds = guess * np.exp(shift - shift.max())
        return np.asarray(odds / (odds.sum() or 1))

    def extended_arrays(self, schema: Schema) -> dict[str, Array]:
        """The arrays that change when the schema has further categories, which tell nothing."""
        added = schema.categories.shape[1] - self.schema.categories.shape[1]
        return as_stored({"shifts": np.pad(self.shifts, [(0, added), (0, 0)])})

    def _rows(self, items: tuple[int, ...]) -> Ints:
        rows = self._row_of[list(items)]
        return rows[rows < len(self.items)]

    @cached_property
    def _row_of(self) -> Ints:
        return rows_of(self.items, self.schema.n_items)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], schema: Schema, config: AssociationConfig
    ) -> "Associations":
        items = stored_ints(arrays, "sources", range(schema.n_items), None)
        targets = schema.n_targets
        choices = len(items) + schema.categories.shape[1]
        shifts = stored_floats(arrays, "shifts", choices, targets)
        return cls(schema, config, items, shifts)


def association_arrays(
    train_set: TrainSet,
    items: ItemMeans,
    targets: Targets,
    min_group: int,
    config: AssociationConfig,
) -> dict[str, Array]:
    """A figure that fewer than `min_group` users are behind would describe them, and is 0."""
    most_rated = items.most_rated(config.n_sources)
    labels = train_set.shards.sum(
        _sums, train_set.schema, most_rated, items, targets, config.n_categories
    )
    counts, totals = targets.counted(labels)
    change = (totals - counts * targets.base) / (counts + config.smoothing) * (counts >= min_group)
    ratios = np.where(targets.numeric, 0, change / np.maximum(targets.base, TINY))
    return {
        "sources": most_rated,
        "shifts": np.where(targets.numeric, change * targets.spreads, np.log1p(ratios)),
    }


def _sums(
    shard: Shard, schema: Schema, most_rated: Ints, items: ItemMeans, targets: Targets, picks: int
) -> Floats:
    """The labels of those who like each item, and then of those who would pick each category."""
    likes = shard.ratings.keep(schema.scale.liked(shard.ratings.values))
    liked = by_column(likes, most_rated, np.ones(len(likes), np.float32))[:, :-1]
    picked = favoured_categories(likes, schema, items.like_rates, picks)
    picked = (picked[:, :, None] == np.arange(schema.categories.shape[1])).any(axis=1)
    rows = targets.rows(shard)
    return np.vstack([liked.T @ rows, picked.T @ rows])
