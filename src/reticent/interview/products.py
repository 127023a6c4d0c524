"""The matrix products of the mixture.

A step is bound by memory, so tables are float32 and only the sums are float64. BLAS can't mix the
two, and on a busy server it takes far longer to wake its threads than to multiply.
"""

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.compiled import kernel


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


def cross_product(left: Sparse, right: Sparse) -> Floats:
    """`left.T @ right` as a dense table. SciPy takes several times as long to keep it sparse."""
    table, by_column = np.zeros((left.shape[1], right.shape[1]), np.float32), left.tocsc()
    _add_cross_product(table, _parts(by_column), _parts(right))
    return table


@kernel
def largest(table: Floats, count: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's largest positive entries, in order, and then zeros."""
    columns, values = np.zeros((len(table), count), np.int64), np.zeros((len(table), count))
    for row in range(len(table) if count else 0):
        for column, value in enumerate(table[row]):
            if value > values[row, count - 1]:
                at = count - 1
                while at > 0 and value > values[row, at - 1]:
                    columns[row, at], values[row, at] = columns[row, at - 1], values[row, at - 1]
                    at -= 1
                columns[row, at], values[row, at] = column, value
    return columns, values


def _parts(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    # Unsigned indices spare the kernel a check for negative ones.
    pointers, indices = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
    return pointers, indices, matrix.data.astype(np.float32, copy=False)


@kernel
def _add_cross_product(
    table: Floats, columns: tuple[Ints, Ints, Floats], rows: tuple[Ints, Ints, Floats]
) -> None:
    (column_starts, users, factors), (row_starts, items, values) = columns, rows
    for column in range(len(table)):
        sums = table[column]
        for at in range(column_starts[column], column_starts[column + 1]):
            user, factor = users[at], factors[at]
            for entry in range(row_starts[user], row_starts[user + 1]):
                sums[items[entry]] += factor * values[entry]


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
