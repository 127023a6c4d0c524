"""The ranker's kernels equal their plain twins."""

import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from reticent.ranking import signals, weights
from reticent.ranking.signals import Items, Signals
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
    return tables, text, halves(rng, ITEMS, rng.integers(3)), categories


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
    tables, text, vectors, categories = parts = random_parts(rng)
    fast = Signals(*parts)
    likes = Items(np.sort(rng.permutation(ITEMS)[:count]), rng.random(count))
    changes = rng.normal(size=ITEMS)
    factors = rng.random(signals.N_SIGNALS)
    broad, fine, links, by_taste, by_links, words, close = pair_tables(tables, text, vectors)
    rates = tables.like_rates
    roots = np.sqrt(rates * rates.max())
    shares = likes.strengths / max(likes.strengths.sum(), 1)
    by_pair = np.array([broad, fine, links, words * roots, words, close * roots])
    by_like = by_pair[:, likes.rows] * shares[:, None]
    picked = rates * categories[:, [0, 2]].mean(axis=1)
    plain = np.vstack([rates, changes, picked, by_like.sum(axis=1)])

    query = fast.query(likes, (0, 2), changes)
    everything = np.arange(ITEMS)
    assert_allclose(fast.at(query, everything), plain, atol=1e-9)
    assert_allclose(fast.sums(query, factors), factors @ plain, atol=1e-9)
    contributions = np.tensordot(factors[3:], by_like, 1)
    assert_allclose(fast.by_like(likes, everything, factors), contributions, atol=1e-9)
    sums = (likes.strengths @ table[likes.rows] for table in (by_taste, by_links, words, close))
    assert_allclose(fast.closeness(likes), sum(each.clip(0) for each in sums), atol=1e-9)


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
