"""What a favourite with too few raters says of a person, by its categories and item vector.

A ridge regression over the frequent items predicts an item's loadings from those features.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.linalg import principal_components
from reticent.data.train_set import TrainSet
from reticent.interview.item_means import TINY
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.parameters import Parameters


class ContentModel:
    def __init__(self, p: Parameters, categories: Sparse) -> None:
        self._features = _features(categories, p.content_vectors)
        # Padding lands on an extra entry.
        self._described = np.append(np.diff(self._features.indptr) > 1, False)
        self._described[p.frequent] = False
        self._loadings = p.content_loadings

    def favourite_loadings(self, rows: Ints) -> Floats:
        """Zeros for an item that is frequent, or has no features."""
        loadings = np.zeros((*rows.shape, self._loadings.shape[1]))
        if (described := self._described[rows]).any():
            loadings[described] = self._features[rows[described]] @ self._loadings
        return loadings


def with_content(
    p: Parameters, train_set: TrainSet, users: int, config: MixtureConfig
) -> Parameters:
    vectors = principal_components(
        train_set.item_vectors, train_set.n_items, config.n_item_components
    )
    if vectors.any():  # to a mean squared length of 1, as one category has
        vectors /= np.sqrt(np.square(vectors).sum() / vectors.any(axis=1).sum())
    features = _features(train_set.schema.categories, vectors)[p.frequent]
    likes = users * p.like_rates
    weighted = sp.csr_array(features.T * (likes / (likes + config.content_smoothing)))
    gram = (weighted @ features).toarray()
    gram[np.diag_indices_from(gram)] += np.r_[TINY, np.full(len(gram) - 1, config.content_penalty)]
    loadings = np.linalg.solve(gram, weighted @ p.favourite_loadings)
    vectors[p.frequent] = 0
    return replace(p, content_vectors=vectors, content_loadings=loadings)


def _features(categories: Sparse, vectors: Floats) -> Sparse:
    """Items × (1, categories, vector)."""
    blocks = np.ones((len(vectors), 1)), categories, vectors
    return sp.hstack([sp.csr_array(block) for block in blocks], "csr", np.float64)
