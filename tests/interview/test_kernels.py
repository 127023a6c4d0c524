"""The kernels of a step equal their plain twins."""

import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reticent.data import linalg
from reticent.interview.mixture import scoring
from reticent.interview.mixture.kernels import answers, gains, screens, updates
from reticent.metrics import top_k as ranking

generators = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.integers(1, 11)


def assert_twins(fast, plain, *arguments):
    for got, expected in zip(fast(*arguments), plain(*arguments), strict=True):
        assert_allclose(got, expected, rtol=1e-7, atol=1e-9)


def moments_plainly(weights, axes, table):
    shares = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    deviations = axes - (shares * axes).sum(axis=2, keepdims=True)
    return np.asarray(np.concatenate([shares, shares * deviations], axis=1) @ table)


@given(generators, sizes, sizes)
def test_products(rng, height, width):
    table = rng.normal(size=(height, width)).astype(np.float32)
    stack = rng.normal(size=(3, 2, height + 1))
    assert_allclose(linalg.times(stack, table), stack[..., :height] @ table, atol=1e-12)
    weights = rng.random((3, height)) * (rng.random((3, height)) < 0.7)
    weights[:, -1] = 0.3
    axes = rng.normal(size=(4, height))
    assert_twins(linalg.moments, moments_plainly, weights, axes, table)


def answer_effects_plainly(seen, rated, seen_within, rated_within, variances):
    chance, with_seen = seen[:, :1], seen[:, 1:]
    variance = chance * (1 - chance)
    by_seeing = (with_seen + seen_within * variance / variances[0]) / np.sqrt(variance)
    with_rating = rated[:, 1:] - with_seen * rated[:, :1] / chance + rated_within * chance
    return by_seeing, (with_rating**2 / (chance * variances[1])).sum(axis=1)


@given(generators, sizes, sizes)
def test_answer_effects(rng, axes, candidates):
    between = rng.uniform(0.05, 0.95, (2, 3, 1 + axes, candidates))
    within, variances = rng.normal(size=(2, 3, axes, candidates)), rng.random((2, candidates)) + 1
    assert_twins(gains.answer_effects, answer_effects_plainly, *between, *within, variances)


def kalman_update_plainly(means, covariance, rows, precisions, errors):
    information = np.einsum("uap,uapi,uapj->uij", precisions, rows, rows)
    covariances = np.linalg.inv(np.linalg.inv(covariance) + information)
    errors = errors - (rows * means[:, None, None]).sum(axis=3)
    return means + np.einsum(
        "uij,uap,uapj->ui", covariances, precisions * errors, rows
    ), covariances


@given(generators, st.integers(0, 30), sizes, st.sampled_from([1, 3]))
def test_kalman_update(rng, count, size, priors):
    root, rows = rng.normal(size=(priors, size, size)), rng.normal(size=(3, count, 2, size))
    precisions, errors = rng.normal(size=(2, 3, count, 2))
    arguments = (
        rng.normal(size=(priors, size)),
        root @ root.mT + np.eye(size),
        rows,
        precisions.clip(0),
        errors,
    )
    assert_twins(updates.kalman_update, kalman_update_plainly, *arguments)


def chances_plainly(model, how):
    """Items × kinds × prototypes."""
    rates = model.rates[..., None]
    seen, liked = (rates * (1 + model.loadings @ model.centres)).swapaxes(0, 1)
    floors = how.min_rate_share * np.array([abs(rates[:, 0] - rates[:, 1]), rates[:, 1]])
    opinions = how.recall * np.array([seen - liked, liked]).clip(floors, 1) + how.min_chance
    unknown = np.maximum(1 - opinions.sum(axis=0), how.min_unknown)
    unknown = (unknown / (unknown + opinions.sum(axis=0))) ** how.seen_exponent
    opinions[1] *= how.like_odds
    chances = np.stack([unknown, *((1 - unknown) * opinions / opinions.sum(axis=0))], axis=1)
    own = model.candidate_of >= 0
    chances[own] = model.chances[model.candidate_of[own]]
    return chances


def reweigh_plainly(log_prior, items, kinds, model, how):
    chances = chances_plainly(model, how)
    logs = log_prior + np.log(chances[items, kinds]).sum(axis=1)
    weights = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
    return weights, weights @ model.centres.T, np.einsum("uak,uk->ua", chances[items, 0], weights)


def measurements_plainly(given, unknown, centres, item_rows, tables, spread):
    (items, kinds, ratings), rows = given, item_rows[given[0]]
    precisions, errors = tables[:, 1 * np.isnan(ratings), kinds, items]
    rated = np.nan_to_num(ratings) / spread - np.einsum("uas,us->ua", rows[:, :, 1], centres)
    return rows, precisions, errors + np.stack([unknown, rated], axis=2)


