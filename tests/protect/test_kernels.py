import numpy as np
from scipy.special import softmax

from reticent.data.generated import demo_data
from reticent.metrics.thinning import cell_products, importance, weighted_sums

RATINGS = demo_data(users=30).ratings


def test_cell_products_are_the_rated_cells_of_the_full_product():
    rng = np.random.default_rng(0)
    left, right = (rng.standard_normal((size, 5), np.float32) for size in RATINGS.shape)
    expected = (left @ right.T)[RATINGS.users(), RATINGS.items]
    found = cell_products(RATINGS.indptr, RATINGS.items, left, right)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def plain_importance(columns, kept, weights, shortlist, targets, inverse_temperature):
    rows = weights[columns][:, shortlist] * (columns >= 0)[:, None]
    scores = rows[kept].sum(axis=0)
    shares = softmax(
        np.where(targets > 0, inverse_temperature * scores / max(scores.max(), 1e-3), -np.inf)
    )
    slopes = rows @ (targets - shares)
    return slopes / np.sqrt(np.mean(slopes[columns >= 0] ** 2))


def test_importance_equals_its_plain_twin():
    rng = np.random.default_rng(1)
    columns = np.where(RATINGS.items % 7 == 0, -1, RATINGS.items).astype(np.int16)
    kept = rng.random(len(RATINGS)) < 0.8
    weights = rng.random((RATINGS.n_items, RATINGS.n_items), np.float32)
    shortlists = rng.integers(RATINGS.n_items, size=(30, 6)).astype(np.int16)
    targets = np.c_[rng.dirichlet(np.ones(5), 30), np.zeros(30)].astype(np.float32)

    found = importance(RATINGS.indptr, columns, kept, weights, shortlists, targets, 9.0)
    for user in range(30):
        span = RATINGS.span(user)
        expected = plain_importance(
            columns[span], kept[span], weights, shortlists[user], targets[user], 9
        )
        np.testing.assert_allclose(found[span], expected, atol=1e-3)


def test_weighted_sums_are_a_sparse_product_per_signal():
    rng, users = np.random.default_rng(2), np.array([7, 0, 29])
    signals = rng.standard_normal((len(RATINGS), 3), np.float32)
    weights = rng.standard_normal((RATINGS.n_items, 4), np.float32)
    expected = np.stack([RATINGS.matrix(signal)[users] @ weights for signal in signals.T], axis=2)
    found = weighted_sums(RATINGS.indptr, RATINGS.items, signals, weights, users)
    np.testing.assert_allclose(found, expected, atol=1e-4)
