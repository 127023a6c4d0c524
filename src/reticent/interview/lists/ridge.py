"""Ridge regression from sums over users, with its penalty chosen on held-out ones."""

from operator import sub
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Sparse
from reticent.interview.item_means import TINY


class NormalEquations(NamedTuple):
    """Weighted sums over users, of features x and targets y."""

    users: int
    weight: float
    features: Floats
    targets: Floats
    squares: Floats
    """Σxxᵀ."""
    products: Floats
    """Σxyᵀ."""

    @classmethod
    def of(
        cls, features: Sparse, weights: Floats, weighted_targets: Floats | Sparse
    ) -> "NormalEquations":
        weighted = sp.diags_array(weights) @ features
        products = features.T @ weighted_targets
        return cls(
            int(np.count_nonzero(weights)),
            float(weights.sum()),
            weighted.sum(axis=0),
            weighted_targets.sum(axis=0),
            (features.T @ weighted).toarray(),
            products.toarray() if sp.issparse(products) else products,
        )

    @property
    def mean(self) -> Floats:
        return self.targets / max(self.weight, TINY)

    def centred(self, centre: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """Σxxᵀ and Σxyᵀ of x - centre and y - mean."""
        left = self.features - self.weight * centre
        squares = self.squares - np.outer(self.features, centre) - np.outer(centre, left)
        return squares, self.products - np.outer(centre, self.targets) - np.outer(left, mean)

    def solve(self, centre: Floats, penalty: float) -> Floats:
        squares, products = self.centred(centre, self.mean)
        ridge = penalty * max(self.weight / max(self.users, 1), TINY) * np.eye(len(centre))
        return np.asarray(np.linalg.solve(squares + ridge, products))


def tuned_ridge(
    everyone: NormalEquations,
    held_out: NormalEquations,
    centre: Floats,
    penalties: tuple[float, ...],
) -> Floats:
    """Weights, features × targets, that predict y - mean from x - centre."""
    fitted = NormalEquations._make(map(sub, everyone, held_out))
    squares, products = held_out.centred(centre, everyone.mean)

    def error(penalty: float) -> float:
        weights = fitted.solve(centre, penalty)
        return float((weights * (squares @ weights - 2 * products)).sum())

    return everyone.solve(centre, min(penalties, key=error))
