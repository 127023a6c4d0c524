"""Algorithm 2, a level at a time, so that one pass over the users serves all of its nodes."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.execution.shards import Shards
from reticent.interview.method import Plan
from reticent.interview.trees.members import (
    Members,
    answer_counts,
    answer_sums,
    node_sums,
    step_down,
    with_rows,
    without_rows,
)
from reticent.interview.trees.objective import Objective
from reticent.interview.trees.shape import Shape
from reticent.interview.trees.splitter import Split, Splitter, merged
from reticent.progress import stage

CANDIDATES = 100
# These bound the model file and the sums that a pass returns, however many users there are.
MOST_SPLITS = 1_000
MOST_SPLITS_PER_LEVEL = 243
MOST_CANDIDATES_PER_LEVEL = 20_000


@dataclass(frozen=True, eq=False)
class Grown:
    shape: Shape
    members: Shards[Members]
    """At their leaves."""
    sums: Floats
    answers: Ints
    """Nodes × places on a screen × (dislikes, likes)."""


@dataclass(frozen=True, eq=False)
class _Node:
    sums: Floats
    profile: Floats
    path: tuple[int, ...]
    """The items that were asked on the way here."""


@dataclass(frozen=True, eq=False)
class Grower:
    plan: Plan
    pool: Ints
    information: Floats

    def grow(self, members: Shards[Members], objective: Objective) -> Grown:
        plan = self.plan
        splitter = Splitter(objective, plan.min_group, self.information, plan.price)
        members = members.map(with_rows, objective.rows)
        shape = Shape.leaves(1, plan.per_screen)
        everyone = node_sums(members, shape)[0]
        nodes = [_Node(everyone, objective.root(everyone[1:]), ())]
        answers = np.zeros((MOST_SPLITS * 3 + 1, plan.per_screen, 2), np.int64)
        level = np.array([0])
        with stage("Growing a tree", plan.questions) as advance:
            for depth in range(plan.questions):
                level = self._worth_splitting(level, nodes, shape, depth)
                if not len(level) or not len(self.pool):
                    break
                counts = dict(zip(level, members.sum(answer_counts, level), strict=True))
                splits = self._search(members, splitter, shape, nodes, counts)
                shape = _with_screens(shape, splits)
                links = shape.children.copy()
                for node, split in splits.items():
                    places = [np.flatnonzero(self.pool == item)[0] for item in split.items]
                    answers[node, : len(places)] = counts[node][places]
                    sides, children = _children(nodes[node], split, splitter)
                    links[node] = len(nodes) + sides
                    nodes += children
                level = np.arange(len(shape), len(nodes))
                shape = replace(shape, children=links).with_leaves(len(level))
                members = members.map(step_down, shape)
                advance()
        sums = np.array([node.sums for node in nodes])
        return Grown(shape, members.map(without_rows), sums, answers[: len(shape)])

    def _worth_splitting(self, level: Ints, nodes: list[_Node], shape: Shape, depth: int) -> Ints:
        """The level's largest nodes, within its share of the splits that are left."""
        left = MOST_SPLITS - np.count_nonzero(~shape.is_leaf)
        share = min(-(-left // (self.plan.questions - depth)), MOST_SPLITS_PER_LEVEL)
        users = np.array([nodes[node].sums[0] for node in level])
        largest = np.argsort(-users, kind="stable")[:share]
        return np.sort(level[largest[users[largest] >= 2 * self.plan.min_group]])

    def _search(
        self,
        members: Shards[Members],
        splitter: Splitter,
        shape: Shape,
        nodes: list[_Node],
        counts: dict[int, Ints],
    ) -> dict[int, Split]:
        """Fill the nodes' screens by forward selection, one pass for each place."""
        splits = {node: Split.of_nothing(nodes[node].sums) for node in counts}
        unfinished = list(splits)
        most = min(CANDIDATES, MOST_CANDIDATES_PER_LEVEL // len(splits))
        for place in range(self.plan.per_screen):
            candidates = [
                self._candidates(counts[node], nodes[node].path + splits[node].items)[:most]
                for node in unfinished
            ]
            # One more vote can only move a user whose score is within 1 of the boundary.
            sums = members.sum(answer_sums, shape, np.array(unfinished), candidates, min(place, 1))
            pieces = np.split(sums, np.cumsum([len(items) for items in candidates[:-1]], dtype=int))
            for node, items, answers in zip(unfinished, candidates, pieces, strict=True):
                better = splitter.extend(
                    splits[node], nodes[node].profile, self.pool[items], answers
                )
                if better:
                    splits[node] = better
            unfinished = [node for node in unfinished if len(splits[node].items) > place]
            if not unfinished:
                break
            shape = _with_screens(shape, splits)
        return {node: split for node, split in splits.items() if split.items}

    def _candidates(self, counts: Ints, asked: tuple[int, ...]) -> Ints:
        """The places in the pool of the items that a node may still ask, most rated first."""
        raters = counts.sum(axis=1)
        open_items = np.flatnonzero((raters >= self.plan.min_group) & ~np.isin(self.pool, asked))
        return open_items[np.argsort(-raters[open_items], kind="stable")]


def _with_screens(shape: Shape, splits: dict[int, Split]) -> Shape:
    items, signs = shape.items.copy(), shape.signs.copy()
    for node, split in splits.items():
        items[node, : len(split.items)] = split.items
        signs[node, : len(split.items)] = split.signs
    return Shape(items, signs, shape.children)


def _children(parent: _Node, split: Split, splitter: Splitter) -> tuple[Ints, list[_Node]]:
    """Which of the children each side leads to, and the children."""
    (sums,), (homes,) = merged(split.sides[None], splitter.min_group)
    kept, sides = np.unique(homes, return_inverse=True)
    profiles = splitter.objective.profiles(sums[kept, 1:], parent.profile)
    path = parent.path + split.items
    return sides, [_Node(*child, path) for child in zip(sums[kept], profiles, strict=True)]
