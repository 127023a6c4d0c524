"""Train a mixture, in passes over shards of users."""

from dataclasses import replace
from functools import partial

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.train_set import TrainSet
from reticent.interview.interviewer import Interviewer
from reticent.interview.item_means import fit_item_means
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.content import with_content
from reticent.interview.mixture.embedding import (
    RatingMatrices,
    UserStates,
    embed,
    fit_rating_factors,
)
from reticent.interview.mixture.estimation import (
    SufficientStatistics,
    estimate,
    find_centres,
    sum_statistics,
)
from reticent.interview.mixture.heads import fit_heads, uncalibrated_loadings
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.settings import Settings
from reticent.interview.targets import Targets, information
from reticent.progress import stage

_BY_ITEM = (
    *("seen_rates", "like_rates", "seen_loadings", "like_loadings"),
    *("chances", "favourite_loadings"),
)


class MixtureTrainer:
    """Does the work that no attribute bears on, so that protection can try many penalties."""

    def __init__(self, train_set: TrainSet, settings: Settings, config: MixtureConfig) -> None:
        self._train_set = train_set
        self._settings = settings
        with stage("Learning tastes", 5) as advance:
            items = fit_item_means(train_set, settings.min_group)
            frequent = items.most_rated(config.max_frequent_items)
            matrices = train_set.shards.map(
                RatingMatrices.of, items, frequent, train_set.scale, config
            )
            advance()
            factors = fit_rating_factors(
                matrices, len(frequent), train_set.scale.implicit, config, settings.seed
            )
            advance()
            embedding = embed(matrices, items.raters[frequent], factors, config, settings.seed)
            advance()
            centres = find_centres(
                embedding.users, items.users, settings.min_group, config, settings.seed
            )
            advance()
            general, niche = choose_candidates(train_set, frequent, settings, config)
            candidates = np.r_[general, niche]
            self._summands = (
                centres,
                candidates,
                train_set.schema,
                items.like_rates,
                config.opening_size,
            )
            self._sums = embedding.users.sum(sum_statistics, *self._summands)
            self._estimate = partial(
                estimate,
                embedding=embedding,
                factors=factors,
                items=items,
                frequent=frequent,
                candidates=candidates,
                n_general=len(general),
                askable=train_set.askable,
                settings=settings,
                config=config,
            )
            parameters = with_content(
                self._estimate(self._sums), train_set, items.users, config
            ).rounded()
        if settings.protect:  # only candidates have a measured leak
            parameters = replace(parameters, askable=np.zeros_like(parameters.askable))
        self._users = embedding.users
        self._items = items
        self._unpenalized = Mixture(parameters, train_set.schema, settings, config)
        self._targets = Targets.of(train_set)
        self._learnt: dict[TrainSet, tuple[Floats, Floats]] = {}

    def draft(self, labelled: TrainSet, penalty: float) -> Mixture:
        if labelled not in self._learnt:
            mixture = self._unpenalized
            settings = self._settings
            leaks = information(labelled, mixture.candidate_items, settings.protect)
            loadings = uncalibrated_loadings(
                self._users, labelled.keys(), self._targets, settings, mixture.config.target_penalty
            )
            self._learnt[labelled] = leaks / leaks.max(initial=1e-12), loadings
        leaks, loadings = self._learnt[labelled]
        return self._unpenalized.revised(penalty * leaks, self._targets.means, loadings)

    def fit(self, penalty: float) -> Mixture:
        train_set = self._train_set
        settings = self._settings
        draft = self.draft(train_set, penalty) if penalty else self._unpenalized
        with stage("Simulating the interview"):
            heads = fit_heads(draft, self._users, self._items, self._targets, settings)
        return Mixture.from_arrays(heads.arrays(), train_set.schema, settings, draft.config)

    def without(self, users: TrainSet, fitted: Interviewer) -> Mixture:
        """What `fit` returned, as if its chances of each answer had not counted these users."""
        assert isinstance(fitted, Mixture)
        states = self._users.map(UserStates.among, users.keys())
        theirs = states.sum(sum_statistics, *self._summands)
        # A hundredth stays, so that no prototype or item is left with nobody.
        rest = (whole - 0.99 * part for whole, part in zip(self._sums, theirs, strict=True))
        estimated = self._estimate(SufficientStatistics._make(rest)).rounded()
        tables = {name: getattr(estimated, name) for name in _BY_ITEM}
        parameters = replace(fitted.parameters, **tables)
        return Mixture(parameters, fitted.schema, fitted.settings, fitted.config)


def fit_mixture(train_set: TrainSet, settings: Settings, config: MixtureConfig) -> Mixture:
    return MixtureTrainer(train_set, settings, config).fit(penalty=0)


def choose_candidates(
    train_set: TrainSet, frequent: Ints, settings: Settings, config: MixtureConfig
) -> tuple[Ints, Ints]:
    """The general candidates, then those that need an opening, as positions among the frequent.

    The first are the most rated items. The others are the most rated of each category, in turn.
    """
    askable = np.flatnonzero(train_set.askable[frequent])
    # Protection rules most items out, and so needs more to choose from.
    count = max(config.n_candidates * (2 if settings.protect else 1), settings.length)
    members = train_set.schema.categories[frequent[askable]].tocsc()
    ranks = np.arange(members.nnz) - np.repeat(members.indptr[:-1], np.diff(members.indptr))
    best_ranks = np.full(len(askable), len(askable))
    np.minimum.at(best_ranks, members.indices, ranks)
    niche = count + np.argsort(best_ranks[count:], kind="stable")[: config.n_niche_candidates]

    def by_row(positions: Ints) -> Ints:
        return positions[np.argsort(frequent[positions])]

    return by_row(askable[:count]), by_row(askable[niche])
