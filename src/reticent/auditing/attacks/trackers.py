"""Subtract exact statistics about large groups, to learn one person's attribute."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import Finding
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.metrics.outcome import Outcome
from reticent.privacy.trackers import RestrictedStatistics, track
from reticent.progress import with_progress

MOST_USERS = 20_000
MOST_RATINGS = 1_500_000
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


def run(context: AuditContext) -> Iterator[Finding]:
    if context.is_release:
        raise SkippedError("Trackers attack a statistics service, and a release is not one.")
    secret = _cheapest_secret(context)
    usable = secret.labelled & (context.source.ratings.per_user() > 0)
    if usable.sum() < 4 * MIN_SIZE:
        raise SkippedError(f"Trackers need at least {4 * MIN_SIZE} users with a known attribute.")
    sample = context.sample("The service that trackers attacked", usable, MOST_USERS, MOST_RATINGS)
    tracking = track_users(sample, *sample.attributes_named([secret.name]))
    context.results["trackers"] = tracking

    name = secret.name
    outcome = tracking.outcome
    finding = Finding.of(
        outcome,
        leak=f"Exact statistics would reveal a person's {name}",
        clear=f"Trackers recovered {name} no better than a guess",
        harm=f"would have their {name} revealed by a service of exact statistics",
        detail=f"This applies if you answer COUNT and SUM queries, even about groups of at least "
        f"{MIN_SIZE}. Knowing up to {KNOWN_ITEMS} of a person's rarest items, about "
        f"{tracking.queries:.0f} queries gave their exact {name} for {outcome.attack.value:.0%} of "
        f"{outcome.trials} targets. Guessing the commonest value gets {outcome.baseline:.0%}.",
        population=int(usable.sum()),
        remedy="Answer such queries with reticent stats, which adds noise under a budget.",
        hypothetical=True,
    )
    # The service that was attacked may not exist, so this never outranks what the data shows.
    yield replace(finding, severity="medium") if finding.severity == "high" else finding


def _cheapest_secret(context: AuditContext) -> Attribute:
    """The attribute with the fewest classes, since each class takes its own queries."""
    varied = [
        attribute
        for attribute in context.attributes()
        if len(np.unique(attribute.values[attribute.labelled])) > 1
    ]
    if not varied:
        raise SkippedError("No attribute differs between users.")
    return min(varied, key=lambda attribute: len(attribute.classes))


def track_users(data: Dataset, attribute: Attribute) -> Tracking:
    """The targets are the first labelled users, each described by their rarest items."""
    ratings = data.ratings
    raters = ratings.per_item()
    targets = np.flatnonzero(attribute.labelled & (ratings.per_user() > 0))[:TARGETS]
    statistics = RestrictedStatistics(data, min_size=MIN_SIZE)
    recovered = []
    queries = []
    for user in with_progress("Running trackers", targets.tolist()):
        items = ratings.items[ratings.span(user)]
        rarest = data.items.take(items[np.argsort(raters[items], kind="stable")[:KNOWN_ITEMS]])
        tracked = track(data, rarest.ids, attribute.name, statistics=statistics, narrow=True)
        value = tracked.value
        recovered.append(attribute.classes.index(value) if isinstance(value, str) else value)
        queries.append(len(tracked.queries))

    guesses = np.array(recovered, float)
    truth = attribute.values[targets]
    _, counts = np.unique(attribute.values[attribute.labelled], return_counts=True)
    outcome = Outcome.of_successes(
        attack=np.isclose(guesses, truth),
        control=np.isclose(guesses, np.roll(truth, 1)),
        baseline=float(counts.max() / counts.sum()),
    )
    return Tracking(attribute.name, outcome, float(np.median(queries)))


ATTACK = Attack(
    run,
    method="A statistics service that refuses small groups still gives one person away, as the "
    "difference between two large ones. The control scores each recovered value against another "
    "person.",
)
