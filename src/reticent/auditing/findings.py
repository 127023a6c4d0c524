"""The report model. Attacks describe their results in it, and every output is drawn from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self, TypeAlias, get_args

from reticent.data.dataset import Source
from reticent.metrics.estimate import Estimate
from reticent.metrics.outcome import GRADES, Outcome, Verdict
from reticent.metrics.tail import FALSE_POSITIVE_RATE

Severity: TypeAlias = Literal["high", "medium", "low", "none"]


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
    """Its name in the registry. The audit fills in this and `inputs`."""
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
    """About how many of `population` the attack exposes. For an AUC, at 1% false positives."""
    population: int
    title: str
    detail: str
    remedy: str = ""
    command: str = ""
    outcome: Outcome
    evidence: tuple[ResultTable | Curves, ...] = ()
    inputs: tuple[Source, ...] = ()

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
        command: str = "",
        population: int = 0,
        evidence: Sequence[ResultTable | Curves] = (),
    ) -> Self:
        """Grade an outcome. `leak`, `clear` and `inconclusive` are the title under each verdict.

        `population` is the number of people that the outcome's trials are a sample of.
        """
        attack, found, population = outcome.attack, outcome.found, population or outcome.trials
        inconclusive = inconclusive or f"Not settled: whether {leak[0].lower()}{leak[1:]}"
        size = outcome.size(attack.value) if found else 0.0
        medium, high = GRADES[outcome.metric]
        grade: Severity = "high" if size >= high else "medium" if size >= medium else "low"
        people = _people(outcome, population)
        return cls(
            verdict=outcome.verdict,
            severity=grade if found else "none",
            size=size,
            figure=_FIGURES[outcome.metric].format(attack.value),
            value=attack.value,
            interval=(attack.low, attack.high),
            people=people,
            population=population,
            title={"leak": leak, "clear": clear, "inconclusive": inconclusive}[outcome.verdict],
            detail=" ".join([detail, *_remarks(outcome, _in_words(people, population))]),
            remedy=remedy if found else "",
            command=command if found else "",
            outcome=outcome,
            evidence=(*_tail_tables(outcome), *evidence),
        )

    @property
    def interval_text(self) -> str:
        return _INTERVALS[self.outcome.metric].format(*self.interval)

    @property
    def head_count(self) -> str:
        """Such as "about 410 of 6,040 people"."""
        return _in_words(self.people, self.population)


_FIGURES = {"auc": "AUC {:.2f}", "share": "{:.1%}", "count": "{:,.0f} exposed"}
_INTERVALS = {"auc": "{:.2f} to {:.2f}", "share": "{:.1%} to {:.1%}", "count": "an exact count"}


def worst_first(findings: Sequence[Finding]) -> list[Finding]:
    verdicts, severities = get_args(Verdict), get_args(Severity)
    return sorted(
        findings, key=lambda f: (verdicts.index(f.verdict), severities.index(f.severity), -f.size)
    )


def auc_in_words(outcome: Outcome, pair: str) -> str:
    return (
        f"Shown {pair}, the best attacker tells which is which {outcome.attack.value:.0%} of the "
        "time, where a coin gets 50%."
    )


def _people(outcome: Outcome, population: int) -> int | None:
    if outcome.metric == "count":
        return round(outcome.attack.value)
    share = outcome.tail.true_positive_rate if outcome.tail else outcome.attack
    return None if share is None else round(share.value * population)


def _in_words(people: int | None, population: int) -> str:
    if people is None:
        return ""
    return f"{'all' if people == population else f'about {people:,} of'} {population:,} people"


def _remarks(outcome: Outcome, head_count: str) -> Iterator[str]:
    tail = outcome.tail
    if tail and (outcome.found or tail.stands_out):
        if rate := tail.true_positive_rate:
            yield (
                f"If it may wrongly name only {FALSE_POSITIVE_RATE:.0%} of the others, it finds "
                f"{head_count}, or {rate:.1%}."
            )
        if tail.by_length:
            worst = max(tail.by_length, key=lambda group: group.auc.value)
            yield (
                f"It does best on histories of {worst.shortest:,} to {worst.longest:,} ratings: "
                f"AUC {worst.auc:.2f}."
            )
    elif outcome.verdict == "inconclusive":
        yield f"On {outcome.trials:,} people, this neither shows a leak nor rules one out."
    elif outcome.found and outcome.metric == "share":
        yield f"The {outcome.attack.value:.1%} stands for {head_count}."


def _tail_tables(outcome: Outcome) -> Iterator[ResultTable]:
    if outcome.tail and outcome.tail.by_class:
        yield ResultTable(
            f"Found at {FALSE_POSITIVE_RATE:.0%} false positives",
            ["Class", "True-positive rate"],
            [*outcome.tail.by_class.items()],
            ".1%",
            "The share of each class that the attacker finds while wrongly naming one in a hundred "
            "of the other users. A blind guess finds 1%.",
        )
    if outcome.tail and outcome.tail.by_length:
        yield ResultTable(
            "By length of history",
            ["Ratings", "Users", "AUC"],
            [
                [f"{group.shortest:,} to {group.longest:,}", f"{group.users:,}", group.auc]
                for group in outcome.tail.by_length
            ],
        )
