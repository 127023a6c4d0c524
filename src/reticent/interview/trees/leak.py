"""How much each question would say about the protected attributes."""

from collections.abc import Collection

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.execution.shards import Shards
from reticent.interview.targets import Targets
from reticent.interview.trees.members import Members, answer_sums, node_sums, with_rows
from reticent.interview.trees.shape import Shape


def information(
    members: Shards[Members], pool: Ints, targets: Targets, protect: Collection[str]
) -> Floats:
    """Per item of the pool, the share of the attributes' variance that its answer explains.

    It is measured on all users. Within a deep node, the least telling of many items would be the
    one that noise had flattered most.
    """
    root, nodes = Shape.leaves(1, 1), np.array([0])
    members = members.map(with_rows, targets.rows)
    everyone = node_sums(members, root)
    rated = members.sum(answer_sums, root, nodes, [np.arange(len(pool))], 0)[:, 0]
    unknown = everyone - rated.sum(axis=1, keepdims=True)
    counts, totals = targets.counted(np.concatenate([rated, unknown], axis=1))
    explained = ((totals - counts * targets.base) ** 2 / np.maximum(counts, 1)).sum(axis=1)
    labelled = np.maximum(targets.counted(everyone)[0], 1)
    return np.asarray(explained / labelled @ targets.importance(protect))
