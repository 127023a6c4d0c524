"""What an audit returns. Field names are also the keys of `reticent audit --json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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
from reticent.workflows.auditing.findings import Finding
from reticent.workflows.auditing.settings import AuditSettings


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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Audit:
    """An attack that did not run leaves None or nothing, and its reason in `skipped`."""

    findings: tuple[Finding, ...]
    """Worst first."""
    limits: tuple[Limit, ...]
    passed: bool
    """Whether every stated limit holds."""
    skipped: Mapping[str, str]
    notes: tuple[str, ...]

    attributes: Mapping[str, Inference] = field(default_factory=dict)
    unique: Match | None = None
    """The figure that `max_unique` limits."""
    reidentification: tuple[Match, ...] = ()
    straddlers: tuple[Straddler, ...] = ()
    """Those who are exposed."""
    smallest_crowd: int | None = None
    probing: Outcome | None = None
    trackers: Tracking | None = None
    transcripts: Mapping[str, Outcome] = field(default_factory=dict)
    membership: Membership | None = None
    usefulness: Usefulness | None = None

    settings: AuditSettings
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
