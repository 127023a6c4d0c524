"""What an audit returns. Field names are also the keys of `reticent audit --json`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from reticent.arrays import Floats
from reticent.auditing.annex import Annex
from reticent.auditing.attacks.attributes import AttributeFinding
from reticent.auditing.attacks.erasure import Erasure
from reticent.auditing.attacks.membership import Membership
from reticent.auditing.attacks.reidentification import Match
from reticent.auditing.attacks.trackers import Tracking
from reticent.auditing.context import Limit
from reticent.auditing.fidelity import Fidelity
from reticent.auditing.findings import Finding, ResultTable
from reticent.auditing.settings import AuditSettings
from reticent.data.dataset import Provenance
from reticent.errors import LimitError
from reticent.escaping import escape_controls
from reticent.metrics.outcome import Outcome, Verdict
from reticent.metrics.usefulness import Usefulness
from reticent.privacy.guarantee import Guarantee
from reticent.straddlers.bridges import Straddler


@dataclass(frozen=True)
class Subject:
    """What was audited."""

    ratings: int
    users: int
    items: int
    is_release: bool
    model: str | None
    inputs: tuple[Provenance, ...]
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

    verdict: Verdict
    """The worst among the findings. It is inconclusive if there is none."""
    summary: str
    """The verdict in a few plain sentences."""
    commands: tuple[str, ...]
    """What the findings suggest, each once. `about_commands` explains the words in capitals."""
    checks: tuple[str, ...]
    """For each of `commands`, the audit of what it writes."""
    findings: tuple[Finding, ...]
    """Worst first."""
    limits: tuple[Limit, ...]
    passed: bool
    """Whether every stated limit holds."""
    skipped: Mapping[str, str]
    notes: tuple[str, ...]

    attributes: Mapping[str, AttributeFinding] = field(default_factory=dict)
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
    erasure: Erasure | None = None
    guarantee: Guarantee | None = None
    """What the model's file states, if it was trained with `epsilon`."""
    vectors: Mapping[str, Outcome] = field(default_factory=dict)
    recommendations: Mapping[str, Outcome] = field(default_factory=dict)
    usefulness: Usefulness | None = None
    fidelity: Fidelity | None = None
    """What a synthetic copy keeps."""

    annex: Annex
    """Facts for a data protection impact assessment."""
    settings: AuditSettings
    subject: Subject
    version: str
    date: str
    """The day of the audit, in UTC."""
    risks: Risks = field(repr=False)

    @property
    def about_commands(self) -> str:
        """How to read `commands`."""
        files = "original files" if self.subject.is_release or self.fidelity else "files"
        words = {word for line in (*self.commands, *self.checks) for word in line.split()}
        sentences = [
            "To reduce these leaks, run each command and then the audit under it.",
            f"DATA stands for your {files} and the flags that read them.",
        ]
        if "CONTROL" in words:
            sentences.append(
                "Only users whom a copy never saw can clear it. So first move the ratings of a "
                "random fifth of the users to a file in the same format. That is CONTROL, and "
                "REST is DATA without them."
            )
        if "--source" in words:
            sentences.append("After --source, give each further file its own --source.")
        if "--epsilon" in words and self.annex.ledger:
            sentences.append("Each --epsilon is charged to your ledger, and fits in what is left.")
        elif "--epsilon" in words:
            sentences.append("Each --epsilon spends privacy. If you keep a ledger, add --ledger.")
        return " ".join(sentences)

    @property
    def skipped_by_reason(self) -> dict[str, str]:
        """Each reason in `skipped` once, with the attacks that it applies to."""
        return {
            reason: ", ".join(name for name, why in self.skipped.items() if why == reason)
            for reason in self.skipped.values()
        }

    def without_users(self) -> "Audit":
        """The same with nobody's id or items, which is what may be passed on."""

        def shareable(finding: Finding) -> Finding:
            evidence = (
                part
                for part in finding.evidence
                if not (isinstance(part, ResultTable) and part.names_users)
            )
            return replace(finding, evidence=tuple(evidence))

        return replace(
            self,
            findings=tuple(map(shareable, self.findings)),
            straddlers=tuple(replace(each, user="", items=()) for each in self.straddlers),
            risks=Risks((), {}),
        )

    def check(self) -> None:
        """Raise an error that names each broken limit, if there is any."""
        if broken := [str(limit) for limit in self.limits if limit.broken]:
            raise LimitError("\n  ".join(["The audit breaks these limits:", *broken]))

    def __repr__(self) -> str:
        lines = (f"  {f.verdict}: {f.title}. {f.measurement}" for f in self.findings)
        heading = f"<Audit of {self.subject.ratings:,} ratings"
        return escape_controls("\n".join([heading, *lines])) + ">"


def summary_of(findings: Sequence[Finding], skipped: Mapping[str, str]) -> str:
    """Checks that did not run are counted too, so that fewer checks don't look like fewer leaks."""
    if not findings:
        return "No attack could run on this data, so this audit says nothing about its safety."
    counts = Counter("leak" if each.verdict == "leak" else each.grade for each in findings)
    if counts["leak"]:
        opening = _widest_leak(findings)
    elif counts["inconclusive"]:
        opening = "No leak was found, but there is too little evidence to rule one out."
    else:
        opening = "No leak was found, which is evidence and not a guarantee."
    tally = {
        "found a leak": counts["leak"],
        "inconclusive": counts["inconclusive"],
        "fixed": counts["fixed"],
        "clear": counts["clear"],
        "not tested": len(skipped),
    }
    listed = ", ".join(f"{count} {what}" for what, count in tally.items() if count)
    return f"{opening} Of {sum(tally.values())} checks: {listed}."


def _widest_leak(findings: Sequence[Finding]) -> str:
    """The leak that touches most people, as a sentence."""
    leaks = [finding for finding in findings if finding.verdict == "leak"]
    widest = max(leaks, key=lambda finding: (not finding.hypothetical, finding.people or 0))
    if not widest.people:
        return f"{widest.title}."
    return f"{widest.head_count.capitalize()} {widest.harm}."