@given(generators, st.sampled_from([0, 1, 9, 900]), sizes, sizes, st.sampled_from([1, 3]))
def test_answers(rng, count, size, prototypes, priors):
    model = answers.AnswerModel(
        rng.integers(-1, 2, 6),
        rng.uniform(0.01, 1, (2, 3, prototypes)),
        rng.random((6, 2)),
        rng.normal(size=(6, 2, size)),
        rng.normal(size=(size, prototypes)),
    )
    how = answers.Reporting(0.8, 1e-5, 0.02, *rng.choice([1, 0.4, 2.5], 2).tolist(), 0.1)
    items, kinds = rng.integers(6, size=(3, count)), rng.integers(3, size=(3, count))
    arguments = 50 * rng.random((priors, prototypes)), items, kinds, model, how
    assert_twins(answers.reweigh, reweigh_plainly, *arguments)
    given = items, kinds, rng.choice([np.nan, 1, 4.5], (3, count))
    shapes = (3, count), (3, size), (6, 2, size), (2, 2, 3, 6, 2)
    arguments = given, *(rng.normal(size=shape) for shape in shapes), 0.9
    assert_twins(answers.measurements, measurements_plainly, *arguments)


@given(generators, st.integers(0, 200), st.integers(0, 45))
def test_top_with_ties_and_unranked_items(rng, length, count):
    values, eligible = rng.choice([-np.inf, 0, 1, 2, 3], length), rng.random(length) < 0.8
    expected = sorted(np.flatnonzero(eligible), key=lambda at: -values[at])[:count]
    assert_array_equal(ranking.top(values, eligible, count), expected)
    assert_array_equal(ranking.top_plainly(values, eligible, count), expected)


def fill_screens_plainly(by_seeing, by_rating, multipliers, terms, count, resolution):
    closed, discounts = multipliers == 0, terms.boosts * multipliers
    users, chosen = np.arange(len(closed)), np.full((len(closed), count), -1)
    for place in range(count):
        gain = np.where(closed, 0, discounts * (np.square(by_seeing).sum(axis=1) + by_rating))
        best_gain = np.maximum(gain.max(axis=1, keepdims=True), 1e-300)
        scores = np.floor(resolution * (gain / best_gain - terms.penalties) + 0.5)
        best = np.where(closed, -np.inf, scores).argmax(axis=1)
        chosen[:, place] = np.where(closed[users, best], -1, best)
        closed[users, best], alike = True, terms.correlations[best]
        by_seeing = by_seeing - by_seeing[users, :, best][..., None] * alike[:, None]
        discounts = discounts * (1 - np.maximum(alike, 0) ** 2) ** 2
    return chosen


@given(generators, sizes, sizes)
def test_screens(rng, candidates, count):
    terms = screens.CandidateTerms(
        *rng.random((2, candidates)), rng.uniform(-1, 1, (candidates,) * 2)
    )
    effects = rng.normal(size=(3, 4, candidates)), rng.random((3, candidates))
    arguments = *effects, rng.choice([0.0, 1, 3], (3, candidates)), terms, count, 1e9
    assert_array_equal(screens.fill_screens(*arguments), fill_screens_plainly(*arguments))


@given(generators, sizes)
def test_own_odds(rng, items):
    lifts = 2 * rng.normal(size=items + items // 2)
    like_rates, seen_rates = rng.random((2, items))
    rows = rng.permutation(15)[:items]
    scoring.fill_odds(odds := np.zeros(15), rows, lifts, (like_rates, seen_rates), 0.8, 0.9)
    liked, seen = np.split(1 + lifts, [items])
    seen = np.pad(seen, (0, items - len(seen))) * seen_rates
    assert_allclose(odds[rows], liked.clip(0) * like_rates / (1 - 0.8 * seen.clip(0, 0.9)))


@given(generators, sizes, sizes, st.integers(0, 4))
def test_pair_tables(rng, height, width, count):
    left, right = (rng.integers(-2, 3, (7, size)).astype(np.float32) for size in (height, width))
    table = linalg.cross_product(sp.csr_array(left), sp.csr_array(right))
    assert_array_equal(table, left.T @ right)

    padded = np.pad(table.clip(0), [(0, 0), (0, count)])
    expected = np.argsort(-padded, axis=1, kind="stable")[:, :count]
    columns, values = linalg.largest(table.astype(float), count)
    assert_array_equal(values, np.take_along_axis(padded, expected, axis=1))
    assert_array_equal(columns, expected * (values > 0))


@given(generators, st.integers(ranking.MOST_INSERTED, 600))
def test_a_long_top_list(rng, count):
    values, eligible = rng.choice([-np.inf, *range(50)], 600), rng.random(600) < 0.8
    expected = ranking.top_plainly(values, eligible, count)
    assert_array_equal(ranking.top(values, eligible, count), expected)


@given(generators, st.integers(1, 9), st.integers(0, 9))
def test_products_and_overlaps(rng, users, items):
    matrix = rng.integers(4, size=(users, items))
    given = 1 * (matrix > 0)
    expected = np.triu(matrix.T @ matrix) + np.tril(given.T @ given, -1)
    assert_array_equal(linalg.products_and_overlaps(sp.csr_array(matrix)), expected)
