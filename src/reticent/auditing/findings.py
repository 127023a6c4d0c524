"""An outcome in words. Attacks describe their results so, and every output is drawn from that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias, get_args

from reticent.data.dataset import Provenance
from reticent.metrics.estimate import Estimate
from reticent.metrics.outcome import (
    FALSE_POSITIVE_RATE,
    GRADES,
    LengthGroup,
    Outcome,
    Tail,
    Verdict,
)

Severity: TypeAlias = Literal["high", "medium", "low", "none"]

_FIGURES = {
    "auc": "AUC {:.2f}",
    "accuracy": "{:.0%} right",
    "share": "{:.1%}",
    "count": "{:,.0f} exposed",
}
_INTERVALS = {
    "auc": "{:.2f} to {:.2f}",
    "accuracy": "{:.0%} to {:.0%}",
    "share": "{:.1%} to {:.1%}",
    "count": "an exact count",
}
_BASELINES = {"auc": ".2f", "accuracy": ".0%", "share": ".1%"}


@dataclass(frozen=True)
class Mitigation:
    """A program that reduces a leak, and what the finding asks of it."""

    command: Literal["protect", "synthesize", "train"]
    max_unique: float | None = None
    epsilon: float | None = None
    protect: str | None = None
    max_auc: float | None = None


CUT_BRIDGES = Mitigation("protect")
SYNTHESIZE = Mitigation("synthesize")


@dataclass(frozen=True)
class ResultTable:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float | Estimate]]
    """Each starts with its name."""
    number_format: str = ".3f"
    note: str = ""
    names_users: bool = False
    """Reports and JSON leave such a table out, unless they are asked to name users."""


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
    """What one attack learned about one secret. `Finding.of` makes one."""

    verdict: Verdict
    severity: Severity
    """How well the attack works. It is "none" unless there is a leak."""
    size: float
    """How far a leak gets from a blind guess (0) to certainty (1)."""
    figure: str
    """What was measured, as people read it, such as "AUC 0.87"."""
    value: float
    interval: tuple[float, float]
    people: int | None
    """About how many of `population` the attack exposes. For an AUC, that is at 1% false
    positives, and None unless it beats a blind guess."""
    population: int
    title: str
    detail: str
    outcome: Outcome
    evidence: tuple[ResultTable | Curves, ...] = ()
    remedy: str = ""
    advice: Mitigation | None = None
    secret: str = ""
    """What tells the findings of one attack apart, such as the name of an attribute."""
    harm: str = "are exposed"
    """What a leak means for people. It completes "About 410 of 6,040 people ..."."""
    hypothetical: bool = False
    """It attacks a service that may not exist, so it never leads the verdict over other leaks."""

    # The audit fills in the rest.
    attack: str = ""
    method: str = ""
    command: str = ""
    inputs: tuple[Provenance, ...] = ()
    before: Outcome | None = None
    """For a release, the same attack on its source."""

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        *,
        leak: str,
        clear: str,
        inconclusive: str = "",
        detail: str,
        remedy: str = "",
        advice: Mitigation | None = None,
        population: int = 0,
        evidence: Sequence[ResultTable | Curves] = (),
        **fields: Any,
    ) -> Self:
        """Grade an outcome. `leak`, `clear` and `inconclusive` are the title under each verdict.

        `population` is the number of people that the outcome's trials are a sample of.
        """
        attack = outcome.attack
        population = population or outcome.trials
        people = _people(outcome, population)
        titles = {
            "leak": leak,
            "clear": clear,
            "inconclusive": inconclusive or f"Not settled: whether {lower_first(leak)}",
        }
        return cls(
            verdict=outcome.verdict,
            severity=_severity(outcome),
            size=outcome.size(attack.value) if outcome.found else 0.0,
            figure=figure_of(outcome),
            value=attack.value,
            interval=(attack.low, attack.high),
            people=people,
            population=population,
            title=titles[outcome.verdict],
            detail=" ".join([detail, *_remarks(outcome, _head_count(people, population))]),
            outcome=outcome,
            evidence=(*_tables(outcome), *evidence),
            remedy=remedy if outcome.found else "",
            advice=advice if outcome.found else None,
            **fields,
        )

    @property
    def interval_text(self) -> str:
        return _INTERVALS[self.outcome.metric].format(*self.interval)

    @property
    def baseline_text(self) -> str:
        """What the figure must beat, such as "blind guess 0.50". A count has no baseline."""
        outcome = self.outcome
        if outcome.metric == "count":
            return ""
        spec = _BASELINES[outcome.metric]
        text = f"blind guess {outcome.baseline:{spec}}"
        if outcome.held_out_control or outcome.control.low > outcome.baseline:
            text += f", control {outcome.control.value:{spec}}"
        return text

    @property
    def measurement(self) -> str:
        """Such as "AUC 0.87 (0.85 to 0.89), blind guess 0.50"."""
        return ", ".join(
            filter(None, [f"{self.figure} ({self.interval_text})", self.baseline_text])
        )

    @property
    def head_count(self) -> str:
        """Such as "about 410 of 6,040 people"."""
        return _head_count(self.people, self.population, exact=self.outcome.metric == "count")

    @property
    def grade(self) -> str:
        """The verdict as it is shown, such as "leak, high". A leak that a release ends is fixed."""
        if self.verdict == "leak":
            return f"leak, {self.severity}"
        if self.verdict == "clear" and self.before and self.before.found:
            return "fixed"
        return self.verdict

    @property
    def figure_before(self) -> str:
        return figure_of(self.before) if self.before else ""


def worst_first(findings: Sequence[Finding]) -> list[Finding]:
    """By verdict, then by severity, then by the number of people."""

    def order(finding: Finding) -> tuple[float, ...]:
        verdict = get_args(Verdict).index(finding.verdict)
        severity = get_args(Severity).index(finding.severity)
        people = finding.people if finding.verdict == "leak" else 0
        return verdict, severity, finding.hypothetical, -(people or 0), -finding.size

    return sorted(findings, key=order)


def figure_of(outcome: Outcome) -> str:
    return _FIGURES[outcome.metric].format(outcome.attack.value)


def auc_in_words(outcome: Outcome, pair: str) -> str:
    return (
        f"Shown {pair}, the best attacker tells which is which {outcome.attack.value:.0%} of the "
        "time, where a coin gets 50%."
    )


def lower_first(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _severity(outcome: Outcome) -> Severity:
    if not outcome.found:
        return "none"
    size = outcome.size(outcome.attack.value)
    medium, high = GRADES[outcome.metric]
    if size >= high:
        return "high"
    return "medium" if size >= medium else "low"


def _people(outcome: Outcome, population: int) -> int | None:
    if outcome.metric == "count":
        return round(outcome.attack.value)
    if outcome.metric == "share":
        return round(outcome.attack.value * population)
    rate = outcome.tail and outcome.tail.true_positive_rate
    beats_a_blind_guess = rate and rate.low > FALSE_POSITIVE_RATE
    return round(rate.value * population) if rate and beats_a_blind_guess else None


def _head_count(people: int | None, population: int, exact: bool = False) -> str:
    if people is None:
        return ""
    if people == population:
        return f"all {population:,} people"
    return f"{'' if exact else 'about '}{people:,} of {population:,} people"


def _remarks(outcome: Outcome, head_count: str) -> Iterator[str]:
    tail = outcome.tail
    if tail and (outcome.found or tail.stands_out):
        if head_count:
            yield (
                f"If it may wrongly name only {FALSE_POSITIVE_RATE:.0%} of the others, it finds "
                f"{head_count}, or {tail.true_positive_rate:.1%}."
            )
        if tail.by_length:
            worst = max(tail.by_length, key=lambda group: group.auc.value)
            lengths = _lengths(worst, tail)
            yield f"It does best on histories of {lengths} ratings: AUC {worst.auc:.2f}."
    elif outcome.verdict == "inconclusive" and outcome.can_clear:
        yield f"On {outcome.trials:,} trials, this neither shows a leak nor rules one out."


def _lengths(group: LengthGroup, tail: Tail) -> str:
    """The longest history of all is one person's, so its length is not told."""
    if group is tail.by_length[-1]:
        return f"{group.shortest:,} or more"
    return f"{group.shortest:,} to {group.longest:,}"


def _tables(outcome: Outcome) -> Iterator[ResultTable]:
    tail = outcome.tail
    if tail and tail.by_class:
        yield ResultTable(
            f"Found at {FALSE_POSITIVE_RATE:.0%} false positives",
            ["Class", "True-positive rate"],
            [*tail.by_class.items()],
            ".1%",
            "The share of each class that the attacker finds while wrongly naming one in a hundred "
            "of the other users. A blind guess finds 1%.",
        )
    if tail and tail.by_length:
        yield ResultTable(
            "By length of history",
            ["Ratings", "Users", "AUC"],
            [[_lengths(group, tail), f"{group.users:,}", group.auc] for group in tail.by_length],
        )
    if outcome.by_attacker:
        yield ResultTable(
            "Each attacker alone", ["Attacker", "AUC"], [*outcome.by_attacker.items()]
        )
