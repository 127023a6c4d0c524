"""The hammock graph at chosen widths, and the paper's experiments on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.straddlers import experiments
from reticent.straddlers.crossings import check_width
from reticent.straddlers.experiments import BenefitCurve, ErrorGroup
from reticent.straddlers.hammocks import GraphStats, Hammocks
from reticent.straddlers.overlaps import ExactHammocks

MAX_WIDTHS = 1000
PLOTTED_WIDTHS = (*range(1, 10), *range(10, 30, 2), *range(30, 60, 5), 60, 70, 85, 100, 125, 150)
EXPERIMENT_USERS = 8000
EXPERIMENT_RATINGS = 1_200_000


@dataclass(frozen=True)
class Experiments:
    users: int
    """How many users the errors and benefits were measured on. Large data is sampled."""
    error_by_width: list[ErrorGroup]
    horting_width: int
    error_by_length: list[ErrorGroup]
    benefit_by_ratings: list[BenefitCurve]
    shapes: list[GraphStats]
    three_clubs: list[GraphStats]


@dataclass(frozen=True)
class HammockStudy:
    users: int
    sampled: bool
    """Whether edges, mean path, benefit and risk are estimates. The rest is always exact."""
    splits: list[int]
    """The last widths before a group of 10 or more breaks away. Not sought if sampled."""
    widths: list[GraphStats]
    experiments: Experiments | None


def parse_widths(text: str) -> list[int]:
    """Numbers and ranges, as in 1,5,16-20."""
    widths: set[int] = set()
    for part in text.split(","):
        first, _, last = part.partition("-")
        try:
            low, high = (int(first), int(last)) if first.strip() and last else (int(part),) * 2
        except ValueError:
            raise ReticentError(f"{part!r} is not a width. Write them as in 1,5,16-20.") from None
        check_width(low)
        check_width(high)
        widths.update(range(min(low, high), max(low, high) + 1)[: MAX_WIDTHS + 1])
        if len(widths) > MAX_WIDTHS:
            raise ReticentError(f"The limit is {MAX_WIDTHS:,} widths at a time. Ask for fewer.")
    return sorted(widths)


def hammocks(
    data: Dataset, *, widths: Sequence[int] | None = None, with_experiments: bool = False
) -> HammockStudy:
    graph = Hammocks(data.ratings)
    rows = graph.measure(widths or graph.default_widths())
    found = _run_experiments(data, graph, rows) if with_experiments else None
    return HammockStudy(len(data.users), graph.sampled, graph.splits(), rows, found)


def _run_experiments(data: Dataset, whole: Hammocks, rows: list[GraphStats]) -> Experiments:
    share = min(EXPERIMENT_USERS / len(data.users), EXPERIMENT_RATINGS / len(data.ratings))
    graph = whole.graph
    if share < 1 or not isinstance(graph, ExactHammocks):
        drawn = np.random.default_rng(0).permutation(len(data.users))
        data = data.take_users(np.sort(drawn[: max(int(share * len(drawn)), 2)]))
        graph = ExactHammocks(data.ratings)
    width = experiments.horting_width(graph)
    rated = not data.scale.implicit
    return Experiments(
        users=len(data.users),
        error_by_width=experiments.error_by_width(data) if rated else [],
        horting_width=width,
        error_by_length=experiments.error_by_length(data, width) if rated else [],
        benefit_by_ratings=experiments.benefit_by_ratings(data, graph),
        shapes=rows if whole.sampled else whole.measure(whole.default_widths(PLOTTED_WIDTHS)),
        three_clubs=Hammocks(experiments.three_clubs()).measure(range(1, 13)),
    )
