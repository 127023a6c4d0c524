"""A shard's users on their way down a tree, and the sums over them that the driver asks for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.compiled import kernel
from reticent.data.scale import Scale
from reticent.data.shards import Shards
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.factors import rows_of
from reticent.interview.trees.structure import NONE, Structure


@dataclass(frozen=True, eq=False)
class Partition:
    """Which node each user of a shard is at, with their answers in CSR form."""

    shard: Shard
    pool: Ints
    """The items that may be asked. Inside this class an item is its position in the pool."""
    indptr: Ints
    items: Ints
    votes: Ints
    rows: Floats
    """Per user: 1, to count them by, and then their sums for the objective."""
    nodes: Ints

    def scores(self, structure: Structure) -> Ints:
        """xᵀw of each user at their node."""
        signs = np.zeros((len(structure), len(self.pool)), np.int8)
        nodes, slots = np.nonzero(structure.signs)
        asked = rows_of(self.pool, self.shard.ratings.n_items)[structure.items[nodes, slots]]
        signs[nodes, asked] = structure.signs[nodes, slots]
        terms = signs[np.repeat(self.nodes, np.diff(self.indptr)), self.items] * self.votes
        running: Ints = np.r_[0, np.cumsum(terms)]
        return np.diff(running[self.indptr])

    def by_node(self, count: int) -> Sparse:
        """The matrix that adds a row per user into a row per node."""
        users = len(self.nodes)
        return sp.csr_array((np.ones(users), (self.nodes, np.arange(users))), (count, users))

    def by_answer(self, groups: Ints, cells: Ints, rows: Floats) -> Floats:
        sums = np.zeros((cells.max(initial=NONE) + 1, 2, rows.shape[1]))
        add_by_answer(self.indptr, self.items, self.votes, groups, cells, rows, sums)
        return sums


def at_root(train_set: TrainSet, pool: Ints) -> Shards[Partition]:
    """Everyone at the root, with no sums yet."""
    return train_set.shards.map(_at_root, pool, train_set.scale)


def with_rows(partition: Partition, rows: Callable[[Shard], Floats]) -> Partition:
    sums = np.hstack([partition.rows[:, :1], rows(partition.shard)], dtype=np.float32)
    return replace(partition, rows=sums)


def without_rows(partition: Partition) -> Partition:
    return replace(partition, rows=partition.rows[:, :1].copy())


def step_down(partition: Partition, structure: Structure) -> Partition:
    children = structure.children[partition.nodes, 1 + np.sign(partition.scores(structure))]
    return replace(partition, nodes=np.where(children == NONE, partition.nodes, children))


def at_leaves(partition: Partition, structure: Structure) -> Partition:
    for _ in structure.levels:
        partition = step_down(partition, structure)
    return partition


def sum_by_node(partition: Shards[Partition], structure: Structure) -> Floats:
    """Each node's sum of `rows`, for users who are at the leaves."""
    return structure.add_up(partition.sum(_leaf_sums, len(structure)))


def answer_counts(partition: Partition, nodes: Ints) -> Ints:
    """These nodes × the pool × (dislikes, likes)."""
    cells = np.arange(len(nodes) * len(partition.pool)).reshape(len(nodes), -1)
    counts = partition.by_answer(
        _node_indices(partition, nodes), cells, without_rows(partition).rows
    )
    return counts.reshape(*cells.shape, 2).astype(np.int32)


def answer_sums(
    partition: Partition, structure: Structure, nodes: Ints, candidates: list[Ints], margin: int
) -> Floats:
    """Sums of `rows`, as each node's candidates in turn × scores × (dislikes, likes).

    The scores are those of the screen so far, from -margin to margin.
    """
    n_scores = 2 * margin + 1
    cells = np.full((len(nodes), n_scores, len(partition.pool)), NONE)
    start = 0
    for slot, items in enumerate(candidates):
        cells[slot][:, items] = start + np.arange(len(items) * n_scores).reshape(-1, n_scores).T
        start += len(items) * n_scores
    groups = _node_indices(partition, nodes)
    if margin:
        scores = partition.scores(structure)
        near = (groups >= 0) & (abs(scores) <= margin)
        groups = np.where(near, groups * n_scores + scores + margin, NONE)
    sums = partition.by_answer(groups, cells.reshape(-1, len(partition.pool)), partition.rows)
    return sums.reshape(-1, n_scores, *sums.shape[1:])


def _at_root(shard: Shard, pool: Ints, scale: Scale) -> Partition:
    slots = rows_of(pool, shard.ratings.n_items)
    answers = replace(shard.ratings, times=None).keep(slots[shard.ratings.items] < len(pool))
    votes = np.where(scale.liked(answers.values), 1, -1).astype(np.int8)
    ones = np.ones((answers.n_users, 1), np.float32)
    root = np.zeros(answers.n_users, np.int64)
    return Partition(shard, pool, answers.indptr, slots[answers.items], votes, ones, root)


def _leaf_sums(partition: Partition, count: int) -> Floats:
    return np.asarray(partition.by_node(count) @ partition.rows)


def _node_indices(partition: Partition, nodes: Ints) -> Ints:
    """The index of each user's node among `nodes`, or NONE."""
    slots = np.full(max(partition.nodes.max(initial=0), nodes.max()) + 1, NONE)
    slots[nodes] = np.arange(len(nodes))
    return slots[partition.nodes]


@kernel
def add_by_answer(
    indptr: Ints, items: Ints, votes: Ints, groups: Ints, cells: Ints, rows: Floats, sums: Floats
) -> None:
    """Add rows[user] to sums[cells[group, item], liked] for each of the user's answers.

    A vote is 1 for a like and -1 for a dislike. A group or a cell of -1 is passed over.
    """
    for user in range(len(groups)):
        if groups[user] < 0:
            continue
        for at in range(indptr[user], indptr[user + 1]):
            cell = cells[groups[user], items[at]]
            if cell >= 0:
                liked = 1 if votes[at] > 0 else 0
                for column in range(rows.shape[1]):
                    sums[cell, liked, column] += rows[user, column]
