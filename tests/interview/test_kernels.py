"""The kernels of a step equal their plain twins."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reticent.kernels import gains, products, ranking, scores, screens, updates

generators = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.integers(1, 11)


def assert_twins(fast, plain, *arguments):
    for got, expected in zip(fast(*arguments), plain(*arguments), strict=True):
        assert_allclose(got, expected, rtol=1e-7, atol=1e-9)


@given(generators, sizes, sizes)
def test_products(rng, height, width):
    table = rng.normal(size=(height, width)).astype(np.float32)
    stack = rng.normal(size=(3, 2, height + 1))
    assert_allclose(products.times(stack, table), stack[..., :height] @ table, atol=1e-12)
    weights = rng.random((3, height)) * (rng.random((3, height)) < 0.7)
    weights[:, -1] = 0.3
    goals = rng.normal(size=(4, height))
    assert_twins(products.moments, products.moments_plainly, weights, goals, table)


@given(generators, sizes, sizes)
def test_answer_effects(rng, goals, candidates):
    between = rng.uniform(0.05, 0.95, (2, 3, 1 + goals, candidates))
    within, variances = rng.normal(size=(2, 3, goals, candidates)), rng.random((2, candidates)) + 1
    assert_twins(gains.answer_effects, gains.answer_effects_plainly, *between, *within, variances)


@given(generators, st.integers(0, 30), sizes)
def test_updates(rng, answers, size):
    logs, values = 50 * rng.normal(size=(2, 3, answers, size))
    assert_twins(updates.bayes_update, updates.bayes_update_plainly, rng.random(size), logs, values)
    root, rows = rng.normal(size=(size, size)), rng.normal(size=(3, answers, 2, size))
    precisions, errors = rng.normal(size=(2, 3, answers, 2))
    arguments = root @ root.T + np.eye(size), rows, precisions.clip(0), errors
    assert_twins(updates.kalman_update, updates.kalman_update_plainly, *arguments)


@given(generators, st.integers(0, 40), st.integers(0, 45))
def test_top_with_ties_and_unranked_items(rng, length, count):
    scores, eligible = rng.choice([-np.inf, 0, 1, 2, 3], length), rng.random(length) < 0.8
    expected = sorted(np.flatnonzero(eligible), key=lambda at: -scores[at])[:count]
    assert_array_equal(ranking.top(scores, eligible, count), expected)
    assert_array_equal(ranking.top_plainly(scores, eligible, count), expected)


@given(generators, sizes, sizes)
def test_screens(rng, candidates, count):
    terms = screens.CandidateTerms(
        *rng.random((2, candidates)), rng.uniform(-1, 1, (candidates,) * 2)
    )
    effects = rng.normal(size=(3, 4, candidates)), rng.random((3, candidates))
    arguments = *effects, rng.random((3, candidates)) < 0.3, terms, count, 1e9
    assert_array_equal(screens.fill_screens(*arguments), screens.fill_screens_plainly(*arguments))


@given(generators, sizes, st.integers(0, 5))
def test_scores(rng, items, answers):
    arguments = 2 * rng.normal(size=items + items // 2), *rng.random((2, items)), 0.8, 0.9
    odds = scores.odds_if_unseen(*arguments)
    assert_allclose(odds, scores.odds_if_unseen_plainly(*arguments))
    links = rng.integers(items, size=(4, 3)), rng.random((4, 3))
    told = rng.integers(-1, 4, answers), rng.random(answers)
    arguments = odds, *told, links, rng.permutation(15)[:items], 15
    assert_allclose(scores.linked_chances(*arguments), scores.linked_chances_plainly(*arguments))


@given(generators, st.integers(ranking.MOST_INSERTED, 600))
def test_a_long_top_list(rng, count):
    scores, eligible = rng.choice([-np.inf, *range(50)], 600), rng.random(600) < 0.8
    expected = ranking.top_plainly(scores, eligible, count)
    assert_array_equal(ranking.top(scores, eligible, count), expected)
