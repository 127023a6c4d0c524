import numpy as np
import pytest
from sklearn import metrics as reference

from reticent.data.attribute import Attribute
from reticent.metrics import metrics
from reticent.metrics.auc import as_classes, attribute_auc
from reticent.metrics.estimate import Bootstrap


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_auc_of_many_classes_is_the_weighted_one_against_rest(rng):
    labels = rng.choice(4, 500, p=[0.5, 0.3, 0.15, 0.05])
    guesses = rng.integers(1, 4, (500, 4)) + np.eye(4)[labels]
    guesses /= guesses.sum(axis=1, keepdims=True)
    expected = reference.roc_auc_score(labels, guesses, multi_class="ovr", average="weighted")
    found = attribute_auc(Attribute("job", labels.astype(float), tuple("abcd")), guesses)
    assert found.value == pytest.approx(expected)


def test_the_auc_interval_has_the_spread_of_repeated_samples(rng):
    aucs = []
    for _ in range(300):
        labels = (rng.random(300) < 0.3).astype(float)
        aucs.append(
            attribute_auc(Attribute("a", labels, ("x", "y")), labels + rng.normal(size=300))
        )
    spread = np.std([auc.value for auc in aucs])
    assert np.mean([auc.high - auc.low for auc in aucs]) == pytest.approx(3.92 * spread, rel=0.1)


def test_a_number_is_split_as_evenly_as_its_ties_allow():
    split = as_classes(Attribute("age", np.array([18, 25, 25, 25, 25, np.nan])))
    np.testing.assert_array_equal(split.values, [0, 1, 1, 1, 1, np.nan])
    assert split.classes == ("the lower half", "the upper half")  # 18 is one person's age
    common = Attribute("age", np.repeat([18.0, 25.0], [10, 40]))
    assert as_classes(common).classes == ("up to 18", "above 18")


def test_class_metrics_equal_the_macro_averages(rng):
    truth, guesses = rng.integers(3, size=300).astype(float), rng.integers(2, size=300)
    truth[:50] = np.nan
    expected = reference.precision_recall_fscore_support(
        truth[50:], guesses[50:], average="macro", zero_division=0
    )
    found = metrics.class_detection(Bootstrap(300, seed=0), truth, guesses)
    assert [figure.estimate().value for figure in found] == pytest.approx(expected[:3])


def test_number_errors_skip_missing_labels_and_never_divide_by_zero():
    truth, guesses = np.array([10, 20, 0, np.nan]), np.array([13.0, 16, 0, 99])
    found = metrics.number_errors(Bootstrap(4, seed=0), truth, guesses)
    assert [figure.estimate().value for figure in found] == pytest.approx(
        [7 / 3, (25 / 3) ** 0.5, 0.25]
    )


def test_a_minority_is_guessed_once_answers_raise_its_chance():
    assert metrics.most_raised(np.array([[0.4, 0.6], [0.2, 0.8]])).tolist() == [0, 1]
    assert metrics.most_raised(np.tile([0.3, 0.7], (7, 1))).tolist() == [1] * 7


def test_ndcg_of_known_lists():
    assert metrics.ndcg("abc", {"a", "b"}) == 1
    assert metrics.ndcg("xa", {"a"}) == pytest.approx(1 / np.log2(3))
    assert metrics.ndcg(range(11), {10}) == 0
    assert np.isnan(metrics.ndcg("abc", set()))


@pytest.mark.parametrize("users", [400, 50_000])
def test_the_bootstrap_has_the_spread_of_theory(rng, users):
    mean = Bootstrap(users, seed=0).mean(rng.normal(size=users)).estimate()
    assert mean.high - mean.low == pytest.approx(3.92 / users**0.5, rel=0.15)


def test_pairing_finds_a_difference_that_separate_intervals_hide(rng):
    users, before = Bootstrap(400, seed=0), rng.normal(size=400)
    after = before + rng.normal(0.02, 0.02, 400)
    assert users.mean(after).estimate().low < users.mean(before).estimate().value
    assert (users.mean(after) - users.mean(before)).estimate().low > 0.015


def test_a_figure_over_no_users_is_undefined():
    assert Bootstrap(3, seed=0).mean(np.full(3, np.nan)).estimate() is None
