"""A shard's ratings as matrices over the profiled items."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Floats, Ints, Sparse
from reticent.data.cohort import Shard
from reticent.data.scale import Scale
from reticent.interview.factors import rows_of
from reticent.interview.item_means import ItemMeans, user_weights
from reticent.interview.mixture.config import MixtureConfig


@dataclass(frozen=True, eq=False)
class RatingMatrices:
    shard: Shard
    weights: Floats
    """How much each user counts, which is less than 1 if their ratings are old."""
    seen: Sparse
    """1 for each rating, or the strength of each event."""
    liked: Sparse
    residuals: Sparse
    """Ratings less their items' means, in units of the spread."""
    recency: Sparse
    favoured: Sparse
    """How much likelier each like is to be named as a favourite: 1 for a user's best ratings."""
    implicit: bool

    @classmethod
    def of(
        cls, shard: Shard, items: ItemMeans, profiled: Ints, scale: Scale, config: MixtureConfig
    ) -> "RatingMatrices":
        positions = rows_of(profiled, shard.ratings.n_items)
        kept = positions[shard.ratings.items] < len(profiled)
        ratings = shard.ratings.keep(kept)
        layout = positions[ratings.items], ratings.indptr.astype(np.int32)

        def matrix(entries: Array) -> Sparse:
            shape = ratings.n_users, len(profiled)
            return sp.csr_array((entries.astype(np.float32, copy=False), *layout), shape)

        seen, liked = matrix(shard.strengths()[kept]), scale.liked(ratings.values)
        best = np.full(ratings.n_users, -np.inf, ratings.values.dtype)
        np.maximum.at(best, ratings.users(), ratings.values)
        return cls(
            shard,
            # The floor keeps a short half-life from resting the model on a handful of users.
            np.maximum(user_weights(shard), 1e-3).astype(np.float32),
            seen,
            matrix(liked * seen.data),
            matrix((ratings.values - items.means[ratings.items]) / items.spread),
            seen if shard.recency is None else matrix(shard.weights()[kept]),
            matrix(
                liked
                * seen.data
                * np.where(ratings.values == best[ratings.users()], 1, config.lesser_favourite)
            ),
            scale.implicit,
        )

    @property
    def lengths(self) -> Floats:
        """One more than each user's number of ratings."""
        return np.asarray(np.diff(self.seen.indptr) + 1, np.float32)

    def scaled(self, matrix: Sparse, per_user: Floats) -> Sparse:
        """One of the matrices, with each user's row multiplied by a number."""
        entries = matrix.data * np.repeat(per_user.astype(np.float32), np.diff(matrix.indptr))
        return sp.csr_array((entries, matrix.indices, matrix.indptr), matrix.shape)

    def recent(self, matrix: Sparse) -> Sparse:
        """One of the matrices, with each rating weighted by its age."""
        if self.recency is self.seen:
            return matrix
        return sp.csr_array(
            (matrix.data * self.recency.data / self.seen.data, matrix.indices, matrix.indptr),
            matrix.shape,
        )
