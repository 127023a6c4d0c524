"""Train a mixture, in passes over shards of users."""

from dataclasses import replace

import numpy as np

from reticent.data.cohort import Cohort
from reticent.interview.item_means import fit_item_means
from reticent.interview.method import Plan
from reticent.interview.mixture.embedding import embed
from reticent.interview.mixture.estimation import estimate
from reticent.interview.mixture.heads import fit_heads
from reticent.interview.mixture.histories import Histories
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.links import with_links
from reticent.interview.mixture.prototypes import find_centres
from reticent.interview.mixture.rating_factors import fit_rating_factors
from reticent.interview.mixture.tallies import tally
from reticent.interview.targets import Targets
from reticent.progress import stage

# Bounds the model file, a step's time and the bytes that a pass moves.
MOST_PROFILED = 30_000
CANDIDATES = 200


class MixtureTrainer:
    """Does the work that no attribute bears on, so that protection can try many penalties."""

    def __init__(self, cohort: Cohort, plan: Plan) -> None:
        self._cohort, self._plan = cohort, plan
        with stage("Learning tastes", 5) as advance:
            items = fit_item_means(cohort, plan.min_group)
            profiled = items.most_rated(MOST_PROFILED)
            histories = cohort.shards.map(Histories.of, items, profiled, cohort.scale)
            advance()
            factors = fit_rating_factors(histories, len(profiled), cohort.scale.implicit, plan.seed)
            advance()
            embedding = embed(histories, items.raters[profiled], factors, plan.seed)
            advance()
            centres = find_centres(embedding.users, items.users, plan.min_group, plan.seed)
            advance()
            # Protection rules most items out, and so needs more to choose from.
            count = max(CANDIDATES * (2 if plan.protect else 1), plan.questions * plan.per_screen)
            candidates = np.flatnonzero(plan.askable[profiled])[:count]
            candidates = candidates[np.argsort(profiled[candidates])]
            tallies = embedding.users.sum(tally, centres, candidates)
            parameters = estimate(tallies, embedding, factors, items, profiled, candidates, plan)
            parameters = with_links(parameters, tallies, plan.min_group, plan.stars)
        if plan.protect:  # only candidates have a measured leak
            parameters = replace(parameters, askable=np.zeros_like(parameters.askable))
        self._users, self._n_users = embedding.users, items.users
        self.draft = Mixture(parameters, replace(plan.outline(cohort), attributes={}))
        """Asks the right questions, but guesses no attributes yet."""

    def finish(self, draft: Mixture) -> Mixture:
        cohort, plan = self._cohort, self._plan
        with stage("Rehearsing the interview"):
            heads = fit_heads(draft, self._users, self._n_users, Targets.of(cohort), plan)
        return Mixture.from_arrays(heads.arrays(), plan.outline(cohort))


def fit_mixture(cohort: Cohort, plan: Plan) -> Mixture:
    trainer = MixtureTrainer(cohort, plan)
    return trainer.finish(trainer.draft)
