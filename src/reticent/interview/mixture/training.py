"""Train a mixture, in passes over shards of users."""

from dataclasses import replace

import numpy as np

from reticent.arrays import Floats
from reticent.data.cohort import Cohort
from reticent.interview.information import information
from reticent.interview.item_means import fit_item_means
from reticent.interview.mixture.candidates import choose_candidates
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.content import with_content
from reticent.interview.mixture.embedding import embed
from reticent.interview.mixture.estimation import estimate
from reticent.interview.mixture.heads import fit_heads, uncalibrated_loadings
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.links import with_links
from reticent.interview.mixture.matrices import RatingMatrices
from reticent.interview.mixture.prototypes import find_centres
from reticent.interview.mixture.rating_factors import fit_rating_factors
from reticent.interview.mixture.statistics import sum_statistics
from reticent.interview.settings import Settings
from reticent.interview.targets import Targets
from reticent.progress import stage


class MixtureTrainer:
    """Does the work that no attribute bears on, so that protection can try many penalties."""

    def __init__(self, cohort: Cohort, settings: Settings, config: MixtureConfig) -> None:
        self._cohort, self._settings = cohort, settings
        with stage("Learning tastes", 5) as advance:
            items = fit_item_means(cohort, settings.min_group)
            profiled = items.most_rated(config.max_profiled)
            matrices = cohort.shards.map(RatingMatrices.of, items, profiled, cohort.scale, config)
            advance()
            factors = fit_rating_factors(
                matrices, len(profiled), cohort.scale.implicit, config, settings.seed
            )
            advance()
            embedding = embed(matrices, items.raters[profiled], factors, config, settings.seed)
            advance()
            centres = find_centres(
                embedding.users, items.users, settings.min_group, config, settings.seed
            )
            advance()
            general, niche = choose_candidates(cohort, profiled, settings, config)
            candidates = np.r_[general, niche]
            opening = cohort.schema, items.like_rates, config.opening_size
            sums = embedding.users.sum(sum_statistics, centres, candidates, *opening)
            parameters = estimate(
                sums,
                embedding,
                factors,
                items,
                profiled,
                candidates,
                len(general),
                cohort.askable,
                settings,
                config,
            )
            parameters = with_links(parameters, matrices, items.users, settings, config)
            parameters = with_content(parameters, cohort, items.users, config).rounded()
        if settings.protect:  # only candidates have a measured leak
            parameters = replace(parameters, askable=np.zeros_like(parameters.askable))
        self._users, self._items = embedding.users, items
        self._unpenalized = Mixture(parameters, cohort.schema, settings, config)
        self._targets = Targets.of(cohort)
        self._learnt: dict[Cohort, tuple[Floats, Floats]] = {}

    def draft(self, labelled: Cohort, penalty: float) -> Mixture:
        if labelled not in self._learnt:
            mixture, settings = self._unpenalized, self._settings
            told = information(labelled, mixture.candidate_items, settings.protect)
            loadings = uncalibrated_loadings(
                self._users, labelled.keys(), self._targets, settings, mixture.config.target_penalty
            )
            self._learnt[labelled] = told / told.max(initial=1e-12), loadings
        told, loadings = self._learnt[labelled]
        return self._unpenalized.revised(penalty * told, self._targets.means, loadings)

    def fit(self, penalty: float) -> Mixture:
        cohort, settings = self._cohort, self._settings
        draft = self.draft(cohort, penalty) if penalty else self._unpenalized
        with stage("Simulating the interview"):
            heads = fit_heads(draft, self._users, self._items, self._targets, settings)
        return Mixture.from_arrays(heads.arrays(), cohort.schema, settings, draft.config)


def fit_mixture(cohort: Cohort, settings: Settings, config: MixtureConfig) -> Mixture:
    return MixtureTrainer(cohort, settings, config).fit(penalty=0)
