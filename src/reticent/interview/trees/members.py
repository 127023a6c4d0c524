"""A shard's users on their way down a tree, and the sums over them that the driver asks for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.cohort import Cohort, Shard
from reticent.data.scale import Scale
from reticent.execution.shards import Shards
from reticent.interview.factors import rows_of
from reticent.interview.trees.shape import NONE, Shape
from reticent.kernels.answer_sums import add_by_answer


@dataclass(frozen=True, eq=False)
class Members:
    shard: Shard
    pool: Ints
    """The items that may be asked. Inside this class an item is its place in the pool."""
    indptr: Ints
    items: Ints
    votes: Ints
    rows: Floats
    """Per user: 1, to count them by, and then their sums for the objective."""
    nodes: Ints

    def scores(self, shape: Shape) -> Ints:
        """xᵀw of each user at their node."""
        signs = np.zeros((len(shape), len(self.pool)), np.int8)
        nodes, places = np.nonzero(shape.signs)
        asked = rows_of(self.pool, self.shard.ratings.n_items)[shape.items[nodes, places]]
        signs[nodes, asked] = shape.signs[nodes, places]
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


def enrol(cohort: Cohort, pool: Ints) -> Shards[Members]:
    """Everyone at the root, with no sums yet."""
    return cohort.shards.map(_enrolled, pool, cohort.scale)


def with_rows(members: Members, rows: Callable[[Shard], Floats]) -> Members:
    sums = np.hstack([members.rows[:, :1], rows(members.shard)], dtype=np.float32)
    return replace(members, rows=sums)


def without_rows(members: Members) -> Members:
    return replace(members, rows=members.rows[:, :1].copy())


def step_down(members: Members, shape: Shape) -> Members:
    children = shape.children[members.nodes, 1 + np.sign(members.scores(shape))]
    return replace(members, nodes=np.where(children == NONE, members.nodes, children))


def at_leaves(members: Members, shape: Shape) -> Members:
    for _ in shape.levels:
        members = step_down(members, shape)
    return members


def node_sums(members: Shards[Members], shape: Shape) -> Floats:
    """Each node's sum of `rows`, for members who are at the leaves."""
    return shape.add_up(members.sum(_leaf_sums, len(shape)))


def answer_counts(members: Members, nodes: Ints) -> Ints:
    """These nodes × the pool × (dislikes, likes)."""
    cells = np.arange(len(nodes) * len(members.pool)).reshape(len(nodes), -1)
    counts = members.by_answer(_places(members, nodes), cells, without_rows(members).rows)
    return counts.reshape(*cells.shape, 2).astype(np.int32)


def answer_sums(
    members: Members, shape: Shape, nodes: Ints, candidates: list[Ints], reach: int
) -> Floats:
    """Sums of `rows`, as each node's candidates in turn × scores × (dislikes, likes).

    The scores are those of the screen so far, from -reach to reach.
    """
    bands = 2 * reach + 1
    cells = np.full((len(nodes), bands, len(members.pool)), NONE)
    start = 0
    for place, items in enumerate(candidates):
        cells[place][:, items] = start + np.arange(len(items) * bands).reshape(-1, bands).T
        start += len(items) * bands
    groups = _places(members, nodes)
    if reach:
        scores = members.scores(shape)
        groups = np.where(
            (groups >= 0) & (abs(scores) <= reach), groups * bands + scores + reach, -1
        )
    sums = members.by_answer(groups, cells.reshape(-1, len(members.pool)), members.rows)
    return sums.reshape(-1, bands, *sums.shape[1:])


def _enrolled(shard: Shard, pool: Ints, scale: Scale) -> Members:
    places = rows_of(pool, shard.ratings.n_items)
    answers = replace(shard.ratings, times=None).keep(places[shard.ratings.items] < len(pool))
    votes = np.where(scale.liked(answers.values), 1, -1).astype(np.int8)
    ones, root = np.ones((answers.n_users, 1), np.float32), np.zeros(answers.n_users, np.int64)
    return Members(shard, pool, answers.indptr, places[answers.items], votes, ones, root)


def _leaf_sums(members: Members, count: int) -> Floats:
    return np.asarray(members.by_node(count) @ members.rows)


def _places(members: Members, nodes: Ints) -> Ints:
    """The place of each user's node among `nodes`, or NONE."""
    places = np.full(max(members.nodes.max(initial=0), nodes.max()) + 1, NONE)
    places[nodes] = np.arange(len(nodes))
    return places[members.nodes]
