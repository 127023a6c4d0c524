"""How much the answer to each item says about the protected attributes."""

from collections.abc import Collection

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.cohort import Cohort, Shard
from reticent.data.scale import Scale
from reticent.interview.factors import by_column
from reticent.interview.targets import Targets


def information(cohort: Cohort, items: Ints, protect: Collection[str]) -> Floats:
    """Per item, the share of the attributes' variance that like, dislike or unknown explains.

    It is measured on all users. Among the few who gave some path of answers, the least telling of
    many items would be the one that noise had flattered most.
    """
    targets = Targets.of(cohort)
    everyone, rated = cohort.shards.sum(_sums_by_answer, items, targets, cohort.scale)
    counts, totals = targets.counted(np.concatenate([rated, [everyone - rated.sum(axis=0)]]))
    explained = ((totals - counts * targets.base) ** 2 / np.maximum(counts, 1)).sum(axis=0)
    labelled = np.maximum(targets.counted(everyone)[0], 1)
    return np.asarray(explained / labelled @ targets.importance(protect))


def _sums_by_answer(
    shard: Shard, items: Ints, targets: Targets, scale: Scale
) -> tuple[Floats, Floats]:
    rows, liked = targets.rows(shard), scale.liked(shard.ratings.values)
    answers = (by_column(shard.ratings, items, given.astype(float)) for given in (~liked, liked))
    return rows.sum(axis=0), np.array([(answer.T @ rows)[:-1] for answer in answers])
