"""The demo's first step, which needs none of the attacks and reports."""

from reticent.cli.dialogue import print_outcome
from reticent.cli.output import print_table, say
from reticent.cli.score_tables import print_holdout
from reticent.data.dataset import Dataset
from reticent.demo import interview_fan
from reticent.interview.model import Model


def show_interview(data: Dataset, model: Model) -> None:
    say("\n1. An interview for new users\n")
    if model.holdout:
        print_holdout(model.holdout)
    fan = interview_fan(model, data, loved="romance", hated="horror")
    favourite = model.title(fan.favourites[0])
    say(f"\nA fan picks romance, names {favourite} as a favourite, and answers:\n")
    answers = ([model.title(item), reply] for item, reply in fan.answers.items())
    print_table(["Question", "Answer"], answers, "ll")
    say()
    print_outcome(fan.recommend(5), fan, model.start())
