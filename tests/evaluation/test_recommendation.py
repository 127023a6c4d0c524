"""The frontier and the recommendation, on scores whose lift and leak are planted."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from reticent.interview.evaluation.results import choose_method, frontier
from reticent.metrics.estimate import Estimate
from reticent.metrics.scores import Score

USERS = 200


def curve(method, *points, budget=None):
    """Scores from 0 questions up. Lifts are sure to about 0.04, and leaks to 0.03."""
    noise = np.random.default_rng([10, *method.encode()]).normal(0, 0.2, (len(points) + 1, USERS))
    noise -= noise.mean(axis=1, keepdims=True)
    scores = []
    for questions, (lift, leak) in enumerate([(0, 0.5), *points]):
        per_user = dict.fromkeys(["user", "squared_error", "predicted"], np.ones(USERS))
        per_user["ndcg"] = 1 + lift + noise[questions]
        lift, leak = (Estimate(value, value - 0.03, value + 0.03) for value in (lift, leak))
        figures = None, lift, None, None, {"gender": leak}, {}, per_user
        scores.append(Score(method, budget, questions, questions, *figures))
    return scores


def ringed(scores):
    return [(point.score.method, point.score.questions) for point in frontier(scores, ["gender"])]


def test_the_leak_after_the_opening_comes_before_the_leak_without_it():
    scores = curve("mixture", (0.4, 0.73))
    opened = replace(curve("mixture", (0.6, 0.83))[-1], categories=3, favourites=3)
    reasons = " ".join(choose_method(scores, [], [opened]).reasons)
    assert reasons.index("3 favourites") < reasons.index("AUC 0.83") < reasons.index("AUC 0.73")


def test_screens_are_not_called_questions():
    scores = [replace(each, items_asked=6 * each.questions) for each in curve("a", (0.4, 0.5))]
    assert choose_method(scores, []).headline == "Ship a with 1 screen (6 items in all)."


def test_a_leak_that_falls_with_more_questions_earns_no_ring():
    scores = curve("a", (0.1, 0.62), (0.2, 0.5)) + curve("b", (0.4, 0.63))
    assert ringed(scores) == [("b", 1)]


def test_rings_differ_by_more_than_noise_in_both_lift_and_leak():
    scores = curve("a", (0.1, 0.52), (0.2, 0.53), (0.4, 0.65), (0.41, 0.8))
    assert ringed(scores) == [("a", 2), ("a", 3)]


def test_small_steps_down_in_lift_do_not_add_up_to_a_tie():
    scores = curve("a", (0.34, 0.55), (0.37, 0.65), (0.4, 0.75), (0.43, 0.85))
    assert ringed(scores) == [("a", 1), ("a", 3)]


def test_the_best_method_is_shipped_with_no_idle_question():
    scores = curve("fmf", (0.1, 0.5), (0.1, 0.5), (0.2, 0.5))
    choice = choose_method(scores + curve("mixture", (0.2, 0.5), (0.4, 0.6), (0.41, 0.6)), [])
    assert choice.command == "reticent train DATA --method mixture --questions 2 -o model.reticent"
    for part in "adds little", "runner-up, fmf", "--protect gender":
        assert part in " ".join(choice.reasons)


def test_the_models_own_guess_counts_as_its_leak():
    scores = curve("a", (0.3, 0.5))
    scores[1].guesses["gender"] = SimpleNamespace(auc=Estimate(0.7, 0.6, 0.8))
    assert "gender from the answers with AUC 0.70" in choose_method(scores, []).reasons[-1]


def test_a_rival_within_noise_is_named():
    choice = choose_method(curve("a", (0.3, 0.5)) + curve("b", (0.29, 0.5)), [])
    assert "not clearly above that of b." in choice.reasons[1]


@pytest.mark.parametrize(
    ("strict", "shipped"),
    [
        ([(0.1, 0.51), (0.2, 0.52)], (0.55, 2)),
        ([(0.1, 0.51), (0.2, 0.7)], (0.55, 1)),
        ([(0.1, 0.7), (0.2, 0.5)], (0.65, 2)),
        ([(0, 0.5), (0.02, 0.5)], (0.65, 2)),
    ],
)
def test_the_strictest_budget_that_holds_and_helps_is_shipped(strict, shipped):
    scores = curve("fmf", (0.3, 0.7), (0.5, 0.8)) + curve("fmf", *strict, budget=0.55)
    choice = choose_method(scores + curve("fmf", (0.2, 0.6), (0.3, 0.6), budget=0.65), ["gender"])
    assert (choice.score.max_auc, choice.score.questions) == shipped
    assert f"--protect gender --max-auc {shipped[0]}" in choice.command
    assert not any("adds little" in reason for reason in choice.reasons)
    assert any("more than the budget" in reason for reason in choice.reasons) == (shipped[1] == 1)


@pytest.mark.parametrize(("lift", "protect"), [(0.02, []), (0.5, ["gender"])])
def test_nothing_is_shipped_that_is_useless_or_unprotected(lift, protect):
    choice = choose_method(curve("fmf", (lift, 0.5)), protect)
    assert (choice.score, choice.command) == (None, None)
    assert choice.headline.startswith("Ship no interview")
