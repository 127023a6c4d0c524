"""The leading right singular vectors of a matrix whose rows lie in shards."""

from collections.abc import Callable

import numpy as np

from reticent.arrays import Floats, Sparse
from reticent.execution.shards import Shards
from reticent.interview.mixture.histories import Histories

SPARE_DIRECTIONS = 12


def leading_directions(
    histories: Shards[Histories],
    rows: Callable[[Histories], Sparse],
    shape: tuple[int, int],
    passes: int,
    seed: int,
) -> Floats:
    """Subspace iteration, for columns × directions. A narrow matrix gives fewer directions."""
    columns, count = shape
    basis = np.random.default_rng(seed).normal(size=(columns, count + SPARE_DIRECTIONS))
    product = np.asarray(basis, np.float32)
    for _ in range(passes):
        basis = np.linalg.qr(product)[0]
        product = histories.sum(_gram_times, rows, basis)
    return np.asarray(np.linalg.svd(product, full_matrices=False)[0][:, :count])


def _gram_times(histories: Histories, rows: Callable[[Histories], Sparse], basis: Floats) -> Floats:
    matrix = rows(histories)
    return np.asarray(matrix.T @ (histories.weights[:, None] * (matrix @ basis)))
