"""The report model. Attacks describe their results in it, and every output is drawn from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self, TypeAlias, get_args

from reticent.attacks.outcome import Outcome
from reticent.measures.estimate import Estimate

Severity: TypeAlias = Literal["high", "medium", "low", "none"]

# The sizes from which a leak is medium and high: AUCs of 0.6 and 0.7, or 1% and 10% of people.
GRADES = {"auc": (0.2, 0.4), "share": (0.01, 0.1)}


@dataclass(frozen=True)
class ResultTable:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float | Estimate]]
    """Each starts with its name."""
    number_format: str = ".3f"
    note: str = ""
    names_users: bool = False
    """A report leaves such a table out, unless it is asked to name users."""


@dataclass(frozen=True)
class Curves:
    """Lines over a count, such as the number of items that an attacker knows."""

    caption: str
    x_label: str
    y_label: str
    lines: Mapping[str, Mapping[int, Estimate]]
    levels: Mapping[str, float] = field(default_factory=dict)
    """Horizontal lines to compare with."""
    percent: bool = False


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What one attack learned about one secret."""

    attack: str = ""
    """Its name in the registry, which the audit fills in."""
    severity: Severity
    size: float
    """How far the attack gets from a blind guess (0) to certainty (1)."""
    figure: str
    """Its size as people read it, such as "AUC 0.87"."""
    title: str
    detail: str
    remedy: str = ""
    command: str = ""
    outcome: Outcome
    evidence: tuple[ResultTable | Curves, ...] = ()

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        *,
        leak: str,
        clear: str,
        detail: str,
        remedy: str = "",
        command: str = "",
        evidence: Sequence[ResultTable | Curves] = (),
    ) -> Self:
        """Grade an outcome. `leak` and `clear` are the title in either case."""
        value, found = outcome.attack.value, outcome.found
        size = (value - outcome.baseline) / (1 - outcome.baseline) if found else 0.0
        medium, high = GRADES[outcome.metric]
        grade: Severity = "high" if size >= high else "medium" if size >= medium else "low"
        return cls(
            severity=grade if found else "none",
            size=size,
            figure=f"AUC {value:.2f}" if outcome.metric == "auc" else f"{value:.1%}",
            title=leak if found else clear,
            detail=detail,
            remedy=remedy if found else "",
            command=command if found else "",
            outcome=outcome,
            evidence=tuple(evidence),
        )


def worst_first(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda f: (get_args(Severity).index(f.severity), -f.size)))


def auc_in_words(outcome: Outcome, pair: str) -> str:
    return (
        f"Shown {pair}, the best attacker tells which is which "
        f"{outcome.attack.value:.0%} of the time: an AUC of {outcome.attack:.3f}. A coin scores "
        f"0.5, and the same attack on shuffled labels {outcome.control.value:.3f}."
    )
