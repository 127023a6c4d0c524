"""Train a mixture, in passes over shards of users."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from reticent.data.cohort import Cohort
from reticent.interview.information import information
from reticent.interview.item_means import fit_item_means
from reticent.interview.mixture.candidates import choose_candidates
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.content import with_content
from reticent.interview.mixture.embedding import embed
from reticent.interview.mixture.estimation import estimate
from reticent.interview.mixture.heads import fit_heads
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
        self._unpenalized = Mixture(
            parameters, replace(cohort.schema, attributes={}), settings, config
        )
        asked = self._unpenalized.candidate_items
        self._information = cache(partial(information, items=asked, protect=settings.protect))

    def draft(self, labelled: Cohort, penalty: float) -> Mixture:
        """Asks the right questions, but guesses no attributes yet."""
        if not penalty:
            return self._unpenalized
        told = self._information(labelled)
        return self._unpenalized.penalized(penalty * told / told.max(initial=1e-12))

    def fit(self, penalty: float) -> Mixture:
        cohort, settings = self._cohort, self._settings
        draft = self.draft(cohort, penalty)
        with stage("Simulating the interview"):
            heads = fit_heads(draft, self._users, self._items, Targets.of(cohort), settings)
        return Mixture.from_arrays(heads.arrays(), cohort.schema, settings, draft.config)


def fit_mixture(cohort: Cohort, settings: Settings, config: MixtureConfig) -> Mixture:
    return MixtureTrainer(cohort, settings, config).fit(penalty=0)
