import pytest

from reticent.measures.estimate import Estimate
from reticent.workflows.protecting.search import FULL, GENTLEST, STRONGEST, StrengthSearch


def search(auc_at):
    return StrengthSearch(lambda steps: [Estimate(*[auc_at(steps)] * 3)], GENTLEST)


@pytest.mark.parametrize(
    ("lowest", "found"),
    [(12, GENTLEST), (FULL - 1, FULL - 1), (FULL + 2, FULL + 2), (30, STRONGEST)],
)
def test_it_walks_to_the_lowest_leak(lowest, found):
    assert search(lambda steps: 0.56 + abs(steps - lowest) / 100).default() == found


def test_it_passes_an_unlucky_step_and_tries_none_that_could_not_pay():
    aucs = {FULL - 1: 0.62, FULL: 0.59, FULL + 1: 0.59, FULL + 2: 0.56}
    assert search(aucs.__getitem__).default() == FULL + 2


def test_a_limit_takes_the_fewest_steps_that_meet_it():
    assert search(lambda steps: 0.9 - steps / 50).within(0.75) == 8


@pytest.mark.parametrize(("halfway", "found"), [(0.78, 0), (0.6, FULL // 2)])
def test_edits_that_give_more_away_are_cut_back(halfway, found):
    backfiring = search({0: 0.74, FULL // 2: halfway, FULL: 0.87}.__getitem__)
    assert backfiring.default() == backfiring.within(0.65) == found
    assert backfiring.within(0.75) == 0
