"""Where a set of answers leads in a tree, when some on the way may be missing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.interview.trees.structure import NEITHER, NONE, Structure
from reticent.ranking.evidence import Answers, Kind

VOTES = {Kind.DISLIKE: -1, Kind.UNKNOWN: 0, Kind.LIKE: 1}


@dataclass(frozen=True, eq=False)
class Walk:
    structure: Structure
    shares: Floats
    """Nodes × slots on a screen × the shares of the node's users who (dislike, like) the item."""
    answers: Answers

    def path(self) -> Iterator[int]:
        """The nodes that ask, from the root down. Past a gap, the likeliest child is next."""
        node = 0
        while self._items(node):
            yield node
            chances = self._children(node)
            node = min(chances, key=lambda child: (-chances[child], child))

    def screen(self, available: Mask | None) -> list[int]:
        for node in self.path():
            unanswered = [item for item in self._items(node) if item not in self.answers]
            if open_items := [item for item in unanswered if available is None or available[item]]:
                return open_items
        return []

    def shares_of(self, item: int) -> list[float]:
        """The chances of a dislike and a like, for a question on the path."""
        node = next(node for node in self.path() if item in self._items(node))
        return list(self.shares[node, self._items(node).index(item)].tolist())

    def nodes(self) -> dict[int, float]:
        """The chance of each node at which the evidence runs out."""
        given = [item for item, answer in self.answers.items() if answer.kind in VOTES]
        informed: set[int] = set()
        for node in np.flatnonzero(np.isin(self.structure.items, given).any(axis=1)).tolist():
            while node != NONE and node not in informed:
                informed.add(node)
                node = int(self.structure.parents[node])
        weights = {0: 1.0}
        for node in sorted(informed):
            if weight := weights.pop(node, 0):
                for child, chance in self._children(node).items():
                    weights[child] = weight * chance
        return weights

    def user_bias(self, shrinkage: float) -> float:
        """The excess share of likes among answers too rare to have a child of their own."""
        residual, rated = 0.0, 0
        for node in self.path():
            children = self.structure.children[node]
            for slot, item in enumerate(self._items(node)):
                vote = VOTES.get(self.answers[item].kind, 0) if item in self.answers else 0
                side = NEITHER + vote * self.structure.signs[node, slot]
                dislike, like = self.shares[node, slot].tolist()
                rated += abs(vote)
                if vote and children[side] == children[NEITHER] and 0 < dislike + like < 0.5:
                    residual += (vote > 0) - like / (dislike + like)
        return residual / (rated + shrinkage)

    def _items(self, node: int) -> list[int]:
        return [item for item in self.structure.items[node].tolist() if item != NONE]

    def _children(self, node: int) -> dict[int, float]:
        """The chance of each child, if missing answers fall as those of the node's users did."""
        scores = {0: 1.0}
        for slot, item in enumerate(self._items(node)):
            sign, answer = int(self.structure.signs[node, slot]), self.answers.get(item)
            if answer is not None and answer.kind in VOTES:
                votes = {VOTES[answer.kind]: 1.0}
            else:
                dislike, like = self.shares[node, slot].tolist()
                votes = {-1: dislike, 0: max(1 - dislike - like, 0), 1: like}
            after: dict[int, float] = defaultdict(float)
            for score, chance in scores.items():
                for vote, share in votes.items():
                    after[score + sign * vote] += chance * share
            scores = after
        chances: dict[int, float] = defaultdict(float)
        for score, chance in scores.items():
            chances[int(self.structure.children[node, 1 + (score > 0) - (score < 0)])] += chance
        return chances
