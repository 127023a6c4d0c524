"""What each part and constant of the mixture is worth, on users that training never saw.

Usage: python benchmarks/ablation.py [--data ml-1m,ml-100k,books] [--constants [NAME,...]]

Each row removes one part, or with --constants halves or doubles one value. It shows the change in
lift and in RMSE, paired over the same users, with a star where the 95% interval excludes zero.
"""

import argparse
import logging

import numpy as np
from pydantic import ValidationError
from yardstick import real_data

from reticent.interview import mixture
from reticent.interview.evidence import Evidence
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.settings import Settings
from reticent.interview.simulation import simulate
from reticent.kernels.ranking import top
from reticent.measures.metrics import ndcg
from reticent.workflows.evaluation.split import split_users
from reticent.workflows.fitting import prepare
from reticent.workflows.sharding import sharded

SEED = 10  # published figures use seed 0
DATA = {
    "ml-1m": ("ml-1m", {}),
    "ml-100k": ("ml-100k", {}),
    "books": ("book-crossing", {"implicit": True, "min_item_ratings": 10}),
}
PARTS = {
    "prototypes": {"max_prototypes": 1},
    "links": {"n_links": 0},
    "boosts for sparse data": {"boost_exponent": 0},
    "raising widely seen items": {"n_widely_seen": 0, "max_seen": 0},
    "EM on rating factors": {"em_iterations": 0},
    "goals within prototypes": {"within_goal": 0},
    "damping long histories": {"length_damping": 0},
    "activity in k-means": {"cluster_activity_weight": 0},
    "ratings in k-means": {"cluster_rating_weight": 0},
    "smoothing prototypes": {"prototype_smoothing": 0},
    "smoothing centres": {"centre_smoothing": 0},
    "shifts of item means": {"shift_penalty": 1e12},
}


class Trial:
    """One split of one data set."""

    def __init__(self, name):
        folder, options = DATA[name]
        settings = Settings(attributes=(), seed=SEED)
        with sharded(real_data(folder, **options), None, None) as source:
            training = prepare(source, settings)
        self.settings = settings.resolved(training.cohort.schema)
        split = split_users(training, self.settings, max_users=4000)
        self.cohort, self.hidden = split.training.cohort, split.hidden
        self.given = split.respondents.ratings.take_users(np.arange(split.n_new))
        ratings = split.training_dataset().ratings
        liked = ratings.items[self.cohort.scale.liked(ratings.values)]
        likes = np.bincount(liked, minlength=ratings.n_items).astype(float)
        self.popular = np.nansum([self.ndcg(user, likes) for user in range(split.n_new)])
        self.reference = self.measure(MixtureConfig())

    def ndcg(self, user, scores):
        unseen, span = np.ones(len(scores), bool), self.hidden.span(user)
        unseen[self.given.items[self.given.span(user)]] = False
        liked = self.hidden.items[span][self.cohort.scale.liked(self.hidden.values[span])]
        return ndcg(top(scores, unseen, 10).tolist(), set(liked.tolist()))

    def measure(self, config):
        """Each user's share of the lift, and of the mean squared error."""
        model, scale = mixture.fit(self.cohort, self.settings, config), self.cohort.scale
        transcripts, shares = simulate(model, self.given), []
        for user in range(len(transcripts)):
            belief, span = (
                model.believe(Evidence(transcripts.answers(user))),
                self.hidden.span(user),
            )
            predicted = belief.ratings(self.hidden.items[span]).clip(scale.low, scale.high)
            error = np.square(predicted - self.hidden.values[span]).sum()
            shares.append([self.ndcg(user, belief.scores()), error])
        return np.nan_to_num(shares) / [self.popular, len(self.hidden)]

    def change(self, config):
        rmse = np.sqrt(self.reference[:, 1].sum()) or 1
        changes = (self.measure(config) - self.reference) / [1, 2 * rmse]
        totals, errors = changes.sum(axis=0), changes.std(axis=0) * np.sqrt(len(changes))
        lift, rmse = np.where(np.abs(totals) > 1.96 * errors, "*", " ")
        return f"{totals[0]:+.3f}{lift} {totals[1]:+.4f}{rmse}"


def scaled_constants(names):
    for name in names:
        value = getattr(MixtureConfig(), name)
        for factor in 0.5, 2:
            yield f"{name} = {type(value)(value * factor)}", {name: type(value)(value * factor)}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", default=",".join(DATA))
    tuned = [name for name, value in MixtureConfig() if not isinstance(value, tuple)]
    parser.add_argument("--constants", nargs="?", const=",".join(tuned))
    arguments = parser.parse_args()
    logging.disable()
    trials = {name: Trial(name) for name in arguments.data.split(",")}
    print(f"{'':40}", *(f"{name:17}" for name in trials))
    totals = (trial.reference.sum(axis=0) for trial in trials.values())
    print(f"{'lift and RMSE':40}", *(f"{a - 1:6.3f}  {b**0.5:7.4f}  " for a, b in totals))
    variants = ((f"without {part}", changes) for part, changes in PARTS.items())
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
