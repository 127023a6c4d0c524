"""The noise is never seeded. Each tolerance here is over five standard errors wide."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from privacy.shop import shop, table_2, two_shops

from reticent.privacy.ledger import Ledger
from reticent.privacy.private_statistics import PrivateStatistics, noisy_answer, totals
from reticent.privacy.queries.filters import Column
from reticent.privacy.queries.parsing import parse_quantity
from reticent.privacy.queries.query import Measure, StatisticalQuery
from reticent.privacy.trackers import track

AGE = Measure(Column("age"), 10, 90)
COUNT, SUM, AVG = (
    StatisticalQuery("count"),
    StatisticalQuery("sum", measure=AGE),
    StatisticalQuery("avg", measure=AGE),
)


def nearly_exact(data):
    return PrivateStatistics(data, Ledger.in_memory(budget=1e6), epsilon=1e5)


@pytest.mark.parametrize(("query", "truth"), [(COUNT, 6), (SUM, 157), (AVG, 157 / 6)])
def test_with_a_huge_epsilon_answers_are_the_true_ones(query, truth):
    assert nearly_exact(table_2()).ask(query) == pytest.approx(truth, abs=0.03)


def test_values_are_clamped_and_missing_ones_are_left_out():
    data = shop([{"a": 1}] * 5, age=["244", "-3", "50", "unknown", None])
    assert nearly_exact(data).ask(SUM) == pytest.approx(90 + 10 + 50, abs=0.03)
    assert nearly_exact(data).ask(AVG) == pytest.approx(50, abs=0.03)


def test_a_user_counts_once_however_many_ratings_they_have():
    statistics = nearly_exact(shop([{str(item): 5 for item in range(500)}, {"0": 1}]))
    stars, activity = parse_quantity("rating"), parse_quantity("ratings")
    assert statistics.ask(StatisticalQuery("avg", measure=Measure(stars, 1, 5))) == pytest.approx(
        3, abs=0.01
    )
    total = statistics.ask(StatisticalQuery("sum", measure=Measure(activity, 0, 20)))
    assert total == pytest.approx(21, abs=0.01)


@given(
    st.sampled_from(["sum", "avg"]),
    st.lists(st.floats(-1e15, 1e15), min_size=2, max_size=2, unique=True).map(sorted),
    st.lists(st.floats(allow_nan=False), min_size=1),
)
def test_one_user_moves_the_totals_by_no_more_than_the_sensitivity(statistic, bounds, values):
    query = StatisticalQuery(statistic, measure=Measure(Column("x"), *bounds))
    clamped = np.clip(values, *bounds)
    everyone, sensitivity = totals(query, clamped)
    others, _ = totals(query, clamped[1:])
    assert np.abs(np.subtract(everyone, others)).sum() <= sensitivity


@pytest.mark.parametrize(("query", "scale"), [(COUNT, 10), (SUM, 900)])
def test_the_noise_is_as_large_as_epsilon_requires(query, scale):
    noise = np.array([noisy_answer(query, np.empty(0), 0.1).value for _ in range(1000)])
    assert np.abs(noise).mean() == pytest.approx(scale, rel=0.18)
    assert abs(noise.mean()) < 0.25 * scale


def test_an_average_has_the_noise_of_both_votes():
    ages = np.full(10_000, 50.0)
    errors = [noisy_answer(AVG, ages, 0.1).value - 50 for _ in range(1000)]
    # Half the difference of two Laplace draws has a mean size of 3/4 of their scale.
    assert np.abs(errors).mean() == pytest.approx(0.75 * 80 / 0.1 / len(ages), rel=0.18)


@pytest.mark.parametrize(
    ("query", "users", "age", "truth"),
    [(COUNT, 50, 1, 50), (SUM, 50, 30, 1500), (AVG, 500, 15, 15), (AVG, 60, 70, 70)],
)
def test_intervals_hold_the_truth_95_times_in_100(query, users, age, truth):
    answers = [noisy_answer(query, np.full(users, float(age)), 0.1) for _ in range(1000)]
    assert np.mean([answer.low <= truth <= answer.high for answer in answers]) > 0.91
    assert all(answer.low <= answer.value <= answer.high for answer in answers)


def test_an_average_over_no_one_is_noise_within_the_bounds():
    values = {noisy_answer(AVG, np.empty(0), 0.1).value for _ in range(100)}
    assert len(values) > 20
    assert all(10 <= value <= 90 for value in values)


def test_the_trackers_run_against_the_private_interface():
    data = two_shops(10)
    found = track(data, ["b0", "m0"], "age", statistics=nearly_exact(data))
    assert found.value == pytest.approx(data.attributes["age"].values[0], abs=0.05)


@pytest.mark.parametrize("method", ["individual", "general"])
@pytest.mark.slow
def test_under_the_default_budget_a_tracker_does_no_better_than_the_mean(method):
    data = two_shops(10)
    ages = data.attributes["age"].values
    truths, guesses = ages.copy(), []
    for ages[0] in truths:
        statistics = PrivateStatistics(data, Ledger.in_memory())
        found = track(data, ["b0", "m0"], "age", statistics=statistics, methods=[method])
        guesses.append(found.value or truths.mean())
    assert np.sqrt(np.mean((guesses - truths) ** 2)) >= 0.9 * truths.std()
    # The best straight line through the guesses leaves √(1 − r²) of the error.
    assert np.sqrt(1 - np.corrcoef(guesses, truths)[0, 1] ** 2) >= 0.9


def test_a_tracker_that_runs_out_of_budget_stops():
    data = two_shops(10)
    statistics = PrivateStatistics(data, Ledger.in_memory(budget=0.3))
    found = track(data, ["b0", "m0"], "job", statistics=statistics)
    assert len(found.queries) == 3
