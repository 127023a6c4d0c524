"""Measurements in plain words, worst first, each with the command that reduces it."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from reticent.attacks.known_facts import Knowledge
from reticent.attacks.outcome import Outcome
from reticent.attacks.tracker_trials import KNOWN_ITEMS, MIN_SIZE
from reticent.workflows.auditing.results import Finding, Measurements, Severity

# The sizes from which a finding is medium and high: AUCs of 0.6 and 0.7, or 1% and 10% of people.
AUC_GRADES = (0.2, 0.4)
SHARE_GRADES = (0.01, 0.1)


def findings_of(measured: Measurements) -> tuple[Finding, ...]:
    sections = _attributes, _identity, _straddlers, _probing, _trackers, _transcripts, _membership
    findings = [finding for section in sections for finding in section(measured)]
    return tuple(sorted(findings, key=lambda f: (get_args(Severity).index(f.severity), -f.size)))


def _attributes(measured: Measurements) -> Iterator[Finding]:
    for name, inference in measured.attributes.items():
        yield _graded(
            "attributes",
            inference.outcome,
            AUC_GRADES,
            found=f"Histories give away {name}",
            clear=f"No attacker told {name} from histories",
            detail=_auc_in_words(inference.outcome, _pair(name, inference.classes)),
            remedy=f"Release a copy that hides {name}.",
            command=f"reticent protect DATA --hide {shlex.quote(name)} -o release.csv",
        )


def _identity(measured: Measurements) -> Iterator[Finding]:
    if measured.unique is None:
        return
    worst = max(measured.reidentification, key=lambda match: match.unique.attack.value)
    shown = measured.unique if measured.unique.unique.found else worst
    share, most = shown.unique.attack, worst.unique.attack.value
    detail = (
        f"Someone who knows {_knowledge(shown.knowledge)} finds the person's own record, and with "
        f"it their whole history, for {share:.1%} of users. A blind guess finds one in "
        f"{1 / shown.unique.baseline:,.0f}."
    )
    if most - share.value > SHARE_GRADES[0]:
        detail += f" With {_knowledge(worst.knowledge)}, it is {most:.1%}."
    limit = _next_limit(measured.unique.unique.attack.value, measured.settings.max_unique)
    yield _graded(
        "reidentification",
        shown.unique,
        SHARE_GRADES,
        found=f"{shown.knowledge.items} known items single out {share.value:.1%} of users",
        clear="No user was singled out more often than by chance",
        detail=detail,
        remedy="New ids don't stop this. Thin and coarsen the histories, at a cost in usefulness.",
        command=f"reticent protect DATA --max-unique {limit:g} -o release.csv",
    )


def _straddlers(measured: Measurements) -> Iterator[Finding]:
    if "straddlers" in measured.skipped:
        return
    crowd = measured.settings.crowd
    people = len({straddler.user for straddler in measured.straddlers})
    if not people:
        detail = f"Nobody links two domains in a crowd of fewer than {crowd}."
        yield Finding("straddlers", "none", 0.0, "0 exposed", "No straddler is exposed", detail)
        return
    who = "One person bridges" if people == 1 else f"{people:,} people bridge"
    pairs = sorted({" and ".join(straddler.domains) for straddler in measured.straddlers})
    yield Finding(
        "straddlers",
        "high",
        1.0,
        f"{people:,} exposed",
        f"{who} domains in a small crowd",
        f"Fewer than {crowd} users link {'; '.join(pairs[:3])}{'; and others' * (len(pairs) > 3)}. "
        f"The smallest crowd is {measured.smallest_crowd}. A recommendation that crosses between "
        "those domains rests on their ratings alone, and so reveals them.",
        "Cut the small bridges from what you release.",
        f"reticent protect DATA --min-crowd {crowd} -o release.csv",
    )


def _probing(measured: Measurements) -> Iterator[Finding]:
    if (outcome := measured.probing) is not None:
        yield _graded(
            "probing",
            outcome,
            SHARE_GRADES,
            found="Made-up accounts can find the people on a bridge",
            clear="Probing found nobody on a small bridge",
            detail="This applies if a neighbour recommender runs on this data with no guard. By "
            "rating one domain and watching what came from another, made-up accounts learned items "
            f"that describe {outcome.attack.value * outcome.trials:.0f} of the {outcome.trials:,} "
            "people on small bridges.",
            remedy="Filter recommendations with reticent.Guard, as this command does.",
            command="reticent recommend DATA --user ID",
        )


def _trackers(measured: Measurements) -> Iterator[Finding]:
    if (tracking := measured.trackers) is None:
        return
    name, outcome = tracking.attribute, tracking.outcome
    finding = _graded(
        "trackers",
        outcome,
        SHARE_GRADES,
        found=f"Exact statistics would reveal a person's {name}",
        clear=f"Trackers recovered {name} no better than a guess",
        detail=f"This applies if you answer COUNT and SUM queries, even about groups of at least "
        f"{MIN_SIZE}. Knowing a person's {KNOWN_ITEMS} rarest items, about {tracking.queries:.0f} "
        f"queries gave their exact {name} for {outcome.attack:.0%} of {outcome.trials} people. "
        f"Guessing the commonest value is right for {outcome.baseline:.0%}.",
        remedy="Answer under a differential-privacy budget.",
        command="reticent stats DATA --count",
    )
    # The service that was attacked may not exist, so this never outranks what the data shows.
    yield replace(finding, severity="medium") if finding.severity == "high" else finding


def _transcripts(measured: Measurements) -> Iterator[Finding]:
    for name, outcome in measured.transcripts.items():
        budget = f"--max-auc {min((0.5 + outcome.attack.value) / 2, 0.55):.3g}"
        yield _graded(
            "transcripts",
            outcome,
            AUC_GRADES,
            found=f"Interview answers give away {name}",
            clear=f"No attacker told {name} from interview answers",
            detail=_auc_in_words(outcome, _pair(name)),
            remedy="Train under a leak budget.",
            command=f"reticent train DATA --protect {shlex.quote(name)} {budget} -o model.reticent",
        )


def _membership(measured: Measurements) -> Iterator[Finding]:
    if (membership := measured.membership) is not None:
        yield _graded(
            "membership",
            membership.outcome,
            AUC_GRADES,
            found="The model's file shows who was in its training data",
            clear="No attacker told who was in the model's training data",
            detail=_auc_in_words(membership.outcome, "a member and an outsider")
            + " The attacker must know their whole histories. This was measured on a shadow of "
            f"{membership.shadow_users:,} users, and a model of more users usually shows less.",
            remedy="Keep the model private: the interview's page, served or exported, contains it. "
            "Or train a tree on large groups, which recommends less well.",
            command="reticent train DATA --method fmf --min-group 200 -o model.reticent",
        )


def _graded(
    attack: str,
    outcome: Outcome,
    grades: tuple[float, float],
    *,
    found: str,
    clear: str,
    detail: str,
    remedy: str,
    command: str,
) -> Finding:
    value = outcome.attack.value
    figure = f"AUC {value:.2f}" if grades is AUC_GRADES else f"{value:.1%}"
    if not outcome.found:
        return Finding(attack, "none", 0.0, figure, clear, detail)
    size = (value - outcome.baseline) / (1 - outcome.baseline)
    severity: Severity = "high" if size >= grades[1] else "medium" if size >= grades[0] else "low"
    return Finding(attack, severity, size, figure, found, detail, remedy, command)


def _auc_in_words(outcome: Outcome, pair: str) -> str:
    return (
        f"Shown {pair}, the best attacker tells which is which "
        f"{outcome.attack.value:.0%} of the time: an AUC of {outcome.attack:.3f}. A coin scores "
        f"0.5, and the same attack on shuffled labels {outcome.control.value:.3f}."
    )


def _pair(name: str, classes: tuple[str, ...] = ()) -> str:
    sides = f" ({' or '.join(classes)})" if len(classes) == 2 else ""
    return f"two users who differ in {name}{sides}"


def _knowledge(knowledge: Knowledge) -> str:
    details = "" if knowledge.details == "alone" else f" {knowledge.details}"
    return f"{knowledge.items} of a person's items{details}{', roughly' * knowledge.noisy}"


def _next_limit(share: float, stated: float | None) -> float:
    """A limit that would change something: the stated one if it is broken, or else a lower one."""
    return next((limit for limit in (stated or 1.0, 0.1, 0.01) if limit < share), 0.0)
