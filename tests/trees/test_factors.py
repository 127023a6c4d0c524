import numpy as np
import scipy.sparse as sp
from numpy.testing import assert_allclose

from reticent.data.linalg import solve_ridge
from reticent.interview.factors import USER_PENALTY, Residuals


def test_implicit_shortcuts_equal_fitting_every_cell():
    rng = np.random.default_rng(10)
    weights, rates, factors = rng.random(30), rng.random(8), rng.normal(size=(8, 3))
    bought = sp.csr_array(weights[:, None] * (rng.random((30, 8)) < 0.3))
    cells = np.tile(weights[:, None], 8)
    dense = Residuals(sp.csr_array(cells), sp.csr_array(bought - cells * rates), weights, None)
    implicit, equations = Residuals(bought, bought, weights, rates), dense.user_equations(factors)
    profiles = solve_ridge(equations, np.zeros(3), USER_PENALTY)[0]
    assert_allclose(implicit.user_equations(factors), equations, atol=1e-5)
    assert_allclose(implicit.user_profiles(factors), profiles)
    assert_allclose(implicit.item_equations(profiles), dense.item_equations(profiles))
