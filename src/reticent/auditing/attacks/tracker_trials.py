"""Run trackers against many users, to see how often a minimum query size fails to hide one."""

from dataclasses import dataclass

import numpy as np

from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.metrics.outcome import Outcome
from reticent.privacy.restricted_statistics import RestrictedStatistics
from reticent.privacy.trackers import track
from reticent.progress import stage

TARGETS = 100
KNOWN_ITEMS = 8
MIN_SIZE = 10


@dataclass(frozen=True)
class Tracking:
    attribute: str
    outcome: Outcome
    """The share of targets whose value came out exactly. The control scores each recovered value
    against another target, and the baseline always guesses the commonest."""
    queries: float
    """The median number of queries per target."""


def track_users(data: Dataset, attribute: Attribute) -> Tracking:
    """The targets are the first labelled users, each described by their rarest items."""
    ratings, raters = data.ratings, data.ratings.per_item()
    targets = np.flatnonzero(attribute.labelled & (ratings.per_user() > 0))[:TARGETS]
    statistics = RestrictedStatistics(data, min_size=MIN_SIZE)
    recovered, queries = [], []
    with stage("Running trackers", len(targets)) as advance:
        for user in targets.tolist():
            items = ratings.items[ratings.span(user)]
            rarest = items[np.argsort(raters[items], kind="stable")[:KNOWN_ITEMS]]
            tracked = track(
                data,
                data.items.take(rarest).ids,
                attribute.name,
                statistics=statistics,
                narrow=True,
            )
            value = tracked.value
            recovered.append(attribute.classes.index(value) if isinstance(value, str) else value)
            queries.append(len(tracked.queries))
            advance()

    guesses, truth = np.array(recovered, float), attribute.values[targets]
    counts = np.unique(attribute.values[attribute.labelled], return_counts=True)[1]
    outcome = Outcome.of_successes(
        attack=np.isclose(guesses, truth),
        control=np.isclose(guesses, np.roll(truth, 1)),
        baseline=float(counts.max() / counts.sum()),
    )
    return Tracking(attribute.name, outcome, float(np.median(queries)))
