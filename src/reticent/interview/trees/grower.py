"""Grow a tree: `Splitter` fills one node's screen (equation 11), and `Grower` is algorithm 2.

It grows a level at a time, so that one pass over the users serves all of the level's nodes.
"""

from dataclasses import dataclass, replace

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.data.shards import Shards
from reticent.interview.settings import Settings
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.node_means import NodeCounter
from reticent.interview.trees.objectives import Objective
from reticent.interview.trees.partition import (
    Partition,
    answer_counts,
    answer_sums,
    step_down,
    sum_by_node,
    with_rows,
    without_rows,
)
from reticent.interview.trees.structure import AGAINST, FOR, NEITHER, SIDES, Structure
from reticent.progress import with_progress

# Gains closer than this share of the best are equal, so that rounding never picks a question.
TIE = 1e-7


@dataclass(frozen=True, eq=False)
class SplitInfo:
    items: tuple[int, ...]
    signs: tuple[int, ...]
    sides: Floats
    """The sums of each side's users. Column 0 counts them."""
    gain: float

    @classmethod
    def empty(cls, sums: Floats) -> "SplitInfo":
        sides = np.zeros((len(SIDES), len(sums)))
        sides[NEITHER] = sums
        return cls((), (), sides, 0.0)


@dataclass(frozen=True, eq=False)
class Splitter:
    objective: Objective
    min_group: int
    information: Floats
    """What each item's answer says about the protected attributes."""
    penalty: float

    def extend(self, split: SplitInfo, profile: Floats, items: Ints, answers: Floats) -> SplitInfo:
        """The best split with one more of `items`, given their `answer_sums`, or else `split`."""
        # Turning the first sign only swaps two children.
        signs = np.array([1, -1] if split.items else [1])
        sides = np.concatenate([_moved(split.sides, answers[:, :, ::sign]) for sign in signs])
        items, signs = np.tile(items, len(signs)), np.repeat(signs, len(items))
        screens = np.column_stack([np.tile(np.array(split.items, int), (len(items), 1)), items])

        children, destinations = merge_small_sides(sides, self.min_group)
        gains = self.objective.gains(children[:, :, 1:], profile, screens).sum(axis=1)
        divides = destinations.min(axis=1) < destinations.max(axis=1)
        useful = np.flatnonzero(divides & (gains > split.gain * (1 + TIE) + TIE))
        if not len(useful):
            return split
        benefit = gains[useful] - split.gain
        leak = self.information[items[useful]]
        scores = benefit / benefit.max() - self.penalty * leak / (leak.max() or 1)
        tied = useful[scores >= scores.max() - TIE]
        best = tied[np.argmin(items[tied])]
        return SplitInfo(
            (*split.items, int(items[best])),
            (*split.signs, int(signs[best])),
            sides[best].copy(),
            float(gains[best]),
        )


def merge_small_sides(sides: Floats, min_group: int) -> tuple[Floats, Ints]:
    """Splits × sides, after each side with too few users has joined another, and which that is.

    It joins the undecided users if they are enough, and else the largest side.
    """
    users = sides[:, :, 0]
    small = users < min_group
    fallbacks = np.where(small[:, NEITHER], users.argmax(axis=1), NEITHER)
    destinations = np.where(small, fallbacks[:, None], SIDES)
    joins = destinations[:, None, :] == np.array(SIDES)[:, None]
    return joins.astype(float) @ sides, destinations


def _moved(sides: Floats, answers: Floats) -> Floats:
    """The sides' sums once each candidate's vote is added to its raters' scores."""
    down = answers[:, :, 0]
    up = answers[:, :, 1]
    zero = answers.shape[1] // 2
    moved = np.empty((len(answers), *sides.shape))
    moved[:, AGAINST] = sides[AGAINST] + down[:, zero]
    moved[:, FOR] = sides[FOR] + up[:, zero]
    if zero:
        moved[:, AGAINST] -= up[:, zero - 1]
        moved[:, FOR] -= down[:, zero + 1]
    moved[:, NEITHER] = sides.sum(axis=0) - moved[:, AGAINST] - moved[:, FOR]
    return moved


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
        sums = np.array([node.sums for node in nodes])
        partition = partition.map(without_rows)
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
    items = structure.items.copy()
    signs = structure.signs.copy()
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
