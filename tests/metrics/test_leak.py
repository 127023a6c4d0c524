import numpy as np
import pytest
import scipy.sparse as sp

from reticent.data.attribute import Attribute
from reticent.metrics.attackers import LINEAR
from reticent.metrics.leak import cross_predict


def coins(users, columns=20, seed=0):
    return (np.random.default_rng(seed).random((users, columns)) < 0.5).astype(float)


def classes(values, count=2):
    return Attribute("secret", np.asarray(values, float), tuple(map(str, range(count))))


def flipped(bits, share):
    return np.where(np.random.default_rng(1).random(len(bits)) < share, 1 - bits, bits)


def test_a_planted_leak_is_found_at_its_true_size():
    features = coins(3000)
    leak = cross_predict(sp.csr_array(features), classes(flipped(features[:, 3], 0.3)), seed=0)
    assert leak.auc.low < 0.7 < leak.auc.high
    assert leak.auc.high - leak.auc.low < 0.06
    assert np.mean(leak.guesses.argmax(axis=1) == features[:, 3]) > 0.97


def test_answers_that_leak_only_together_fall_to_the_boosted_attacker():
    features = coins(1500, columns=4)
    leak = cross_predict(features, classes(features[:, 0] != features[:, 1]), seed=0)
    assert leak.attacker == "boosted"
    assert leak.auc.value > 0.95
    assert leak.by_attacker["linear"].value < 0.56


@pytest.mark.parametrize("count", [2, 12, 0])
def test_noise_stays_near_a_half_and_inside_the_interval(count):
    aucs = []
    for seed in range(12):
        values = np.random.default_rng(100 + seed).integers(count or 60, size=2000)
        noise = classes(values, count)
        aucs.append(cross_predict(coins(2000, seed=seed), noise, seed=seed, attackers=LINEAR).auc)
    assert np.mean([auc.value for auc in aucs]) < 0.52
    assert sum(auc.low == 0.5 for auc in aucs) >= 10


def test_an_attacker_who_is_reliably_wrong_counts_as_right():
    secret = coins(400)[:, 0]

    def contrary(features, fold):
        return np.column_stack([secret, 1 - secret])[fold.test]

    leak = cross_predict(coins(400), classes(secret), seed=0, attackers={"contrary": contrary})
    assert leak.auc.value == 1


def test_the_best_of_many_random_attackers_is_not_flattered():
    def lucky(seed):
        scores = np.random.default_rng(seed).random((300, 2))
        return lambda features, fold: scores[fold.test]

    attackers = {str(seed): lucky(seed) for seed in range(10, 70)}
    leak = cross_predict(coins(300), classes(coins(300)[:, 0]), seed=0, attackers=attackers)
    assert leak.auc.low == 0.5
    assert leak.auc.value < max(auc.value for auc in leak.by_attacker.values())


def test_missing_labels_and_tiny_classes_are_left_out():
    features = coins(500)
    values = features[:, 0] * 2
    values[:100], values[100:103] = np.nan, 1
    leak = cross_predict(features, classes(values, 3), seed=0, attackers=LINEAR)
    assert (leak.classes, leak.auc.value) == (("0", "2"), 1)
    assert np.isnan(leak.guesses[:103]).all()
    assert (leak.guesses[103:].argmax(axis=1) == values[103:] / 2).all()


def test_only_held_out_users_are_scored():
    features, held_out = coins(2000), np.arange(2000) < 600
    values = np.where(held_out, features[:, 1], features[:, 0])
    leak = cross_predict(features, classes(values), seed=0, attackers=LINEAR, held_out=held_out)
    assert (leak.labels >= 0).sum() == 600
    assert leak.auc.value < 0.56


@pytest.mark.parametrize(
    "attribute",
    [classes([0] * 95 + [1] * 5), classes([np.nan] * 100), classes([7] * 100, 0), classes([], 0)],
)
def test_too_few_labels_are_not_measurable(attribute):
    assert cross_predict(coins(len(attribute.values)), attribute, seed=0) is None


def test_no_features_leak_nothing():
    assert cross_predict(sp.csr_array((90, 0)), classes(coins(90)[:, 0]), seed=0).auc.value == 0.5


def test_threads_do_not_change_the_result(monkeypatch):
    features, guesses = coins(600), []
    for threads in "13":
        monkeypatch.setenv("RETICENT_THREADS", threads)
        guesses.append(
            cross_predict(features, classes(flipped(features[:, 0], 0.2)), seed=0).guesses
        )
    np.testing.assert_array_equal(*guesses)
