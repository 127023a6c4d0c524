from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

import reticent
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT
from reticent.data.vocabulary import Vocabulary
from reticent.metrics.attackers import LINEAR
from reticent.metrics.estimate import Estimate
from reticent.metrics.outcome import Outcome, attack_features


def attack(signal, lengths=None, seed=10):
    """Every second user is in class b, and one feature of theirs is shifted by `signal`."""
    rng, users = np.random.default_rng(seed), len(signal)
    labels, features = np.arange(users) % 2.0, rng.normal(size=(users, 3))
    features[:, 0] += signal * labels
    lengths = np.ones(users, int) if lengths is None else lengths
    secret = Attribute("secret", labels, ("a", "b"))
    return attack_features(sp.csr_array(features), secret, lengths, LINEAR, seed)


def with_crawlers(data, count):
    """Add users who rated everything."""
    ratings, (users, items) = data.ratings, data.ratings.shape
    more = Ratings.from_triples(
        np.r_[ratings.users(), np.repeat(users + np.arange(count), items)],
        np.r_[ratings.items, np.tile(np.arange(items), count)],
        np.r_[ratings.values, np.ones(count * items)],
        (users + count, items),
    )
    return replace(
        data,
        users=Vocabulary([*data.users, *(f"crawler {n}" for n in range(count))]),
        ratings=more,
        attributes={
            name: replace(each, values=np.r_[each.values, np.repeat(each.values[0], count)])
            for name, each in data.attributes.items()
        },
    )


@pytest.mark.parametrize(
    ("figure", "control", "users", "verdict"),
    [
        ((0.59, 0.53, 0.65), (0.54, 0.5, 0.6), 600, "leak"),
        ((0.59, 0.53, 0.65), (0.58, 0.52, 0.64), 600, "inconclusive"),
        ((0.55, 0.5, 0.61), (0.5, 0.5, 0.56), 600, "inconclusive"),
        ((0.51, 0.5, 0.54), (0.51, 0.5, 0.54), 3000, "clear"),
        ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5), 40, "inconclusive"),
    ],
)
def test_clear_needs_a_low_upper_end(figure, control, users, verdict):
    assert Outcome(Estimate(*figure), Estimate(*control), 0.5, users, "auc").verdict == verdict


def test_forty_users_never_clear_a_planted_leak():
    verdicts = [attack(np.full(40, 1.3), seed=seed).verdict for seed in range(10, 16)]
    assert "clear" not in verdicts
    assert "leak" in verdicts


def test_noise_on_many_users_is_clear_and_finds_one_in_a_hundred():
    outcome = attack(np.zeros(4000))
    assert outcome.verdict == "clear"
    assert outcome.tail.true_positive_rate.low <= 0.01 <= outcome.tail.true_positive_rate.high


def test_the_true_positive_rate_is_that_of_the_planted_shift():
    # Shifted by the normal law's 99th percentile, half of each class passes the threshold.
    rate = attack(np.full(4000, 2.326)).tail.true_positive_rate
    assert rate.low < 0.5 < rate.high < rate.low + 0.15


def test_a_leak_in_long_histories_shows_in_their_group():
    lengths = np.arange(4000) // 2
    *short, longest = attack(2.0 * (lengths >= 1500), lengths).tail.by_length
    assert (longest.shortest, longest.users) == (1500, 1000)
    assert longest.auc.low > 0.85 > 0.6 > max(group.auc.value for group in short)


def test_a_few_exposed_people_keep_a_low_average_from_being_clear():
    exposed = attack(8.0 * (np.arange(4000) < 400)).tail
    low = Estimate(0.52, 0.5, 0.55)
    assert Outcome(low, low, 0.5, 4000, "auc", exposed).verdict == "inconclusive"


@pytest.mark.parametrize("attribute", ["age", "gender"])
@pytest.mark.parametrize("count", [1, 3])
def test_users_who_rated_everything_do_not_stop_trackers(data, attribute, count):
    result = reticent.audit(with_crawlers(data, count), attacks="trackers", attributes=attribute)
    assert result.trackers.outcome.attack.value > 0.95


def test_nor_do_they_hide_anyone_from_reidentification(data):
    clicks = replace(data, ratings=replace(data.ratings, times=None), scale=IMPLICIT)
    before, after = (
        reticent.audit(each, attacks="reidentification")
        for each in (clicks, with_crawlers(clicks, 2))
    )
    assert after.unique.unique.attack.value == pytest.approx(
        before.unique.unique.attack.value, 0.02
    )
    assert after.verdict == "leak"


def test_strict_limits_use_the_upper_end(data):
    undated = replace(data, ratings=replace(data.ratings, times=None))
    share = reticent.audit(undated, attacks="reidentification").unique.unique.attack
    limit = (share.value + share.high) / 2
    usual, strict = (
        reticent.audit(undated, attacks="reidentification", max_unique=limit, strict=strict)
        for strict in (False, True)
    )
    assert (usual.passed, usual.limits[0].value) == (True, share.value)
    assert (strict.passed, strict.limits[0].value) == (False, share.high)
