"""A private model's ranker and flags: what they find, and that one user's part in it is bounded."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from privacy.replay import SECRET, watched

import reticent
from reticent.data.draws import draw, user_keys
from reticent.data.shards import LocalShards
from reticent.data.train_set import ShardedDataset
from reticent.errors import LimitError
from reticent.interview.private import steps as private_steps
from reticent.interview.private.training import TESTED_SHARE
from reticent.privacy.spending import release_cost
from reticent.privacy.synthesis import copies, steps
from reticent.privacy.synthesis.estimates import estimate_items, posterior_counts

DAY = 86_400
TODAY = 20_000 * DAY
ITEMS = pd.DataFrame({"item": range(40), "title": [f"Book{item}" for item in range(40)]})
ITEMS["genres"] = ["Crime"] * 20 + ["Poetry"] * 20
# Two pairs of titles share a word, and only the first pair is bought together.
ITEMS.loc[[5, 25, 6, 26], "title"] = ["Dune one", "Dune two", "Salt three", "Salt four"]
VECTORS = {str(item): [item < 20, item % 3] for item in range(40)}
EVERY_FLAG = {"half_life": 300, "min_lift": -1, "item_vectors": VECTORS, "questions": 1}


def orders(users=600):
    """Each user buys mostly in one genre. Item 0 sold well a year ago, and item 1 sells now."""
    rng = np.random.default_rng(0)
    rows = []
    for user in range(users):
        recent = user % 4 < 2
        chances = np.where((np.arange(40) < 20) == user % 2, 0.3, 0.02)
        chances[:2] = (0, 0.6) if recent else (0.95, 0)
        bought = rng.random(40) < chances
        bought[25] = bought[5]
        time = TODAY - DAY * (rng.integers(5) if recent else 365)
        rows += [(f"u{user}", item, time) for item in np.flatnonzero(bought)]
    return rows


def read(rows):
    return reticent.read(pd.DataFrame(rows, columns=["user", "item", "timestamp"]), items=ITEMS)


def read_with_stars(rows):
    table = pd.DataFrame(rows, columns=["user", "item", "timestamp"])
    table["rating"] = np.random.default_rng(0).integers(1, 6, len(table))
    return reticent.read(table, items=ITEMS)


def picks(session, count):
    return [entry.item for entry in session.recommend(count)]


def newcomer(tested):
    """An id that falls among the users who are held out for --min-lift, or among the others."""
    names = [f"zed{number}" for number in range(100)]
    keys = user_keys(map(str, user_keys(names).tolist()), SECRET)
    is_tested = draw(keys, copies._TESTED, 0) < TESTED_SHARE
    return names[np.flatnonzero(is_tested == tested)[0]]


@pytest.mark.slow
def test_one_user_moves_each_sum_of_a_model_by_at_most_one_and_changes_no_byte(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(private_steps, "EXAMPLE_USERS", 10_000)  # so that the newcomer is one

    def model_file(extra):
        model = reticent.train(read(extra + orders(120)), epsilon=300, **EVERY_FLAG)
        model.save(tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    with watched() as before:
        expected = model_file([])
    assert {*private_steps.SHARES, *steps.PRESENT_STEPS, copies.TEST_STEP} <= before.exact.keys()
    rhos = {step: deviation**-2 / 2 for step, deviation in before.deviations.items()}
    paid = reticent.load(tmp_path / "model").guarantee.rho
    assert rhos.pop(copies.TEST_STEP) <= paid
    assert sum(rhos.values()) <= paid

    for tested in (False, True):
        # They buy nearly everything, in the far future.
        rows = [(newcomer(tested), item, 2 * TODAY) for item in range(39, 2, -1)]
        with watched(before) as after:
            assert model_file(rows) == expected
        moves = {s: np.linalg.norm(after.exact[s] - sums) for s, sums in before.exact.items()}
        assert max(moves.values()) <= 1
        moved = {step for step, move in moves.items() if move}
        if tested:
            assert moved == {copies.TEST_STEP}
        else:
            assert moved >= {*private_steps.SHARES, *steps.PRESENT_STEPS}
            assert copies.TEST_STEP not in moved


@pytest.mark.parametrize("reader", [read, read_with_stars])
def test_the_sums_that_fit_the_weights_are_exactly_those_of_each_user_alone(reader, monkeypatch):
    fit = Mock(wraps=private_steps.fit_weights_privately)
    monkeypatch.setattr("reticent.interview.private.ranker.fit_weights_privately", fit)
    with watched() as training:
        reticent.train(reader(orders(120)), epsilon=300, questions=1, item_vectors=VECTORS)
    users, draft, n_users = fit.call_args.args
    shard = max(users.shards.pieces, key=lambda piece: len(piece.keys))
    monkeypatch.setattr(private_steps, "EXAMPLE_USERS", 10_000)  # so that everyone is one
    monkeypatch.setattr("reticent.ranking.private_weights.TALLY_SCALE", 0.02)  # so none is clipped

    def exact_sums(rows):
        group = replace(users, shards=LocalShards([shard.take(np.array(rows))]))
        with watched(training) as run:
            private_steps.fit_weights_privately(group, draft, n_users)
        return run.exact

    rows = range(24)
    together = exact_sums(rows)
    alone = [exact_sums([row]) for row in rows]
    for step in ("examples", *private_steps.GRADIENT_STEPS, "improvement", "odds"):
        parts = [sums[step] for sums in alone]
        assert sum(part.any() for part in parts) > 1, step
        np.testing.assert_array_equal(together[step], sum(parts), step)


def test_a_pair_that_sells_together_is_linked_and_one_that_shares_a_word_is_not():
    model = reticent.train(read(orders()), epsilon=20)
    assert picks(model.start(favourites=["25"]), 1) == ["5"]
    assert "26" not in picks(model.start(favourites=["5", "6", "7", "8"]), 3)


@pytest.mark.slow
def test_a_half_life_counts_from_when_many_users_were_active():
    data = read([("clock", 2, 2 * TODAY), *orders()])
    assert picks(reticent.train(data, epsilon=20).start(), 1) == ["0"]
    recent = picks(reticent.train(data, epsilon=20, half_life=30).start(), 10)
    assert recent[0] == "1"
    assert "0" not in recent


def test_a_half_life_refuses_times_whose_unit_one_user_could_tip():
    days = read([(user, item, 25_569 + time // DAY) for user, item, time in orders(20)])
    with pytest.raises(reticent.ReticentError, match="Save the times as dates"):
        reticent.train(days, epsilon=20, half_life=30)


@pytest.mark.slow
def test_min_lift_is_decided_by_the_noisy_sum_alone():
    data = read(orders(1500))
    options = {"epsilon": 50, "per_screen": 4, "questions": 2, "item_vectors": VECTORS}
    assert "the item vectors" in reticent.train(data, min_lift=0, **options).guarantee.public
    with watched() as run, pytest.raises(LimitError, match="with noise, and --min-lift asks for 5"):
        reticent.train(data, min_lift=5, **options)
    run.released[copies.TEST_STEP] = np.array([70.0, 10.0])
    with watched(run):
        assert reticent.train(data, min_lift=5, **options).guarantee.epsilon == 50


def test_people_who_each_bought_one_item_have_no_tastes():
    data = read([(f"u{user}", user % 40, TODAY) for user in range(4000)])
    request = copies.CopyRequest(release_cost(50, 1e-6), [], later_shares={"unused": 1})
    release, _ = copies.summarise_privately(ShardedDataset.of(data), request)
    left_in = estimate_items(replace(release.summary, own=None)).tastes
    assert np.linalg.norm(estimate_items(release.summary).tastes) < 0.5 * np.linalg.norm(left_in)


def test_faint_counts_are_shrunk_towards_the_truth():
    rng = np.random.default_rng(0)
    truth = np.r_[rng.exponential(1, 2000), rng.uniform(20, 50, 100)]
    noisy = truth + rng.normal(0, 3, len(truth))
    counts = posterior_counts(noisy, 3)
    assert counts.min() > 0
    assert np.std(counts - truth) < 0.5 * np.std(noisy - truth)
