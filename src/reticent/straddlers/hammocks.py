"""The graph that joins two users when they share at least `width` items, with benefit and risk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from reticent.arrays import Ints
from reticent.data.ratings import Ratings
from reticent.metrics.estimate import Estimate
from reticent.progress import stage, with_progress
from reticent.straddlers.bridges import MAX_EXACT_USERS
from reticent.straddlers.defaults import MIN_CROWD
from reticent.straddlers.graphs import ExactHammocks, SampledHammocks
from reticent.straddlers.recommender import benefit

DEFAULT_WIDTHS = (1, 2, 5, 10, 20, 50, 100)
MAX_SPLITS = 5


@dataclass(frozen=True)
class GraphStats:
    width: int
    edges: int
    components: int
    giant: int
    """The users in the largest component."""
    reachable_people: float
    reachable_items: float
    """The share of users in the largest component, and the share of items that they rated."""
    mean_path: float | None
    """l(w), in hammocks, over connected pairs. None if there are none."""
    benefit: float | None
    risk: float | None
    """l(w) − l(w + 1), which peaks at the last width before the graph splits."""
    intervals: dict[str, tuple[float, float]]
    """The 95% interval of each figure that was sampled."""

    def figure(self, name: str) -> float | Estimate | None:
        """A field by name, with its interval if it was sampled."""
        value = getattr(self, name)
        return Estimate(value, *self.intervals[name]) if name in self.intervals else value


class Hammocks:
    def __init__(self, ratings: Ratings) -> None:
        self._ratings = ratings
        self.sampled = ratings.n_users > MAX_EXACT_USERS
        with stage("Counting shared items"):
            self.graph = SampledHammocks(ratings) if self.sampled else ExactHammocks(ratings)
        # Risk needs the next width too.
        self._components_and_path = lru_cache(maxsize=2)(self._measure_paths)

    def splits(self) -> list[int]:
        """The last widths before the largest groups break away. Unknown if sampled."""
        if not isinstance(self.graph, ExactHammocks):
            return []
        widths, sizes, _ = self.graph.joins.T
        largest = np.argsort(-sizes, kind="stable")[:MAX_SPLITS]
        return sorted(set(widths[largest[sizes[largest] >= MIN_CROWD]].tolist()))

    def default_widths(self, steps: Sequence[int] = DEFAULT_WIDTHS) -> list[int]:
        """Those of `steps` that two users could reach, and both sides of each split."""
        highest = np.sort(self._ratings.per_user())[-2:][0]
        widths = {width for width in steps if width <= highest}
        return sorted(widths.union([1], *([split, split + 1] for split in self.splits())))

    def measure(self, widths: Sequence[int]) -> list[GraphStats]:
        return [self._at(width) for width in with_progress("Measuring widths", widths)]

    def _measure_paths(self, width: int) -> tuple[Ints, Estimate | None]:
        components = self.graph.components(width)
        return components, self.graph.mean_path(width, components)

    def _at(self, width: int) -> GraphStats:
        ratings = self._ratings
        edges = self.graph.edges(width)
        components, path = self._components_and_path(width)
        next_path = self._components_and_path(width + 1)[1]
        sizes = np.bincount(components)
        in_giant = np.repeat(components == sizes.argmax(), ratings.per_user())
        items = np.count_nonzero(np.bincount(ratings.items[in_giant]))
        risk = _difference(path, next_path) if path and next_path else None
        benefits = None
        if path:
            lengths = path.value, path.high, max(path.low, 1)
            benefits = Estimate(*(benefit(width, length) for length in lengths))
        figures = {"edges": edges, "mean_path": path, "benefit": benefits, "risk": risk}
        return GraphStats(
            width=width,
            edges=round(edges.value),
            components=len(sizes),
            giant=int(sizes.max()),
            reachable_people=float(sizes.max() / ratings.n_users),
            reachable_items=float(items / np.count_nonzero(ratings.per_item())),
            mean_path=path.value if path else None,
            benefit=benefits.value if benefits else None,
            risk=risk.value if risk else None,
            intervals={
                name: (figure.low, figure.high)
                for name, figure in figures.items()
                if figure and self.sampled
            },
        )


def _difference(first: Estimate, second: Estimate) -> Estimate:
    """Of two figures from independent samples."""
    value = first.value - second.value
    margin = math.hypot(first.high - first.value, second.high - second.value)
    return Estimate(value, value - margin, value + margin)
