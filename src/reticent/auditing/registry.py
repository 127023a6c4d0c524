"""Every attack that an audit can run. Adding one takes a function and a line in `ATTACKS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from reticent.auditing import (
    attributes,
    interview,
    recommender,
    reidentification,
    straddlers,
    trackers,
)
from reticent.auditing.context import AuditContext
from reticent.auditing.findings import Finding


@dataclass(frozen=True)
class Attack:
    run: Callable[[AuditContext], Iterable[Finding]]
    """Raises `SkippedError` if the data does not allow the attack."""
    method: str
    """How it works, for the reader of a report."""
    limit: str | None = None
    """The setting that it checks its figures against, with `AuditContext.check_limit`."""
    needs: str | None = None
    """The argument of `audit` without which there is nothing to attack."""
    on_request: bool = False
    """It runs whenever `needs` is given, and otherwise is not missed."""


ATTACKS = {
    "attributes": Attack(attributes.run, attributes.METHOD, "max_auc"),
    "reidentification": Attack(reidentification.run, reidentification.METHOD, "max_unique"),
    "straddlers": Attack(straddlers.count, straddlers.METHOD, "min_crowd"),
    "probing": Attack(straddlers.probe, straddlers.PROBING_METHOD),
    "trackers": Attack(trackers.run, trackers.METHOD),
    "transcripts": Attack(interview.transcripts, interview.TRANSCRIPTS_METHOD, "max_auc", "model"),
    "membership": Attack(
        interview.membership, interview.MEMBERSHIP_METHOD, "max_membership", "model"
    ),
    "vectors": Attack(
        recommender.vectors, recommender.VECTORS_METHOD, "max_auc", "user_vectors", on_request=True
    ),
    "recommendations": Attack(
        recommender.lists, recommender.LISTS_METHOD, "max_auc", "recommendations", on_request=True
    ),
}
DEFAULT_ATTACKS = tuple(name for name, attack in ATTACKS.items() if not attack.on_request)

# How each argument that an attack `needs` is read and checked against the data.
READERS: dict[str, Callable[[Any, AuditContext], Any]] = {
    "model": interview.read_model,
    "user_vectors": recommender.read_user_vectors,
    "recommendations": recommender.read_lists,
}
