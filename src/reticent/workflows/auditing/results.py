"""What an audit returns. Field names are also the keys of `reticent audit --json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from reticent.arrays import Floats
from reticent.attacks.attributes import Inference
from reticent.attacks.membership import Membership
from reticent.attacks.outcome import Outcome
from reticent.attacks.reidentification import Match
from reticent.attacks.tracker_trials import Tracking
from reticent.data.dataset import Source
from reticent.errors import LimitError
from reticent.graph.straddlers import Straddler
from reticent.measures.usefulness import Usefulness
from reticent.workflows.auditing.settings import AuditSettings

Severity: TypeAlias = Literal["high", "medium", "low", "none"]


@dataclass(frozen=True)
class Finding:
    attack: str
    severity: Severity
    size: float
    """How far the attack gets from a blind guess (0) to certainty (1)."""
    figure: str
    """Its size as people read it, such as "AUC 0.87"."""
    title: str
    detail: str
    remedy: str = ""
    command: str = ""


@dataclass(frozen=True)
class Limit:
    """One figure that a stated limit applies to."""

    flag: str
    limit: float
    subject: str
    value: float | None
    """None if there is no crowd to count, because nobody straddles."""
    broken: bool

    def __str__(self) -> str:
        return f"{self.flag} {self.limit:g}: {self.subject} is {self.value:.4g}"


@dataclass(frozen=True)
class Subject:
    """What was audited."""

    ratings: int
    users: int
    items: int
    is_release: bool
    model: str | None
    inputs: tuple[Source, ...]
    reading_notes: tuple[str, ...]
    """What was merged, dropped or left out while reading."""


@dataclass(frozen=True, eq=False)
class Risks:
    """Columns with one entry per user of the source. NaN is not measured, or does not apply."""

    users: tuple[str, ...]
    columns: Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Measurements:
    """An attack that did not run leaves None or nothing, and its reason in `skipped`."""

    attributes: Mapping[str, Inference]
    unique: Match | None
    """The figure that `max_unique` limits."""
    reidentification: tuple[Match, ...]
    straddlers: tuple[Straddler, ...]
    """Those who are exposed."""
    smallest_crowd: int | None
    probing: Outcome | None
    trackers: Tracking | None
    transcripts: Mapping[str, Outcome]
    membership: Membership | None
    usefulness: Usefulness | None
    skipped: Mapping[str, str]
    settings: AuditSettings


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Measurements):
    findings: tuple[Finding, ...]
    """Worst first."""
    limits: tuple[Limit, ...]
    passed: bool
    """Whether every stated limit holds."""
    notes: tuple[str, ...]
    subject: Subject
    version: str
    risks: Risks = field(repr=False)

    def check(self) -> None:
        """Raise an error that names each broken limit, if there is any."""
        if broken := [str(limit) for limit in self.limits if limit.broken]:
            raise LimitError("\n  ".join(["The audit breaks these limits:", *broken]))

    def __repr__(self) -> str:
        lines = (f"  {finding.severity}: {finding.title}" for finding in self.findings)
        return "\n".join([f"<Audit of {self.subject.ratings:,} ratings", *lines]) + ">"
