"""Should I ship this? The opening alone beside the questions, and EASE beside popularity."""

import pytest
from ranking.bookshop import bookshop

import reticent
from reticent.cli.score_tables import print_holdout


def test_where_tastes_differ_ease_and_the_opening_both_help():
    holdout = reticent.train(bookshop(users=1500), questions=1, holdout=True).holdout
    assert holdout.score.ease_lift.low > 0
    for opening in holdout.openings:
        assert opening.opening_lift.low > 0
    assert holdout.openings[-1].ease_lift.value > holdout.score.ease_lift.value


@pytest.mark.slow
def test_where_they_do_not_it_says_that_the_questions_add_nothing(capsys):
    data = bookshop(taste=0, users=1500)
    holdout = reticent.train(data, questions=1, holdout=True).holdout
    assert holdout.score.ease_lift.low <= 0
    print_holdout(holdout)
    assert "The questions add nothing clear" in capsys.readouterr().out
