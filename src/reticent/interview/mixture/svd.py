"""The leading right singular vectors of a matrix whose rows lie in shards."""

from collections.abc import Callable

import numpy as np

from reticent.arrays import Floats, Sparse
from reticent.execution.shards import Shards
from reticent.interview.mixture.matrices import RatingMatrices

# Extra directions, which speed up convergence.
OVERSAMPLING = 12


def truncated_svd(
    matrices: Shards[RatingMatrices],
    rows: Callable[[RatingMatrices], Sparse],
    shape: tuple[int, int],
    passes: int,
    seed: int,
) -> Floats:
    """Subspace iteration, for columns × directions. A narrow matrix gives fewer directions."""
    columns, count = shape
    basis = np.random.default_rng(seed).normal(size=(columns, count + OVERSAMPLING))
    product = np.asarray(basis, np.float32)
    for _ in range(passes):
        basis = np.linalg.qr(product)[0]
        product = matrices.sum(_gram_times, rows, basis)
    return np.asarray(np.linalg.svd(product, full_matrices=False)[0][:, :count])


def _gram_times(
    matrices: RatingMatrices, rows: Callable[[RatingMatrices], Sparse], basis: Floats
) -> Floats:
    matrix = rows(matrices)
    return np.asarray(matrix.T @ (matrices.weights[:, None] * (matrix @ basis)))
