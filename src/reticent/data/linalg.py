"""Matrix products, ridge regression and a truncated SVD, as the methods need them."""

from functools import cache

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.compiled import kernel
from reticent.data.shards import Shards

# Extra directions, which speed up convergence.
OVERSAMPLING = 12


@kernel
def times(stack: Floats, table: Floats) -> Floats:
    """`stack @ table`, for a stack of matrices. Columns past the table's height are left out."""
    sums = np.zeros((stack.shape[0], stack.shape[1], table.shape[1]))
    for user in range(len(stack)):
        _add_product(sums[user], stack[user], table, np.arange(len(table)))
    return sums


@kernel
def moments(weights: Floats, axes: Floats, table: Floats) -> Floats:
    """Per row of weights: the mean of the table's rows, then their covariance with each axis.

    Weights need not sum to 1, and rows that have none cost nothing.
    """
    sums = np.zeros((len(weights), 1 + len(axes), table.shape[1]))
    weighty = np.empty(len(table), np.int64)
    for user in range(len(weights)):
        count = 0
        total = 0.0
        for row, weight in enumerate(weights[user]):
            weighty[count] = row
            count += weight > 0
            total += weight
        rows = weighty[:count]
        factors = np.empty((1 + len(axes), count))
        for at in range(len(rows)):
            factors[0, at] = weights[user, rows[at]] / total
        for axis in range(len(axes)):
            mean = 0.0
            for at in range(len(rows)):
                mean += factors[0, at] * axes[axis, rows[at]]
            for at in range(len(rows)):
                factors[1 + axis, at] = factors[0, at] * (axes[axis, rows[at]] - mean)
        _add_product(sums[user], factors, table, rows)
    return sums


def cross_product(left: Sparse, right: Sparse) -> Floats:
    """`left.T @ right` as a dense table. SciPy takes several times as long to keep it sparse."""
    table = np.zeros((left.shape[1], right.shape[1]), np.float32)
    by_column = left.tocsc()
    _add_cross_product(table, _parts(by_column), _parts(right))
    return table


def products_and_overlaps(matrix: Sparse) -> Floats:
    """Two symmetric tables in one, for half the time and memory.

    From the diagonal up it is `matrix.T @ matrix`. Below, it counts the rows that have an entry in
    both columns.
    """
    table = np.zeros((matrix.shape[1], matrix.shape[1]), np.float32)
    by_column = matrix.tocsc()
    _add_products_and_overlaps(table, _parts(by_column), _parts(by_column.tocsr()))
    return table


@kernel
def largest(table: Floats, count: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's largest positive entries, in order, and then zeros."""
    columns = np.zeros((len(table), count), np.int64)
    values = np.zeros((len(table), count))
    for row in range(len(table) if count else 0):
        for column, value in enumerate(table[row]):
            if value > values[row, count - 1]:
                at = count - 1
                while at > 0 and value > values[row, at - 1]:
                    columns[row, at] = columns[row, at - 1]
                    values[row, at] = values[row, at - 1]
                    at -= 1
                columns[row, at] = column
                values[row, at] = value
    return columns, values


def principal_components(vectors: Floats | None, n_rows: int, count: int) -> Floats:
    """Rows × up to `count`. A row of NaN becomes zeros, and without vectors there is no column."""
    if vectors is None:
        return np.zeros((n_rows, 0))
    given = ~np.isnan(vectors).any(axis=1)
    centred = vectors[given].astype(np.float64)
    centred -= centred.sum(axis=0) / max(len(centred), 1)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -count:]
    components = np.zeros((n_rows, axes.shape[1]))
    components[given] = centred @ axes
    return components


def rounded(table: Floats) -> Floats:
    """To within 1%, which is still finer than the data, and gzips well."""
    mantissas, exponents = np.frexp(table)
    return np.asarray(np.ldexp(np.round(mantissas * 128) / 128, exponents))


def _parts(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    # Unsigned indices spare the kernel a check for negative ones.
    pointers = matrix.indptr.astype(np.uint64)
    indices = matrix.indices.astype(np.uint32)
    return pointers, indices, matrix.data.astype(np.float32, copy=False)


@kernel
def _add_cross_product(
    table: Floats, columns: tuple[Ints, Ints, Floats], rows: tuple[Ints, Ints, Floats]
) -> None:
    (column_starts, users, factors) = columns
    (row_starts, items, values) = rows
    for column in range(len(table)):
        sums = table[column]
        for at in range(column_starts[column], column_starts[column + 1]):
            user = users[at]
            factor = factors[at]
            for entry in range(row_starts[user], row_starts[user + 1]):
                sums[items[entry]] += factor * values[entry]


@kernel
def _add_products_and_overlaps(
    table: Floats, columns: tuple[Ints, Ints, Floats], rows: tuple[Ints, Ints, Floats]
) -> None:
    """Each row's columns must be in order."""
    (column_starts, users, factors) = columns
    (row_starts, items, values) = rows
    diagonals = row_starts.copy()
    for column in range(len(table)):
        sums = table[column]
        for at in range(column_starts[column], column_starts[column + 1]):
            user = users[at]
            factor = factors[at]
            for entry in range(row_starts[user], diagonals[user]):
                sums[items[entry]] += np.float32(1)
            for entry in range(diagonals[user], row_starts[user + 1]):
                sums[items[entry]] += factor * values[entry]
            diagonals[user] += np.uint64(1)


@kernel
def _add_product(sums: Floats, factors: Floats, table: Floats, rows: Ints) -> None:
    """sums += factors @ table[rows], four rows at a time so that sums are stored less often."""
    whole = len(rows) - len(rows) % 4
    for at in range(0, whole, 4):
        w = table[rows[at]]
        x = table[rows[at + 1]]
        y = table[rows[at + 2]]
        z = table[rows[at + 3]]
        for i in range(len(sums)):
            a = factors[i, at]
            b = factors[i, at + 1]
            c = factors[i, at + 2]
            d = factors[i, at + 3]
            for j in range(len(w)):
                sums[i, j] += a * w[j] + b * x[j] + c * y[j] + d * z[j]
    for at in range(whole, len(rows)):
        w = table[rows[at]]
        for i in range(len(sums)):
            a = factors[i, at]
            for j in range(len(w)):
                sums[i, j] += a * w[j]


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
        equation = equations[row]
        solution = solutions[row]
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
