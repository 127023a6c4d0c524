"""The split of `reticent evaluate`, for benchmarks that score the mixture's parts or its peers."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from reticent.data.draws import user_keys
from reticent.data.train_set import ShardedDataset
from reticent.interview import mixture
from reticent.interview.evaluation.split import split_users
from reticent.interview.fitting import fit_exact, prepare
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.opening import simulate_openings
from reticent.interview.settings import Settings
from reticent.interview.simulation import final, model_rounds
from reticent.metrics.estimate import Bootstrap
from reticent.metrics.metrics import ndcg
from reticent.metrics.top_k import top
from reticent.ranking.rerank import eligible_items


class NewUsers:
    """A fifth of the users. They answer from `given`, and are scored on `hidden`."""

    def __init__(self, data, seed, max_users=None):
        settings = Settings(attributes=(), seed=seed)
        whole = prepare(ShardedDataset.of(data), settings)
        self.settings, self.scale = settings.resolved(whole.train_set.schema), data.scale
        split = split_users(whole, self.settings, max_users=max_users)
        self._training = split.training
        self.train_set = split.training.train_set
        self.hidden = replace(split.hidden, n_items=self.train_set.n_items)
        new = split.respondents.take_users(np.arange(split.n_new))
        self.given, ratings = (
            replace(each.ratings, n_items=self.train_set.n_items)
            for each in (new, split.training_dataset())
        )
        self.training_ratings, self._keys = ratings, user_keys(new.users)
        self.likes = ratings.keep(self.scale.liked(ratings.values)).per_item().astype(float)
        self.bootstrap = Bootstrap(split.n_new, seed=seed)
        self._popular = self.bootstrap.total(self.ndcgs([self.likes] * split.n_new))

    def train(self, config=None, **changes):
        """A model's parts, on the train set with any changes."""
        training = replace(self._training, train_set=replace(self.train_set, **changes))
        with patch.object(mixture, "Config", lambda: config or MixtureConfig()):
            return fit_exact(training, self.settings)

    def openings(self, categories, favourites, among=None):
        """Favourites are named among all that the user has given, or among these ratings."""
        counts, seed = (favourites, categories), self.settings.seed
        given = self.given if among is None else among
        return simulate_openings(
            self._keys, given, self.train_set.schema, self.likes, *counts, seed
        )

    def evidence(self, model, screens, openings=None):
        transcripts = final(model_rounds(model, self.given, screens, openings))
        return [transcripts.evidence(user) for user in range(len(transcripts))]

    def scores(self, model, screens, openings=None):
        """Per user, what `recommend` orders the items by."""
        for evidence in self.evidence(model, screens, openings):
            eligible = eligible_items(evidence, None, model.schema.n_items)
            keys = model.reranker.promoted(model.rank(evidence).odds, evidence, eligible)[0]
            keys[model.reranker.demoted(keys, evidence, eligible)] = 0
            yield keys

    def ndcgs(self, all_scores):
        """From each user's scores of all items. What they have given is left out of their list."""
        values = []
        for user, scores in enumerate(all_scores):
            unseen, span = np.ones(len(scores), bool), self.hidden.span(user)
            unseen[self.given.items[self.given.span(user)]] = False
            liked = self.hidden.items[span][self.scale.liked(self.hidden.values[span])]
            values.append(ndcg(top(scores, unseen, 10).tolist(), set(liked.tolist())))
        return np.array(values)

    def lifts(self, all_scores):
        """Over a popularity list, on the users and on each resample of them."""
        return self.bootstrap.total(self.ndcgs(all_scores)) / self._popular - 1

    def lift(self, all_scores):
        return self.lifts(all_scores).estimate()
