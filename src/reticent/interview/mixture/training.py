"""Train a mixture, in passes over shards of users."""

from dataclasses import replace

import numpy as np

from reticent.data.cohort import Cohort
from reticent.interview.item_means import fit_item_means
from reticent.interview.method import Plan
from reticent.interview.mixture.config import DEFAULTS, MixtureConfig
from reticent.interview.mixture.embedding import embed
from reticent.interview.mixture.estimation import estimate
from reticent.interview.mixture.heads import fit_heads
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.links import with_links
from reticent.interview.mixture.matrices import RatingMatrices
from reticent.interview.mixture.prototypes import find_centres
from reticent.interview.mixture.rating_factors import fit_rating_factors
from reticent.interview.mixture.statistics import sum_statistics
from reticent.interview.targets import Targets
from reticent.progress import stage


class MixtureTrainer:
    """Does the work that no attribute bears on, so that protection can try many penalties."""

    def __init__(self, cohort: Cohort, plan: Plan, config: MixtureConfig = DEFAULTS) -> None:
        self._cohort, self._plan = cohort, plan
        with stage("Learning tastes", 5) as advance:
            items = fit_item_means(cohort, plan.min_group)
            profiled = items.most_rated(config.max_profiled)
            matrices = cohort.shards.map(RatingMatrices.of, items, profiled, cohort.scale)
            advance()
            factors = fit_rating_factors(
                matrices, len(profiled), cohort.scale.implicit, config, plan.seed
            )
            advance()
            embedding = embed(matrices, items.raters[profiled], factors, config, plan.seed)
            advance()
            centres = find_centres(embedding.users, items.users, plan.min_group, config, plan.seed)
            advance()
            # Protection rules most items out, and so needs more to choose from.
            count = max(
                config.n_candidates * (2 if plan.protect else 1), plan.questions * plan.per_screen
            )
            candidates = np.flatnonzero(plan.askable[profiled])[:count]
            candidates = candidates[np.argsort(profiled[candidates])]
            sums = embedding.users.sum(sum_statistics, centres, candidates, config.max_linked)
            parameters = estimate(
                sums, embedding, factors, items, profiled, candidates, plan, config
            )
            parameters = with_links(parameters, sums, plan.min_group, plan.stars, config)
        if plan.protect:  # only candidates have a measured leak
            parameters = replace(parameters, askable=np.zeros_like(parameters.askable))
        self._users, self._n_users = embedding.users, items.users
        self.draft = Mixture(parameters, replace(plan.outline(cohort), attributes={}), config)
        """Asks the right questions, but guesses no attributes yet."""

    def finish(self, draft: Mixture) -> Mixture:
        cohort, plan = self._cohort, self._plan
        with stage("Simulating the interview"):
            heads = fit_heads(draft, self._users, self._n_users, Targets.of(cohort), plan)
        return Mixture.from_arrays(heads.arrays(), plan.outline(cohort), draft.config)


def fit_mixture(cohort: Cohort, plan: Plan, config: MixtureConfig = DEFAULTS) -> Mixture:
    trainer = MixtureTrainer(cohort, plan, config)
    return trainer.finish(trainer.draft)
