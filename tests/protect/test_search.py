import pytest

from reticent.release.search import Trial, best_trade, gentlest_within


def trials(aucs, unaware=None, removed=0.2):
    """`aucs` are those at strengths 0, 0.4, 0.7 and 1."""
    found = dict(zip((0, 0.4, 0.7, 1), zip(aucs, unaware or aucs, strict=True), strict=True))
    return lambda strength: Trial(*([auc] for auc in found[strength]), removed * strength)


@pytest.mark.parametrize(
    ("aucs", "found"),
    [
        ((0.86, 0.82, 0.79, 0.785), 0.7),
        ((0.74, 0.68, 0.80, 0.87), 0.4),
        ((0.74, 0.78, 0.83, 0.87), 0),
        ((0.51, 0.50, 0.50, 0.50), 0),
    ],
)
def test_the_default_pays_for_no_edit_that_buys_too_little(aucs, found):
    assert best_trade(trials(aucs)) == found


def test_edits_that_stop_some_attackers_are_made_unless_they_help_another():
    unaware = 0.86, 0.76, 0.66, 0.58
    assert best_trade(trials((0.86, 0.86, 0.86, 0.86), unaware)) == 0.7
    assert best_trade(trials((0.86, 0.87, 0.90, 0.93), unaware)) == 0.4
    assert best_trade(trials((0.86, 0.90, 0.93, 0.96), unaware)) == 0


def test_a_gain_that_costs_few_ratings_is_not_worth_many():
    aucs = 0.775, 0.765, 0.745, 0.745
    assert best_trade(trials(aucs, removed=0.05)) == 0.7
    assert best_trade(trials(aucs, removed=0.6)) == 0


@pytest.mark.parametrize(("limit", "found"), [(0.95, 0), (0.79, 0.3), (0.55, 0.9), (0.4, 1)])
def test_a_limit_takes_the_lowest_strength_that_meets_it_for_every_attribute(limit, found):
    assert gentlest_within(limit, lambda strength: Trial([0.5, 0.9 - 0.4 * strength], [])) == found


def test_a_limit_that_edits_only_move_away_from_gets_none():
    assert gentlest_within(0.6, trials((0.74, 0.78, 0.83, 0.87))) == 0
