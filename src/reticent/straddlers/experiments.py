"""The hammock graph at chosen widths, and the experiments of Ramakrishnan et al. (2001) on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.arrays import Array, Ints
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.errors import ReticentError
from reticent.metrics.estimate import Bootstrap, Estimate
from reticent.progress import with_progress
from reticent.straddlers.crossings import check_width
from reticent.straddlers.graphs import ExactHammocks
from reticent.straddlers.hammocks import GraphStats, Hammocks
from reticent.straddlers.incidence import Incidence
from reticent.straddlers.neighbours import MAX_PATH_LENGTH, History
from reticent.straddlers.recommender import Recommender, benefit

TRIALS = 5000
WIDTH_GROUPS = 8
MIN_TRIALS = 5
NEWCOMER_RATINGS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100)
POPULARITY_QUANTILES = (0.0, 0.3, 0.7, 1.0)
NAMED_FROM = 10
CLUBS_SPLIT = 8
"""The last width at which `three_clubs` hold together, here and in the paper."""

MAX_WIDTHS = 1000
PLOTTED_WIDTHS = (*range(1, 10), *range(10, 30, 2), *range(30, 60, 5), 60, 70, 85, 100, 125, 150)
EXPERIMENT_USERS = 8000
EXPERIMENT_RATINGS = 1_200_000


@dataclass(frozen=True)
class ErrorGroup:
    """The mean absolute error of a group of leave-one-out predictions."""

    x: float
    """The group's median hammock width, or its path length."""
    trials: int
    error: Estimate
    baseline: Estimate
    """Of predicting the same ratings by the item's mean."""


@dataclass(frozen=True)
class BenefitCurve:
    title: str
    """Empty if so few rated the item that its name would tell of them."""
    raters: int
    ratings: tuple[int, ...]
    benefits: tuple[float, ...]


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
    width = horting_width(graph)
    rated = not data.scale.implicit
    return Experiments(
        users=len(data.users),
        error_by_width=error_by_width(data) if rated else [],
        horting_width=width,
        error_by_length=error_by_length(data, width) if rated else [],
        benefit_by_ratings=benefit_by_ratings(data, graph),
        shapes=rows if whole.sampled else whole.measure(whole.default_widths(PLOTTED_WIDTHS)),
        three_clubs=Hammocks(three_clubs()).measure(range(1, 13)),
    )


def error_by_width(data: Dataset) -> list[ErrorGroup]:
    """Figure 4: LikeMinds-style predictions, grouped by the hammock to the best neighbour."""
    trials = _leave_one_out(data, "likeminds", 1)
    if not len(trials):
        return []
    edges = np.quantile(trials["width"], np.arange(1, WIDTH_GROUPS) / WIDTH_GROUPS)
    return _grouped(trials, np.searchsorted(edges, trials["width"]), "width")


def error_by_length(data: Dataset, width: int) -> list[ErrorGroup]:
    """Figure 5: horting predictions, grouped by the hammocks on the shortest path."""
    trials = _leave_one_out(data, "horting", width)
    return _grouped(trials, trials["length"], "length")


def horting_width(graph: ExactHammocks) -> int:
    """The widest at which a quarter of the users hold together, as at the paper's 113."""
    widths, _, giants = graph.joins.T
    return int(widths[4 * giants >= len(graph.overlaps)].max(initial=1))


