"""The audit's attack on a service that answers exact statistics."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reticent.auditing.attacks.tracker_trials import KNOWN_ITEMS, MIN_SIZE, track_users
from reticent.auditing.context import AuditContext, SkippedError
from reticent.auditing.findings import Finding

MOST_USERS, MOST_RATINGS = 20_000, 1_500_000
METHOD = (
    "A statistics service that refuses small groups still gives one person away, as the difference "
    "between two large ones. The control scores each recovered value against another person."
)


def run(context: AuditContext) -> Iterator[Finding]:
    """Against the attribute with the fewest classes, since each class takes its own queries."""
    if context.is_release:
        raise SkippedError("Trackers attack a statistics service, and a release is not one.")
    varied = [
        each for each in context.attributes() if len(np.unique(each.values[each.labelled])) > 1
    ]
    if not varied:
        raise SkippedError("No attribute differs between users.")
    secret = min(varied, key=lambda attribute: len(attribute.classes))
    usable = secret.labelled & (context.source.ratings.per_user() > 0)
    if usable.sum() < 4 * MIN_SIZE:
        raise SkippedError(f"Trackers need at least {4 * MIN_SIZE} users with a known attribute.")
    sample = context.sample("The service that trackers attacked", usable, MOST_USERS, MOST_RATINGS)
    tracking = context.results["trackers"] = track_users(
        sample, *sample.attributes_named([secret.name])
    )

    name, outcome = secret.name, tracking.outcome
    finding = Finding.of(
        outcome,
        leak=f"Exact statistics would reveal a person's {name}",
        clear=f"Trackers recovered {name} no better than a guess",
        detail=f"This applies if you answer COUNT and SUM queries, even about groups of at least "
        f"{MIN_SIZE}. Knowing up to {KNOWN_ITEMS} of a person's rarest items, about "
        f"{tracking.queries:.0f} queries gave their exact {name} for {outcome.attack.value:.0%} of "
        f"{outcome.trials} targets. Guessing the commonest value gets {outcome.baseline:.0%}.",
        population=int(usable.sum()),
        remedy="Answer under a differential-privacy budget.",
        command="reticent stats DATA --count",
    )
    # The service that was attacked may not exist, so this never outranks what the data shows.
    yield replace(finding, severity="medium") if finding.severity == "high" else finding
