"""The matrix products of one step of an interview.

A step is bound by memory, so tables are float32 and only the sums are float64. BLAS can't mix the
two, and on a busy server it takes far longer to wake its threads than to multiply.
"""

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.kernels.compiled import kernel


@kernel
def times(stack: Floats, table: Floats) -> Floats:
    """`stack @ table`, for a stack of matrices. Columns past the table's height are left out."""
    sums = np.zeros((stack.shape[0], stack.shape[1], table.shape[1]))
    for user in range(len(stack)):
        _add_product(sums[user], stack[user], table, np.arange(len(table)))
    return sums


@kernel
def moments(weights: Floats, goals: Floats, table: Floats) -> Floats:
    """Per row of weights: the mean of the table's rows, then their covariance with each goal.

    Weights need not sum to 1, and rows that have none cost nothing.
    """
    sums = np.zeros((len(weights), 1 + len(goals), table.shape[1]))
    weighty = np.empty(len(table), np.int64)
    for user in range(len(weights)):
        count, total = 0, 0.0
        for row, weight in enumerate(weights[user]):
            weighty[count] = row
            count += weight > 0
            total += weight
        rows, factors = weighty[:count], np.empty((1 + len(goals), count))
        for at in range(len(rows)):
            factors[0, at] = weights[user, rows[at]] / total
        for goal in range(len(goals)):
            mean = 0.0
            for at in range(len(rows)):
                mean += factors[0, at] * goals[goal, rows[at]]
            for at in range(len(rows)):
                factors[1 + goal, at] = factors[0, at] * (goals[goal, rows[at]] - mean)
        _add_product(sums[user], factors, table, rows)
    return sums


@kernel
def _add_product(sums: Floats, factors: Floats, table: Floats, rows: Ints) -> None:
    """sums += factors @ table[rows], four rows at a time so that sums are stored less often."""
    whole = len(rows) - len(rows) % 4
    for at in range(0, whole, 4):
        w, x, y, z = table[rows[at]], table[rows[at + 1]], table[rows[at + 2]], table[rows[at + 3]]
        for i in range(len(sums)):
            a, b, c, d = factors[i, at], factors[i, at + 1], factors[i, at + 2], factors[i, at + 3]
            for j in range(len(w)):
                sums[i, j] += a * w[j] + b * x[j] + c * y[j] + d * z[j]
    for at in range(whole, len(rows)):
        w = table[rows[at]]
        for i in range(len(sums)):
            a = factors[i, at]
            for j in range(len(w)):
                sums[i, j] += a * w[j]