def benefit_by_ratings(data: Dataset, graph: ExactHammocks) -> list[BenefitCurve]:
    """Figure 7: the best w / l² to four items, as a newcomer rates others, drawn by popularity."""
    incidence = Incidence(data.ratings)
    popularity = incidence.popularity
    ranked = np.argsort(-popularity, kind="stable")[: np.count_nonzero(popularity)]
    targets = ranked[np.unique((np.array(POPULARITY_QUANTILES) * (len(ranked) - 1)).astype(int))]
    rest = np.setdiff1d(ranked, targets)
    picks = rest[
        np.argsort(np.random.default_rng(0).exponential(size=len(rest)) / popularity[rest])
    ]
    counts = tuple(count for count in NEWCOMER_RATINGS if count <= len(picks))

    best = np.zeros((len(targets), len(counts)))
    for column, count in enumerate(counts):
        # The narrowest hammock on the widest path of each length, from the newcomer to each user.
        widths = incidence.by_item.take_users(picks[:count]).per_item().astype(graph.overlaps.dtype)
        for length in range(1, MAX_PATH_LENGTH + 1):
            reached = [benefit(widths[incidence.raters(item)].max(), length) for item in targets]
            best[:, column] = np.maximum(best[:, column], reached)
            widths = np.array([np.minimum(widths, row).max() for row in graph.overlaps])
    titles = [data.titles[item] if popularity[item] >= NAMED_FROM else "" for item in targets]
    return [
        BenefitCurve(title, int(popularity[item]), counts, tuple(row.tolist()))
        for title, item, row in zip(titles, targets, best, strict=True)
    ]


def three_clubs() -> Ratings:
    """The paper's data for Figure 8, as far as it can be told: three clubs and three straddlers.

    The b-th of a club's 200 people rates the first ⌈75 b^−e⌉ of its 75 items, where e leaves the
    last with 15. The straddlers rate the first 8, 7 and 6 items of every club.
    The paper also says that nobody rates more than 15, which its own formula contradicts.
    """
    counts = np.ceil(75 * np.arange(1, 201) ** (-np.log(5) / np.log(200)) - 1e-9)
    members = np.kron(np.eye(3), np.arange(75) < counts[:, None])
    straddlers = np.tile(np.arange(75) < np.array([[8], [7], [6]]), 3)
    rated = np.vstack([members, straddlers])
    users, items = np.nonzero(rated)
    return Ratings.from_triples(users, items, np.ones(len(users)), (len(rated), 3 * 75))


_TRIAL = np.dtype(
    [("user", int), ("width", int), ("length", int), ("error", float), ("baseline", float)]
)


def _leave_one_out(data: Dataset, method: str, width: int) -> Array:
    """Mask a random rating and predict it from the rest. Those with no prediction are left out."""
    ratings = data.ratings
    users = data.ratings.users()
    graph = Incidence(ratings)
    recommender = Recommender(graph, data.scale, method, width)
    sums = np.bincount(ratings.items, ratings.values)
    possible = (ratings.per_user()[users] > width) & (graph.popularity[ratings.items] > 1)
    masked = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(possible))[:TRIALS])
    trials = []
    for at in with_progress(f"Leaving ratings out ({method})", masked):
        user = users[at]
        item = ratings.items[at]
        rating = ratings.values[at]
        history = History.of(ratings, user)
        answers = recommender.predict(history.keep(history.items != item), np.array([item]))
        if found := next((answer for answer in answers if len(answer.items)), None):
            path = found.path(0)
            item_mean = (sums[item] - rating) / (graph.popularity[item] - 1)
            errors = abs(found.predicted[0] - rating), abs(item_mean - rating)
            trials.append((user, path[-1][1], len(path), *errors))
    return np.array(trials, _TRIAL)


def _grouped(trials: Array, groups: Ints, x: str) -> list[ErrorGroup]:
    rows = []
    for group in np.unique(groups):
        members = trials[groups == group]
        users = np.unique(members["user"], return_inverse=True)[1]
        bootstrap = Bootstrap(users.max() + 1, seed=0)
        count = bootstrap.total(np.bincount(users))
        error, baseline = (
            (bootstrap.total(np.bincount(users, members[name])) / count).estimate()
            for name in ("error", "baseline")
        )
        if error and baseline and len(members) >= MIN_TRIALS:
            rows.append(ErrorGroup(float(np.median(members[x])), len(members), error, baseline))
    return rows
