"""Items with too few raters, scored by their categories and the team's own item vectors.

A ridge regression over the frequent items predicts an item's loadings from those features.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.train_set import TrainSet
from reticent.interview.item_means import TINY
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.kernels.scores import odds_by_features
from reticent.interview.mixture.parameters import Parameters


class ContentModel:
    def __init__(self, p: Parameters, categories: Sparse, config: MixtureConfig) -> None:
        features = _features(categories, p.content_vectors)
        described = np.diff(features.indptr) > 1
        described[p.frequent] = False
        self.items = np.flatnonzero(described)
        """The rows of the items that are not frequent, and have any feature."""
        self._features = features[self.items]
        self._index = np.full(len(described) + 1, -1)
        self._index[self.items] = np.arange(len(self.items))
        self._rates = np.exp(self._features @ p.content_log_rates)
        self._like_loadings, self._favourite_loadings = p.content_loadings
        self._min_odds_ratio = config.min_odds_ratio

    def fill_odds(self, odds: Floats, state: Floats) -> None:
        """Of a like, for each of `items`."""
        features = self._features.indptr, self._features.indices, self._features.data
        odds_by_features(
            odds, features, self._like_loadings @ state, self._rates, self._min_odds_ratio
        )

    def favourite_loadings(self, rows: Ints) -> Floats:
        """Zeros for a row that is not one of `items`."""
        index = self._index[rows]
        loadings = np.zeros((*rows.shape, self._favourite_loadings.shape[1]))
        if (described := index >= 0).any():
            loadings[described] = self._features[index[described]] @ self._favourite_loadings
        return loadings


def with_content(
    p: Parameters, train_set: TrainSet, users: int, config: MixtureConfig
) -> Parameters:
    vectors = _principal_components(
        train_set.item_vectors, train_set.n_items, config.n_item_components
    )
    features = _features(train_set.schema.categories, vectors)[p.frequent]
    likes = users * p.like_rates
    weighted = sp.csr_array(features.T * (likes / (likes + config.content_smoothing)))
    gram = (weighted @ features).toarray()
    gram[np.diag_indices_from(gram)] += np.r_[TINY, np.full(len(gram) - 1, config.content_penalty)]
    like_loadings, favourite_loadings, log_rates = (
        np.linalg.solve(gram, weighted @ table)
        for table in (p.like_loadings, p.favourite_loadings, np.log(likes + 1))
    )
    # Features tell which rare items are likelier, but all of them start from a few likes.
    mean_log_rate = (features @ log_rates).sum() / max(len(likes), 1)
    log_rates[0] += np.log(config.rare_item_likes / users) - mean_log_rate
    vectors[p.frequent] = 0
    loadings = np.array([like_loadings, favourite_loadings])
    return replace(
        p, content_vectors=vectors, content_loadings=loadings, content_log_rates=log_rates
    )


def _features(categories: Sparse, vectors: Floats) -> Sparse:
    """Items × (1, categories, vector)."""
    blocks = np.ones((len(vectors), 1)), categories, vectors
    return sp.hstack([sp.csr_array(block) for block in blocks], "csr", np.float64)


def _principal_components(vectors: Floats | None, n_items: int, count: int) -> Floats:
    """Scaled to a mean squared length of 1, as one category has. Zeros where there is no vector."""
    if vectors is None:
        return np.zeros((n_items, 0))
    given = ~np.isnan(vectors).any(axis=1)
    centred = vectors[given].astype(np.float64)
    centred -= centred.sum(axis=0) / max(len(centred), 1)
    variances, axes = np.linalg.eigh(centred.T @ centred / max(len(centred), 1))
    components = np.zeros((n_items, min(count, len(axes))))
    components[given] = centred @ axes[:, -count:] / np.sqrt(variances[-count:].sum() or 1)
    return components
