import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from reticent.data.linalg import outer_products, solve_ridge, triangle
from reticent.interview.trees.partition import add_by_answer

seeds = st.integers(0, 1000)


def solve_ridge_plainly(equations, priors, penalty):
    size = priors.shape[-1]
    rows, columns = triangle(size)
    grams = np.empty((len(equations), size, size))
    grams[:, rows, columns] = grams[:, columns, rows] = equations[:, :-size]
    slopes = equations[:, -size:] - (grams @ priors[..., None])[..., 0]
    steps = np.linalg.solve(grams + penalty * np.eye(size), slopes[..., None])[..., 0]
    return priors + steps, (slopes * steps).sum(axis=1)


def add_by_answer_plainly(indptr, items, votes, groups, cells, rows, sums):
    users = np.repeat(np.arange(len(groups)), np.diff(indptr))
    cell = cells[groups[users], items]
    kept = (groups[users] >= 0) & (cell >= 0)
    np.add.at(sums, (cell[kept], (votes[kept] > 0).astype(int)), rows[users[kept]])


@given(seeds, st.integers(0, 30), st.integers(1, 9))
def test_sums_by_answer_equal_their_twin(seed, users, width):
    rng = np.random.default_rng(seed)
    indptr = np.r_[0, np.cumsum(rng.integers(6, size=users))]
    arguments = (
        indptr,
        rng.integers(7, size=indptr[-1], dtype=np.int32),
        rng.choice(np.int8([-1, 1]), indptr[-1]),
        rng.integers(-1, 3, size=users),
        rng.integers(-1, 5, size=(3, 7)),
        rng.normal(size=(users, width)).astype(np.float32),
    )
    fast, plain = np.zeros((2, 5, 2, width))
    add_by_answer(*arguments, fast)
    add_by_answer_plainly(*arguments, plain)
    assert_allclose(fast, plain)


@given(seeds, st.integers(0, 20), st.integers(1, 12), st.booleans())
def test_ridge_equals_its_twin(seed, ratings, size, one_prior):
    rng = np.random.default_rng(seed)
    grams = [outer_products(rng.normal(size=(ratings, size))).sum(axis=0) for _ in range(4)]
    equations = np.hstack([grams, rng.normal(size=(4, size))])
    priors = rng.normal(size=size if one_prior else (4, size))
    fast, plain = (solve(equations, priors, 0.5) for solve in (solve_ridge, solve_ridge_plainly))
    assert_allclose(np.column_stack(fast), np.column_stack(plain), atol=1e-9)


def test_the_gain_of_a_ridge_is_the_drop_in_its_loss():
    rng = np.random.default_rng(0)
    vectors, ratings, prior = rng.normal(size=(30, 4)), rng.normal(size=30), rng.normal(size=4)
    equations = np.r_[outer_products(vectors).sum(axis=0), ratings @ vectors]
    (solution,), (gain,) = solve_ridge(equations[None], prior, 3.0)

    def loss(u):
        return ((vectors @ u - ratings) ** 2).sum() + 3 * ((u - prior) ** 2).sum()

    assert_allclose(gain, loss(prior) - loss(solution))
