"""Groups that agree on every item's average can still differ in how their tastes go together.

Trees and other non-linear attackers find that. This moves each user a little along the leading
factors, and in the length of their history, until the groups' covariances agree too.
"""

import numpy as np
from scipy.ndimage import uniform_filter

from reticent.arrays import Floats, Mask
from reticent.data.ratings import Ratings
from reticent.metrics.linear_models import at_cells, per_rating, user_sums
from reticent.release.groups import Contrasts

STEP = 0.9
SMOOTHING = 9


class CovarianceMatching:
    def __init__(self, ratings: Ratings, contrasts: Contrasts, item_factors: Floats) -> None:
        self._ratings, self._contrasts, self._factors = ratings, contrasts, item_factors
        popularity = (ratings.per_item() / len(ratings)).astype(np.float32)
        moments = (item_factors.T * popularity) @ item_factors
        self._precision = np.linalg.pinv(moments, hermitian=True)
        self._original = self._gaps(self._features(np.ones(len(ratings), bool))[0])[0]

    def shifts(self, kept: Mask, strength: float) -> Floats:
        """Per rating, the change in its probability of removal that brings covariances closer."""
        features, scales, lengths = self._features(kept)
        gaps, variances = self._gaps(features)
        gaps -= max(1 - strength, 0) * self._original
        # Gaps within noise are left. One gap is too noisy to tell, so its neighbours count too.
        excess = uniform_filter(gaps**2 / (variances + 1e-30), (1, SMOOTHING, SMOOTHING))
        gaps *= 1 - 1 / np.maximum(excess, 1)
        # To first order, x → x − z·C·x / 2 takes the covariance I + z·C to I.
        moves = np.zeros_like(features)
        for contrast, gap in zip(self._contrasts.imputed.T, gaps, strict=True):
            moves += contrast[:, None] * (features @ gap)
        moves *= scales * (STEP / 2)

        pulls = moves[:, 1:] @ self._precision / np.sqrt(lengths)[:, None]
        shifts = at_cells(self._ratings, pulls, self._factors)
        average = user_sums(self._ratings, shifts * kept) / lengths
        return shifts + per_rating(self._ratings, moves[:, 0] - average)

    def _features(self, kept: Mask) -> tuple[Floats, Floats, Floats]:
        """Each user's log length and factors, standardised within groups; their scales; lengths."""
        entries, known = kept.astype(np.float32), self._contrasts.known
        lengths = np.maximum(user_sums(self._ratings, entries), 1)
        factors = self._ratings.matrix(entries) @ self._factors / np.sqrt(lengths)[:, None]
        features = np.column_stack([np.log(lengths), factors])
        features -= features.mean(axis=0, dtype=np.float64)
        features -= known @ (known.T @ features / len(features))
        scales = features.std(axis=0) + np.float32(1e-4)
        return features / scales, scales, lengths

    def _gaps(self, features: Floats) -> tuple[Floats, Floats]:
        """Per contrast, the groups' difference in covariance, and that figure's variance."""
        count, squares, contrasts = len(features), features**2, self._contrasts.known.T
        gaps = [(features.T * contrast) @ features / count for contrast in contrasts]
        variances = [(squares.T * contrast**2) @ squares / count**2 for contrast in contrasts]
        return np.array(gaps), np.array(variances)
