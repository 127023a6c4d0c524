"""How low RMSE gets with no question at all, if a new user's ratings leak into a bias term.

python benchmarks/user_bias.py ml-1m
"""

import sys

import numpy as np

import reticent
from reticent.data.train_set import ShardedDataset
from reticent.interview.evaluation.split import split_users
from reticent.interview.evaluation.user_scores import SHRINKAGE, PopularityBaseline
from reticent.interview.fitting import prepare
from reticent.interview.settings import Settings
from reticent.metrics.estimate import Bootstrap
from reticent.metrics.metrics import rmse


def main(path):
    data = reticent.read(path)
    split = split_users(prepare(ShardedDataset.of(data), Settings()), Settings())
    means = PopularityBaseline(split).predict(data.items)

    def per_user(ratings, values):
        return np.bincount(ratings.users(), values, ratings.n_users)[: split.n_new]

    answers, hidden = split.respondents.ratings, split.hidden
    bias = per_user(answers, answers.values - means[answers.items])
    bias /= per_user(answers, None) + SHRINKAGE
    users = Bootstrap(split.n_new, seed=0)
    for name, shift in ("item means", 0), ("with the bias of the answer set", bias[hidden.users()]):
        guesses = np.clip(means[hidden.items] + shift, data.scale.low, data.scale.high)
        errors = per_user(hidden, (guesses - hidden.values) ** 2)
        print(f"RMSE {rmse(users, errors, hidden.per_user()).estimate():.4f}  {name}")


if __name__ == "__main__":
    main(sys.argv[1])
