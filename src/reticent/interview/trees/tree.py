"""A trained tree, as flat arrays with a row per node, and where a person's answers lead in it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.schema import Schema
from reticent.data.stored import stored_floats, stored_ints
from reticent.interview.profiles import ProfileInterviewer, first_open
from reticent.interview.settings import Settings
from reticent.interview.targets import target_spans
from reticent.interview.trees.config import TreeConfig
from reticent.interview.trees.structure import NEITHER, NONE, SIDES, Structure
from reticent.ranking.evidence import Answer, Answers, Evidence, Kind

VOTES = {Kind.DISLIKE: -1, Kind.UNKNOWN: 0, Kind.LIKE: 1}


class Tree(ProfileInterviewer):
    config: TreeConfig

    def __init__(
        self, arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: TreeConfig
    ) -> None:
        super().__init__(arrays, schema, settings, config)
        self.structure = _stored_structure(arrays, schema, settings)
        nodes = len(self.structure)
        self._read_profiles(nodes)
        self.users = stored_ints(arrays, "users", range(2**31), nodes)
        self.shares = stored_floats(arrays, "shares", nodes, settings.per_screen, 2)
        # How far a like's rating lies above a dislike's.
        self.like_gap = float(stored_floats(arrays, "like_gap", 1)[0])
        # The probability of each class, or the mean of a number.
        self.exposures = stored_floats(arrays, "exposures", nodes, schema.n_targets)
        self.deviations = stored_floats(arrays, "deviations", nodes, schema.n_targets)
        chances = [self.shares] + [
            self.exposures[:, span]
            for name, span in target_spans(schema.attributes).items()
            if schema.attributes[name]
        ]
        if any((table < 0).any() or (table.sum(axis=-1) > 1.001).any() for table in chances):
            raise ValueError("the tree holds chances that are not chances")

    def believe(self, evidence: Evidence) -> "TreeBelief":
        return TreeBelief(self, evidence, self._walk(evidence))

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        return self._within_length(self._walk(evidence).screen(available), evidence)

    def _walk(self, evidence: Evidence) -> "Walk":
        return Walk(self.structure, self.shares, evidence.with_favourites)


@dataclass(frozen=True, eq=False)
class TreeBelief:
    """The mean over the nodes that the answers may lead to. With no gap in them, there is one."""

    tree: Tree
    evidence: Evidence
    walk: "Walk"

    def ratings(self, items: Ints) -> Floats:
        bias = self.tree.like_gap * self.walk.user_bias(self.tree.config.bias_shrinkage)
        return self.tree.predictor.ratings(self._mean(self.tree.profiles), items, bias)

    def scores(self) -> Floats:
        return self.tree.predictor.scores(self._mean(self.tree.like_profiles), self.walk.answers)

    def exposure(self, attribute: str) -> Floats:
        return self.tree.associations.exposure(self._guess(attribute), attribute, self.evidence)

    def _guess(self, attribute: str) -> Floats:
        attributes = self.tree.schema.attributes
        span = target_spans(attributes)[attribute]
        means = self.tree.exposures[:, span]
        mean = self._mean(means)
        if attributes[attribute]:
            return np.asarray(mean / (mean.sum() or 1))
        variance = self._mean(self.tree.deviations[:, span] ** 2 + (means - mean) ** 2)
        return np.concatenate([mean, np.sqrt(variance)])

    def answer_probabilities(self, item: int) -> Mapping[Answer, float]:
        dislike, like = self.walk.shares_of(item)
        shares = {Kind.UNKNOWN: 1 - dislike - like, Kind.DISLIKE: dislike, Kind.LIKE: like}
        return {Answer(kind): share for kind, share in shares.items() if share > 0}

    @cached_property
    def _weights(self) -> dict[int, float]:
        return self.walk.nodes()

    def _mean(self, table: Floats) -> Floats:
        terms = (weight * table[node] for node, weight in sorted(self._weights.items()))
        return np.asarray(sum(terms))


def _stored_structure(arrays: Mapping[str, Array], schema: Schema, settings: Settings) -> Structure:
    items = stored_ints(arrays, "items", range(NONE, schema.n_items), None, settings.per_screen)
    nodes = len(items)
    signs = stored_ints(arrays, "signs", range(-1, 2), *items.shape)
    children = stored_ints(arrays, "children", range(NONE, nodes), nodes, len(SIDES))
    asks = (items != NONE).any(axis=1, keepdims=True)
    # A link that led upwards would make a walk endless.
    linked = np.where(asks, children > np.arange(nodes)[:, None], children == NONE)
    if not nodes or not linked.all():
        raise ValueError("the nodes are not linked as a tree")
    return Structure(items, signs, children)


@dataclass(frozen=True, eq=False)
class Walk:
    """Where a set of answers leads in a tree, when some on the way may be missing."""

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
        return first_open(map(self._items, self.path()), self.answers, available)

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
        residual = 0.0
        rated = 0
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
            sign = int(self.structure.signs[node, slot])
            answer = self.answers.get(item)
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
