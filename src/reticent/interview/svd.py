"""The leading right singular vectors of a matrix whose rows lie in shards."""

import numpy as np

from reticent.arrays import Floats, Sparse
from reticent.data.shards import Shards

# Extra directions, which speed up convergence.
OVERSAMPLING = 12


def truncated_svd(rows: Shards[Sparse], shape: tuple[int, int], passes: int, seed: int) -> Floats:
    """Subspace iteration, for columns × directions. A narrow matrix gives fewer directions."""
    columns, count = shape
    basis = np.random.default_rng(seed).normal(size=(columns, count + OVERSAMPLING))
    product = np.asarray(basis, np.float32)
    for _ in range(passes):
        product = rows.sum(_gram_times, np.linalg.qr(product)[0])
    return np.asarray(np.linalg.svd(product, full_matrices=False)[0][:, :count])


def _gram_times(matrix: Sparse, basis: Floats) -> Floats:
    return np.asarray(matrix.T @ (matrix @ basis))
