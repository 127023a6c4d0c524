"""The ranker's kernels equal their plain twins."""

from types import SimpleNamespace

import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from reticent.ranking import reasons, signals, weights
from reticent.ranking.private_weights import TALLY_SCALE, UserExamples
from reticent.ranking.ranker import Ranking
from reticent.ranking.signals import Items, Query, Signals
from reticent.ranking.tables import Tables
from reticent.ranking.text import tf_idf

ITEMS = 12
generators = st.integers(0, 2**32).map(np.random.default_rng)


def halves(rng, *shape):
    """Numbers that float32 holds exactly."""
    return rng.normal(size=shape).astype(np.float16).astype(float)


def random_parts(rng):
    paired = rng.integers(1, ITEMS)
    tastes = rng.integers(4)
    tables = Tables(
        rng.random(ITEMS),
        rng.permutation(ITEMS)[:paired],
        rng.random(paired) + 0.1,
        halves(rng, paired, tastes),
        5 * rng.random(tastes) + 0.1,
        rng.integers(paired, size=(paired, 3)),
        rng.random((paired, 3)),
    )
    text = tf_idf([rng.permutation(9)[: rng.integers(5)].tolist() for _ in range(ITEMS)])
    categories = sp.csr_array(1.0 * (rng.random((ITEMS, 3)) < 0.4))
    return tables, text, halves(rng, ITEMS, rng.integers(3)), categories, rng.random(ITEMS)


def pair_tables(tables, text, vectors):
    """Items × items: broad and fine tastes, links, two terms of closeness, text and vectors."""
    place = np.eye(ITEMS)[:, tables.items]
    broad, fine = (
        tables.tastes * tables.eigenvalues / (1 + tables.eigenvalues / c) @ tables.tastes.T
        for c in (signals.BROAD, signals.FINE)
    )
    lengths = np.maximum(np.sqrt(broad.diagonal()), 1e-6)
    ratios = tables.scales[:, None] / tables.scales
    links = np.zeros_like(fine)
    np.add.at(links, (np.arange(len(links))[:, None], tables.link_positions), tables.link_strengths)
    by_taste = broad / np.outer(lengths, lengths) + signals.CORRELATION_WEIGHT * broad
    by_links = signals.CORRELATION_WEIGHT * links / ratios
    paired = broad * ratios, fine * ratios, links, by_taste, by_links
    placed = (place @ table @ place.T for table in paired)
    return *placed, (text @ text.T).toarray(), vectors @ vectors.T


@given(generators, st.integers(0, 5))
def test_signals(rng, count):
    tables, text, vectors, categories, newness = parts = random_parts(rng)
    fast = Signals(*parts)
    likes = Items(np.sort(rng.permutation(ITEMS)[:count]), rng.random(count))
    dislikes = Items(np.sort(rng.permutation(ITEMS)[:3]), rng.random(3))
    scores = rng.normal(size=ITEMS)
    prior = rng.random(ITEMS)
    factors = rng.random(signals.N_SIGNALS)
    broad, fine, links, by_taste, by_links, words, close = pair_tables(tables, text, vectors)
    rates = tables.like_rates
    roots = np.sqrt(rates * rates.max())
    rarities = 1 / (1 + rates / rates.max() / signals.RARE_RATE)
    of_rare = words * rarities[:, None]
    known = rates.max() * (1 - rarities) ** signals.RARE_LIKE_POWER
    by_text = words * roots, of_rare * known, (words - of_rare) * rarities * rates.max()
    by_pair = np.array([broad, fine, links, *by_text, close * (roots + rarities * rates.max())])
    shares = likes.strengths / max(likes.strengths.sum(), 1)
    by_like = by_pair[:, likes.rows] * shares[:, None]
    picked = rates * categories[:, [0, 2]].mean(axis=1)
    as_new = signals.NEW_ITEM_POPULARITY * rates.max() * newness * words[likes.rows]
    as_new *= shares[:, None]
    plain = np.vstack(
        [rates + as_new.sum(axis=0), scores.clip(0) - prior, picked, by_like.sum(axis=1)]
    )

    def closeness(given):
        tables = by_taste, by_links, words, close
        return sum((given.strengths @ table[given.rows]).clip(0) for table in tables)

    query = Query(likes, np.array([0, 2]), scores, prior)
    everything = np.arange(ITEMS)
    assert_allclose(fast.at(query, everything), plain, atol=1e-9)
    assert_allclose(fast.sums(query, factors), factors @ plain, atol=1e-9)
    contributions = np.tensordot(factors[3:], by_like, 1) + factors[0] * as_new
    assert_allclose(fast.by_like(likes, everything, factors), contributions, atol=1e-9)
    ratios = closeness(dislikes) / (signals.LIKE_SUPPORT + closeness(likes))
    assert_allclose(fast.aversion(likes, dislikes), ratios**3, atol=1e-9)


