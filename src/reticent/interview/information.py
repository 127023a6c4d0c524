"""How much an answer, or the pick of a category, says about the protected attributes."""

from collections.abc import Collection

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.cohort import Cohort, Shard
from reticent.data.scale import Scale
from reticent.data.schema import Schema
from reticent.interview.factors import by_column
from reticent.interview.opening import favoured_categories
from reticent.interview.targets import Targets


def information(cohort: Cohort, items: Ints, protect: Collection[str]) -> Floats:
    """Per item, the share of the attributes' variance that like, dislike or unknown explains.

    It is measured on all users. Among the few who gave some path of answers, the least telling of
    many items would be the one that noise had flattered most.
    """
    targets = Targets.of(cohort)
    everyone, rated = cohort.shards.sum(_sums_by_answer, items, targets, cohort.scale)
    return _explained(everyone, rated, targets, protect)


def category_information(cohort: Cohort, protect: Collection[str]) -> Floats:
    """The same per category, for liking it more than most people do."""
    targets = Targets.of(cohort)
    everyone, picked = cohort.shards.sum(_sums_by_pick, targets, cohort.schema)
    return _explained(everyone, picked[None], targets, protect)


def _explained(
    everyone: Floats, groups: Floats, targets: Targets, protect: Collection[str]
) -> Floats:
    """From sums over everyone, and over the users who gave each answer but the last."""
    counts, totals = targets.counted(np.concatenate([groups, [everyone - groups.sum(axis=0)]]))
    explained = ((totals - counts * targets.base) ** 2 / np.maximum(counts, 1)).sum(axis=0)
    labelled = np.maximum(targets.counted(everyone)[0], 1)
    return np.asarray(explained / labelled @ targets.importance(protect))


def _sums_by_pick(shard: Shard, targets: Targets, schema: Schema) -> tuple[Floats, Floats]:
    likes, count = (
        shard.ratings.keep(schema.scale.liked(shard.ratings.values)),
        schema.categories.shape[1],
    )
    favoured = favoured_categories(likes, schema, likes.per_item().astype(float), count)
    picked = np.zeros((len(favoured), count + 1))
    np.put_along_axis(picked, favoured, 1, axis=1)
    rows = targets.rows(shard)
    return rows.sum(axis=0), picked[:, :count].T @ rows


def _sums_by_answer(
    shard: Shard, items: Ints, targets: Targets, scale: Scale
) -> tuple[Floats, Floats]:
    rows, liked = targets.rows(shard), scale.liked(shard.ratings.values)
    answers = (by_column(shard.ratings, items, given.astype(float)) for given in (~liked, liked))
    return rows.sum(axis=0), np.array([(answer.T @ rows)[:-1] for answer in answers])
