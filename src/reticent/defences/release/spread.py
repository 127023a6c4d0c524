"""Groups that agree on every item's average can still differ in how their tastes go together.

Trees and other non-linear attackers find that. This moves each user a little in the main
directions of taste, and in the length of their history, until the groups' covariances agree too.
"""

import numpy as np
from scipy.ndimage import uniform_filter

from reticent.arrays import Floats, Mask
from reticent.data.ratings import Ratings
from reticent.defences.release.groups import Groups
from reticent.defences.release.histories import at_cells, kept_lengths, spread_over, summed_per_user

STEP = 0.9
BAND = 9


class Spread:
    def __init__(self, ratings: Ratings, groups: Groups, directions: Floats) -> None:
        self._ratings, self._groups = ratings, groups
        self._directions = directions
        popularity = (ratings.per_item() / len(ratings)).astype(np.float32)
        variety = (self._directions.T * popularity) @ self._directions
        self._pull_per_move = np.linalg.pinv(variety, hermitian=True)
        self._original = self._gaps(self._places(np.ones(len(ratings), bool))[0])[0]

    def tilts(self, kept: Mask, strength: float) -> Floats:
        """Per rating, the change in its chance of removal that brings the covariances closer."""
        places, scales, lengths = self._places(kept)
        gaps, noise = self._gaps(places)
        gaps -= max(1 - strength, 0) * self._original
        # Gaps that chance would leave are let be. One gap is too noisy to tell, so its neighbours
        # in the matrix are heard too.
        excess = uniform_filter(gaps**2 / (noise + 1e-30), (1, BAND, BAND))
        gaps *= 1 - 1 / np.maximum(excess, 1)
        # To first order, x → x − z·C·x / 2 takes the covariance I + z·C to I.
        moves = np.zeros_like(places)
        for contrast, gap in zip(self._groups.assumed.T, gaps, strict=True):
            moves += contrast[:, None] * (places @ gap)
        moves *= scales * (STEP / 2)

        pulls = moves[:, 1:] @ self._pull_per_move / np.sqrt(lengths)[:, None]
        tilts = at_cells(self._ratings, pulls, self._directions)
        average = summed_per_user(self._ratings, tilts * kept) / lengths
        return tilts + spread_over(self._ratings, moves[:, 0] - average)

    def _places(self, kept: Mask) -> tuple[Floats, Floats, Floats]:
        """Each user's log length and tastes, standardised within groups; their scales; lengths."""
        entries, lengths = kept.astype(np.float32), kept_lengths(self._ratings, kept)
        tastes = self._ratings.matrix(entries) @ self._directions / np.sqrt(lengths)[:, None]
        places = np.column_stack([np.log(lengths), tastes])
        known = self._groups.known
        places -= places.mean(axis=0, dtype=np.float64)
        places -= known @ (known.T @ places / len(places))
        scales = places.std(axis=0) + np.float32(1e-4)
        return places / scales, scales, lengths

    def _gaps(self, places: Floats) -> tuple[Floats, Floats]:
        """Per contrast, the groups' difference in covariance, and that figure's variance."""
        count, squares, contrasts = len(places), places**2, self._groups.known.T
        gaps = [(places.T * contrast) @ places / count for contrast in contrasts]
        noise = [(squares.T * contrast**2) @ squares / count**2 for contrast in contrasts]
        return np.array(gaps), np.array(noise)