@given(generators, st.integers(0, 6), st.integers(0, 3))
def test_causes(rng, count, n_categories):
    tables, _, _, categories, _ = parts = random_parts(rng)
    fast = Signals(*parts)
    likes = Items(np.sort(rng.permutation(ITEMS)[:count]), rng.choice([0.5, 1.0], count))
    factors = rng.random(signals.N_SIGNALS)
    sums = rng.normal(size=ITEMS)
    picks = np.arange(ITEMS)

    def kept(part):
        return weights.rectified(sums - part, 1.0) / weights.rectified(sums, 1.0)

    least = reasons.MIN_EFFECT * min(reasons.MAX_REASONS / max(count, 1), 1)
    plain = np.zeros((count + n_categories + reasons.MAX_REASONS, ITEMS))
    for at, part in enumerate(fast.by_like(likes, picks, factors)):
        plain[at] = (1 - kept(part)) * (1 - kept(part) >= least) * (likes.strengths[at] == 1)
    for at in range(n_categories):
        part = factors[signals.Signal.CATEGORIES] * tables.like_rates / n_categories
        plain[count + at] = (1 - kept(part) / 1.5) * categories.toarray()[:, at]

    ranking = Ranking(None, sums, factors, likes, tuple(range(n_categories)))
    found = reasons.causes(SimpleNamespace(signals=fast, tables=tables), ranking, picks, 1.5)
    assert_allclose(found.effects, -np.sort(-plain.T)[:, : reasons.MAX_REASONS], atol=1e-9)
    named = np.take_along_axis(plain.T, found.positions, axis=1) * (found.effects > 0)
    assert_allclose(named, found.effects, atol=1e-9)


@given(generators)
def test_the_loss_and_its_gradient(rng):
    values = rng.normal(size=(4, 15))
    gains = rng.random(15) * (rng.random(15) < 0.4)
    starts = np.array([0, 4, 15])

    def plain(factors):
        total = 0
        for own, span in zip(factors, (slice(4), slice(4, 15)), strict=True):
            sums = own @ values[:, span]
            odds = (sums + np.sqrt(sums**2 + 1)) ** 2
            total -= gains[span] @ np.log(odds / odds.sum())
        return total

    factors, direction = rng.normal(size=(2, 2, 4))
    loss, gradient = weights.cross_entropy(factors, values, gains, starts)
    slope = (plain(factors + 1e-6 * direction) - plain(factors - 1e-6 * direction)) / 2e-6
    assert_allclose([loss, np.vdot(gradient, direction)], [plain(factors), slope], atol=1e-5)


@given(generators)
def test_each_users_improvement_is_the_fall_in_their_loss(rng):
    factors = rng.random((weights.N_POINTS, weights.DISLIKES + 1)) + 0.1

    def example():
        position = weights.grid_position(50 * rng.random(), rng.random())
        values = rng.normal(size=(signals.N_SIGNALS, 6))
        return weights.Example(position, values, rng.random(6) < 0.4, 6)

    by_user = [[example(), example()], [], [example()]]
    improvements = UserExamples.of(by_user).improvements(factors) / TALLY_SCALE
    for own, (gain, likes) in zip(by_user, improvements, strict=True):
        alone = UserExamples.of([own])
        plain, fitted = (
            weights.cross_entropy(
                alone.positions @ each[:, : weights.LEVEL], alone.signals, alone.gains, alone.starts
            )[0]
            for each in (weights.popularity_alone(factors), factors)
        )
        assert_allclose([gain, likes], [plain - fitted, alone.gains.sum()], atol=1e-9)
