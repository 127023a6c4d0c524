"""Questions for someone who gave no opening, and has seen none of the items asked so far.

The prototypes explain that by a short history, and would go on with the best known items. It is as
likely that the person's taste lies elsewhere, so the questions move on to other categories.
"""

import numpy as np

from reticent.arrays import Floats, Sparse
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.parameters import Parameters
from reticent.interview.mixture.posterior import Observations
from reticent.ranking.evidence import SEEN, Kind


class Exploration:
    def __init__(self, p: Parameters, categories: Sparse, config: MixtureConfig) -> None:
        self._config, self._categories = config, categories[p.profiled].astype(bool).toarray()
        general = self._categories[p.candidates[: p.n_general]]
        self._shares = general.T / np.maximum(general.sum(axis=1), 1)
        self._ones = np.ones((1, len(general)))

    def multipliers(self, observations: Observations) -> Floats:
        """Of each general candidate's gain: a row per user, or one for them all."""
        (items, kinds, _), config = observations, self._config
        if items.shape[1] < config.explore_after or all(map(SEEN.intersection, kinds.tolist())):
            return self._ones
        misses = (kinds == Kind.UNKNOWN.value).all(axis=1, keepdims=True) * self._categories[
            items
        ].sum(axis=1)
        return np.asarray(config.explore_discount ** (misses @ self._shares))
