"""What an attacker who is retrained on rehearsed transcripts learns of protected attributes."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Array, Sparse
from reticent.data.attribute import Attribute
from reticent.data.cohort import Cohort, Shard
from reticent.errors import ReticentError
from reticent.interview.method import Outline, Plan
from reticent.interview.rehearsal import NextScreens, Transcripts, rehearse
from reticent.interview.simulation import STAR_GRADES
from reticent.measures.attackers import Attacker
from reticent.measures.estimate import Estimate
from reticent.measures.leak import measure_leak


def worst_leak(
    groups: Sequence[tuple[Cohort, NextScreens]],
    plan: Plan,
    outline: Outline,
    attackers: Mapping[str, Attacker],
) -> tuple[Estimate, str]:
    """The attribute that leaks most, with its mean AUC over groups that each have an interview."""
    aucs: dict[str, list[Estimate]] = {name: [] for name in plan.protect}
    for cohort, screens in groups:
        features, attributes = _interview(cohort, screens, plan, outline)
        for attribute in attributes:
            leak = measure_leak(features, attribute, seed=plan.seed, attackers=attackers)
            if leak.auc is None:
                raise ReticentError(
                    f"There are too few labels to protect {attribute.name}. In each half of the "
                    f"users, {leak.reason}."
                )
            aucs[attribute.name].append(leak.auc)
    return max(((_mean(each), name) for name, each in aucs.items()), key=lambda leak: leak[0].value)


def _mean(aucs: Sequence[Estimate]) -> Estimate:
    value = sum(auc.value for auc in aucs) / len(aucs)
    margin = float(np.linalg.norm([auc.high - auc.value for auc in aucs])) / len(aucs)
    return Estimate(value, max(value - margin, 0.5), value + margin)


def _interview(
    cohort: Cohort, screens: NextScreens, plan: Plan, outline: Outline
) -> tuple[Sparse, list[Attribute]]:
    """What an attacker would have: transcripts, and the labels of the protected attributes."""
    parts = cohort.shards.gather(_transcripts, screens, outline, plan.protect)
    items, kinds, ratings, *labels = map(np.concatenate, zip(*parts, strict=True))
    attributes = [
        Attribute(name, values, cohort.attributes[name])
        for name, values in zip(plan.protect, labels, strict=True)
    ]
    return _one_hot(Transcripts(items, kinds, ratings), outline), attributes


def _transcripts(
    shard: Shard, screens: NextScreens, outline: Outline, protect: Sequence[str]
) -> tuple[Array, ...]:
    return *rehearse(shard, screens, outline), *(shard.labels[name] for name in protect)


def _one_hot(transcripts: Transcripts, outline: Outline) -> Sparse:
    scale, asked = outline.scale, transcripts.items >= 0
    grades = (STAR_GRADES - 1) * (transcripts.ratings - scale.low) / (scale.high - scale.low or 1)
    replies = np.where(np.isnan(grades), transcripts.kinds, 3 + grades.round()).astype(np.int64)
    used, columns = np.unique((transcripts.items * 16 + replies)[asked], return_inverse=True)
    cells = np.nonzero(asked)[0].astype(np.int32), columns.astype(np.int32)
    return sp.csr_array((np.ones(len(columns), np.float32), cells), (len(asked), len(used)))
