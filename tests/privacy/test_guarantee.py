"""One user moves each sum by at most 1, and reaches the output through nothing else."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from privacy.camps import read_camps, write_camps
from privacy.replay import watched
from scipy.special import logit
from scipy.stats import beta

import reticent
from reticent.data.ratings import Ratings
from reticent.data.scale import FIVE_STARS
from reticent.data.shards import LocalShards
from reticent.data.train_set import Shard
from reticent.privacy.spending import release_cost
from reticent.privacy.synthesis import accountant
from reticent.privacy.synthesis.scales import UnknownScale
from reticent.privacy.synthesis.steps import Coding, Step, shares, summarise

N_ITEMS = 40
CELLS = {"gender": ["F", "M", "rare"], "job": ["a", "b", "c"]}
CODING = Coding(np.arange(N_ITEMS), N_ITEMS, True, FIVE_STARS, CELLS)


def shard(table, labels=None):
    """`table` is users × items, with 0 for no rating."""
    users, items = np.nonzero(table)
    ratings = Ratings.from_triples(users, items, table[users, items], table.shape)
    return Shard(np.arange(len(table)), ratings, labels or {}, np.empty((len(table), 0)))


def crowd():
    rng = np.random.default_rng(0)
    chances = rng.uniform(0.05, 0.7, (3, N_ITEMS))[rng.integers(3, size=300)]
    table = (rng.random(chances.shape) < chances) * rng.integers(1, 6, chances.shape)
    return table, {name: rng.integers(2, size=300).astype(float) for name in CELLS}


@pytest.fixture(scope="module", params=[True, False], ids=["listed", "unlisted, and no scale"])
def without(request):
    coding = (
        CODING if request.param else replace(CODING, listed=False, scale=UnknownScale(None, None))
    )
    with watched() as run:
        summarise(LocalShards([shard(*crowd())]), coding, release_cost(30, 1e-6))
    assert run.exact.keys() == shares(coding).keys()
    return coding, run


ANY_RATINGS = st.dictionaries(st.integers(0, N_ITEMS - 1), st.floats(1, 5), min_size=1)
EVERYTHING = st.sampled_from([1.0, 5.0]).map(lambda stars: dict.fromkeys(range(N_ITEMS), stars))


@settings(max_examples=12)
@given(
    ANY_RATINGS | EVERYTHING,
    st.lists(st.sampled_from([0, 1, 2, np.nan]), min_size=2, max_size=2),
    st.integers(0, 300),
)
def test_any_user_moves_each_sum_by_at_most_one(without, ratings, cells, place):
    coding, before = without
    table, labels = crowd()
    row = np.zeros(N_ITEMS)
    row[list(ratings)] = list(ratings.values())
    table = np.insert(table.astype(float), place, row, axis=0)
    labels = {n: np.insert(labels[n], place, cell) for n, cell in zip(CELLS, cells, strict=True)}
    # The other users change shards too, which must change nothing that they add.
    shards = LocalShards(list(map(shard(table, labels).take, np.split(np.arange(301), [place]))))
    with watched(before) as after:
        summarise(shards, coding, release_cost(30, 1e-6))
    moves = {step: np.linalg.norm(after.exact[step] - sums) for step, sums in before.exact.items()}
    assert max(moves.values()) <= 1
    assert min(moves[Step.ITEM_COUNTS], moves[Step.ACTIVITY], moves[Step.RATING_COUNTS]) > 0.99


ODD_USERS = {
    "ids in another format, and a spelling": ("0,7,5\n0,260,1\n", "0,FEMALE,25\n"),
    "items, a rating and classes of their own": (
        "zed,33.0,3.14159\nzed,secret,2\n",
        "zed,Zebra,109.5\n",
    ),
    "half a star": ("zed,1.0,0.5\n", ""),
    "ten stars": ("zed,1.0,10\n", ""),
    "a guest": ("guest:1,1.0,5\n", ""),
}


@pytest.mark.parametrize("items", [{}, {"items": None}], ids=["listed", "unlisted"])
@pytest.mark.slow
def test_given_the_same_noisy_sums_an_odd_user_changes_no_byte(tmp_path, items):
    def model_file(ratings="", users=""):
        write_camps(tmp_path, extra_ratings=ratings, extra_users=users)
        data = read_camps(tmp_path, merge_ids=True, **items)
        reticent.train(data, epsilon=30, questions=2).save(tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    with watched() as before:
        expected = model_file()
    for oddity, rows in ODD_USERS.items():
        with watched(before) as after:
            assert model_file(*rows) == expected, oddity
        for step, sums in before.exact.items():
            if sums.shape == after.exact[step].shape:
                assert np.linalg.norm(after.exact[step] - sums) <= (oddity != "a guest"), step


def audited_epsilon(epsilon):
    """A lower bound on ε at 99.99% confidence, from one run (Steinke, Nasr and Jagielski 2023).

    Each of 600 canaries rates one item of its own, and is included by the toss of a coin. The
    attacker knows all other users, sees every noisy sum, and guesses by the likelihood ratio.
    """
    count, guesses = 600, 100
    coding = Coding(np.arange(count), count, True, FIVE_STARS, {})
    canaries = 5 * np.eye(count, dtype=np.int8)
    others = [shard(canaries).take(np.tile(np.arange(count), 60))]
    included = np.random.default_rng().random(count) < 0.5

    def run(extra, replayed=None):
        with watched(replayed) as found:
            summarise(LocalShards([*others, shard(extra)]), coding, release_cost(epsilon, 1e-6))
        return found

    real = run(canaries[included])
    none, every = run(canaries[:0], real), run(canaries, real)
    modelled = np.argsort(-real.released[Step.ITEM_COUNTS], kind="stable")[
        : len(real.exact[Step.RATER_STATES])
    ]
    scores = np.zeros(count)
    for step, rows in (
        (Step.ITEM_COUNTS, np.arange(count)),
        (Step.RATER_STATES, modelled),
        (Step.LIKER_STATES, modelled),
    ):
        signal = (every.exact[step] - none.exact[step]).reshape(len(rows), -1)
        excess = (real.released[step] - none.exact[step]).reshape(len(rows), -1)
        scores[rows] += ((excess - signal / 2) * signal).sum(axis=1) / real.deviations[step] ** 2
    order = np.argsort(scores)
    right = included[order[-guesses:]].sum() + (~included[order[:guesses]]).sum()
    return logit(beta.ppf(1e-4, right, 2 * guesses - right + 1))


def test_a_canary_audit_stays_under_the_claim():
    assert audited_epsilon(2) < 2


def test_the_canary_audit_fails_when_the_noise_is_cut(monkeypatch):
    honest = accountant.Accountant._spend

    def spend(self, step):
        honest(self, step)
        return accountant._gaussian(self._scales[step] / 15)

    monkeypatch.setattr(accountant.Accountant, "_spend", spend)
    assert audited_epsilon(2) > 2
