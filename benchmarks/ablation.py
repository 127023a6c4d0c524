"""What each part and constant of the mixture is worth, on users that training never saw.

Usage: python benchmarks/ablation.py [--data ml-1m,ml-100k,books] [--opening] [--constants NAME,...]

Each row removes one part, or with --constants halves or doubles one value. It shows the change in
lift and in RMSE, paired over the same users, with a star where the 95% interval excludes zero.
With --opening, users first pick three categories and name three favourites.
"""

import argparse
import logging

import numpy as np
from new_users import NewUsers
from pydantic import ValidationError
from yardstick import real_data

from reticent.interview.mixture.config import MixtureConfig
from reticent.metrics.metrics import rmse

SEED = 10  # published figures use seed 0
DATA = {
    "ml-1m": ("ml-1m", {}),
    "ml-100k": ("ml-100k", {}),
    "books": ("book-crossing", {"implicit": True, "min_item_ratings": 10}),
}
PARTS = {
    "prototypes": {"max_prototypes": 1},
    "raising widely seen items": {"n_widely_seen": 0, "max_seen": 0},
    "EM on rating factors": {"em_iterations": 0},
    "axes within prototypes": {"within_weight": 0},
    "damping long histories": {"length_damping": 0},
    "activity in k-means": {"cluster_activity_weight": 0},
    "ratings in k-means": {"cluster_rating_weight": 0},
    "smoothing prototypes": {"prototype_smoothing": 0},
    "smoothing centres": {"centre_smoothing": 0},
    "shifts of item means": {"shift_penalty": 1e12},
}
OPENING_PARTS = {
    "the step within prototypes": {"opening_precision": 0},
    "niche candidates": {"n_niche_candidates": 0},
}


class Trial:
    """One split of one data set."""

    def __init__(self, name, has_opening):
        folder, options = DATA[name]
        self.users = NewUsers(real_data(folder, **options), SEED, max_users=4000)
        self.openings = self.users.openings(3, 3) if has_opening else None
        self.reference = self.measure(MixtureConfig())

    def measure(self, config):
        users, hidden = self.users, self.users.hidden
        model, errors = users.train(config), []

        screens = users.settings.questions
        for user, evidence in enumerate(users.evidence(model, screens, self.openings)):
            span = hidden.span(user)
            predicted = model.interviewer.believe(evidence).ratings(hidden.items[span])
            predicted = predicted.clip(users.scale.low, users.scale.high)
            errors.append(np.square(predicted - hidden.values[span]).sum())
        lifts = users.lifts(users.scores(model, screens, self.openings))
        return lifts, rmse(users.bootstrap, np.array(errors), hidden.per_user())

    def change(self, config):
        pairs = zip(self.measure(config), self.reference, strict=True)
        changes = [(after - before).estimate() for after, before in pairs]
        return " ".join(f"{c.value:+.4f}{' ' if c.low <= 0 <= c.high else '*'}" for c in changes)


def scaled_constants(names):
    for name in names:
        value = getattr(MixtureConfig(), name)
        for factor in 0.5, 2:
            yield f"{name} = {type(value)(value * factor)}", {name: type(value)(value * factor)}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", default=",".join(DATA))
    parser.add_argument("--constants")
    parser.add_argument("--opening", action="store_true")
    arguments = parser.parse_args()
    logging.disable()
    trials = {name: Trial(name, arguments.opening) for name in arguments.data.split(",")}
    print(f"{'':40}", *(f"{name:17}" for name in trials))
    totals = ([each.values[0] for each in trial.reference] for trial in trials.values())
    print(f"{'lift and RMSE':40}", *(f"{a:7.4f}  {b:7.4f} " for a, b in totals))
    parts = OPENING_PARTS if arguments.opening else PARTS
    variants = ((f"without {part}", changes) for part, changes in parts.items())
    if arguments.constants:
        variants = scaled_constants(arguments.constants.split(","))
    for label, changes in variants:
        try:
            config = MixtureConfig(**changes)
        except ValidationError:  # such as a share above 1
            continue
        print(f"{label:40}", *(f"{t.change(config):17}" for t in trials.values()), flush=True)


if __name__ == "__main__":
    main()
