"""Which items questions are chosen from."""

import numpy as np

from reticent.arrays import Ints
from reticent.data.cohort import Cohort
from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.settings import Settings


def choose_candidates(
    cohort: Cohort, profiled: Ints, settings: Settings, config: MixtureConfig
) -> tuple[Ints, Ints]:
    """The general candidates, then those that need an opening, as positions among the profiled.

    The first are the most rated items. The others are the most rated of each category, in turn.
    """
    askable = np.flatnonzero(cohort.askable[profiled])
    # Protection rules most items out, and so needs more to choose from.
    count = max(config.n_candidates * (2 if settings.protect else 1), settings.length)
    members = cohort.schema.categories[profiled[askable]].tocsc()
    ranks = np.arange(members.nnz) - np.repeat(members.indptr[:-1], np.diff(members.indptr))
    best_ranks = np.full(len(askable), len(askable))
    np.minimum.at(best_ranks, members.indices, ranks)
    niche = count + np.argsort(best_ranks[count:], kind="stable")[: config.n_niche_candidates]
    general, niche = (
        each[np.argsort(profiled[each])] for each in (askable[:count], askable[niche])
    )
    return general, niche
