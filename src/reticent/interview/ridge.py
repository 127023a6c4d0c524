"""Many small ridge regressions at once.

A row of `equations` is the lower triangle of a Gram matrix G = Σvvᵀ, row by row, and then the
vector b = Σrv. Rows add, so a group's equations are the sum of its members'.
"""

from functools import cache

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel


def outer_products(vectors: Floats) -> Floats:
    """The lower triangle of vvᵀ for each row v."""
    rows, columns = triangle(vectors.shape[1])
    return vectors.take(rows, axis=1) * vectors.take(columns, axis=1)


@cache
def triangle(size: int) -> tuple[Ints, Ints]:
    rows, columns = np.tril_indices(size)
    return rows, columns


def solve_ridge(equations: Floats, priors: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Minimise uᵀGu - 2bᵀu + penalty·|u - prior|² for each row, given one prior or one each.

    Returns the solutions, and how far each lowers that loss from its value at the prior.
    """
    solutions = np.empty((len(equations), priors.shape[-1]))
    solutions[:] = priors
    gains = np.zeros(len(equations))
    _solve_in_place(np.ascontiguousarray(equations, np.float64), float(penalty), solutions, gains)
    return solutions, gains


@kernel
def _solve_in_place(equations: Floats, penalty: float, solutions: Floats, gains: Floats) -> None:
    size = solutions.shape[1]
    lower = np.empty((size, size))
    step = np.empty(size)
    for row in range(len(equations)):
        equation, solution = equations[row], solutions[row]
        for i in range(size):
            step[i] = equation[len(equation) - size + i]
        # Cholesky, with the diagonal held as its inverse; `step` becomes b - G·prior meanwhile.
        at = 0
        for i in range(size):
            for j in range(i + 1):
                entry = equation[at]
                at += 1
                step[i] -= entry * solution[j]
                if j < i:
                    step[j] -= entry * solution[i]
                for m in range(j):
                    entry -= lower[i, m] * lower[j, m]
                if j < i:
                    lower[i, j] = entry * lower[j, j]
                else:
                    # Sums that came by subtraction can round to just under zero.
                    lower[i, i] = 1 / np.sqrt(max(entry + penalty, penalty))
        for i in range(size):
            for m in range(i):
                step[i] -= lower[i, m] * step[m]
            step[i] *= lower[i, i]
            gains[row] += step[i] * step[i]
        for i in range(size - 1, -1, -1):
            for m in range(i + 1, size):
                step[i] -= lower[m, i] * step[m]
            step[i] *= lower[i, i]
            solution[i] += step[i]
