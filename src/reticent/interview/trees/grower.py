"""Algorithm 2, a level at a time, so that one pass over the users serves all of its nodes."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.shards import Shards
from reticent.interview.settings import Settings
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.node_sums import NodeCounter
from reticent.interview.trees.objective import Objective
from reticent.interview.trees.partition import (
    Partition,
    answer_counts,
    answer_sums,
    step_down,
    sum_by_node,
    with_rows,
    without_rows,
)
from reticent.interview.trees.splitter import SplitInfo, Splitter, merge_small_sides
from reticent.interview.trees.structure import Structure
from reticent.progress import with_progress


@dataclass(frozen=True, eq=False)
class GrownTree(NodeCounter):
    """A tree with its training users at the leaves."""

    sums: Floats
    answers: Ints
    """Nodes × slots on a screen × (dislikes, likes)."""


@dataclass(frozen=True, eq=False)
class _Node:
    sums: Floats
    profile: Floats
    path: tuple[int, ...]
    """The items that were asked on the way here."""


@dataclass(frozen=True, eq=False)
class Grower:
    settings: Settings
    config: TreeConfig
    pool: Ints
    information: Floats
    penalty: float = 0.0

    def grow(self, partition: Shards[Partition], objective: Objective) -> GrownTree:
        settings = self.settings
        splitter = Splitter(objective, settings.min_group, self.information, self.penalty)
        partition = partition.map(with_rows, objective.rows)
        structure = Structure.leaves(1, settings.per_screen)
        everyone = sum_by_node(partition, structure)[0]
        nodes = [_Node(everyone, objective.root(everyone[1:]), ())]
        answers = np.zeros((self.config.max_splits * 3 + 1, settings.per_screen, 2), np.int64)
        level = np.array([0])
        for depth in with_progress("Growing a tree", range(settings.questions)):
            level = self._nodes_to_split(level, nodes, structure, depth)
            if not len(level) or not len(self.pool):
                break
            counts = dict(zip(level, partition.sum(answer_counts, level), strict=True))
            splits = self._search(partition, splitter, structure, nodes, counts)
            structure = _with_screens(structure, splits)
            links = structure.children.copy()
            for node, split in splits.items():
                slots = [np.flatnonzero(self.pool == item)[0] for item in split.items]
                answers[node, : len(slots)] = counts[node][slots]
                sides, children = _children(nodes[node], split, splitter)
                links[node] = len(nodes) + sides
                nodes += children
            level = np.arange(len(structure), len(nodes))
            structure = replace(structure, children=links).with_leaves(len(level))
            partition = partition.map(step_down, structure)
        sums, partition = np.array([node.sums for node in nodes]), partition.map(without_rows)
        return GrownTree(structure, partition, settings.min_group, sums, answers[: len(structure)])

    def _nodes_to_split(
        self, level: Ints, nodes: list[_Node], structure: Structure, depth: int
    ) -> Ints:
        """The level's largest nodes, within its share of the splits that are left."""
        left = self.config.max_splits - np.count_nonzero(~structure.is_leaf)
        share = min(-(-left // (self.settings.questions - depth)), self.config.max_splits_per_level)
        users = np.array([nodes[node].sums[0] for node in level])
        largest = np.argsort(-users, kind="stable")[:share]
        return np.sort(level[largest[users[largest] >= 2 * self.settings.min_group]])

    def _search(
        self,
        partition: Shards[Partition],
        splitter: Splitter,
        structure: Structure,
        nodes: list[_Node],
        counts: dict[int, Ints],
    ) -> dict[int, SplitInfo]:
        """Fill the nodes' screens by forward selection, one pass for each slot."""
        splits = {node: SplitInfo.empty(nodes[node].sums) for node in counts}
        unfinished = list(splits)
        limit = min(self.config.max_candidates, self.config.max_candidates_per_level // len(splits))
        for slot in range(self.settings.per_screen):
            candidates = [
                self._candidates(counts[node], nodes[node].path + splits[node].items)[:limit]
                for node in unfinished
            ]
            # One more vote can only move a user whose score is within 1 of the boundary.
            margin = min(slot, 1)
            sums = partition.sum(answer_sums, structure, np.array(unfinished), candidates, margin)
            pieces = np.split(sums, np.cumsum([len(items) for items in candidates[:-1]], dtype=int))
            for node, items, answers in zip(unfinished, candidates, pieces, strict=True):
                profile = nodes[node].profile
                splits[node] = splitter.extend(splits[node], profile, self.pool[items], answers)
            unfinished = [node for node in unfinished if len(splits[node].items) > slot]
            if not unfinished:
                break
            structure = _with_screens(structure, splits)
        return {node: split for node, split in splits.items() if split.items}

    def _candidates(self, counts: Ints, asked: tuple[int, ...]) -> Ints:
        """The positions in the pool of the items that a node may still ask, most rated first."""
        raters = counts.sum(axis=1)
        open_items = np.flatnonzero(
            (raters >= self.settings.min_group) & ~np.isin(self.pool, asked)
        )
        return open_items[np.argsort(-raters[open_items], kind="stable")]


def _with_screens(structure: Structure, splits: dict[int, SplitInfo]) -> Structure:
    items, signs = structure.items.copy(), structure.signs.copy()
    for node, split in splits.items():
        items[node, : len(split.items)] = split.items
        signs[node, : len(split.items)] = split.signs
    return Structure(items, signs, structure.children)


def _children(parent: _Node, split: SplitInfo, splitter: Splitter) -> tuple[Ints, list[_Node]]:
    """Which of the children each side leads to, and the children."""
    (sums,), (destinations,) = merge_small_sides(split.sides[None], splitter.min_group)
    kept, sides = np.unique(destinations, return_inverse=True)
    profiles = splitter.objective.profiles(sums[kept, 1:], parent.profile)
    path = parent.path + split.items
    return sides, [_Node(*child, path) for child in zip(sums[kept], profiles, strict=True)]
