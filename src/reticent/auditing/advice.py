"""The commands that findings suggest: one for each program, so that none undoes another."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from pathlib import PurePath

from reticent.auditing.attacks.reidentification import TargetUsers, unique_share
from reticent.auditing.context import AuditContext
from reticent.auditing.findings import SYNTHESIZE, Finding, Mitigation
from reticent.auditing.settings import MAX_UNIQUE
from reticent.data.dataset import Dataset, Provenance
from reticent.errors import ReticentError
from reticent.interview.leak_budget import check_can_protect
from reticent.interview.model import parts_of
from reticent.interview.retraining import SUGGESTED_EPSILON, train_command
from reticent.interview.settings import Settings
from reticent.metrics.release import Release
from reticent.privacy.generalise import hierarchy, with_coarse_times
from reticent.straddlers.defaults import WIDTH


@dataclass(frozen=True)
class Suggestion:
    """`DATA` stands for the original files and the flags that read them."""

    command: str
    check: str
    """The audit of what `command` writes."""


def advise(
    findings: Sequence[Finding], context: AuditContext, inputs: Sequence[Provenance]
) -> tuple[tuple[Finding, ...], tuple[Suggestion, ...]]:
    """The findings, each with its command, and those commands in the findings' order."""
    can_meet = cache(partial(_can_meet, context.source))

    def workable(advice: Mitigation | None) -> Mitigation | None:
        out_of_reach = advice and advice.max_unique is not None and not can_meet(advice.max_unique)
        return SYNTHESIZE if out_of_reach else advice

    findings = [replace(finding, advice=workable(finding.advice)) for finding in findings]
    advised = [finding.advice for finding in findings if finding.advice]
    taken = {PurePath(given.name).name for given in inputs}
    suggestions: dict[str, Suggestion] = {}
    for program in dict.fromkeys(advice.command for advice in advised):
        if program == "train":
            suggestions[program] = _train(advised, context, taken)
        elif program == "synthesize":
            suggestions[program] = _synthesize(context, taken)
        else:
            limits = [advice.max_unique for advice in advised]
            limits = limits if any(limits) else [context.settings.max_unique, MAX_UNIQUE]
            within_reach = [limit for limit in limits if limit and can_meet(limit)]
            suggestions[program] = _protect(min(within_reach, default=1), context, taken)
    findings = [
        replace(each, command=suggestions[each.advice.command].command) if each.advice else each
        for each in findings
    ]
    return tuple(findings), tuple(suggestions.values())


def _can_meet(source: Dataset, max_unique: float) -> bool:
    """Whether the strongest edit of `protect` would meet this limit."""
    if max_unique in (0, 1):
        return max_unique == 1
    undated = Release.in_place(source, with_coarse_times(source.ratings, "drop"))
    strongest = hierarchy(undated, remove_only=False)[-1][-1]
    return unique_share(strongest.apply(undated), TargetUsers(source)).attack.high <= max_unique


def _protect(max_unique: float, context: AuditContext, taken: set[str]) -> Suggestion:
    """With the audit's own settings, so that `protect` sees the same bridges."""
    settings = context.settings
    flags = ["--max-unique", f"{max_unique:g}", "--min-crowd", str(settings.crowd)]
    if settings.domain_column:
        flags += ["--domain-column", settings.domain_column]
    if settings.width != WIDTH:
        flags += ["--width", str(settings.width)]
    release = _new_name("release.csv", taken)
    key = _new_name("key.csv", taken)
    return Suggestion(
        f"reticent protect DATA {shlex.join(flags)} -o {release} --key {key}",
        f"reticent audit {release} --source DATA --key {key} {shlex.join(flags)}",
    )


def _synthesize(context: AuditContext, taken: set[str]) -> Suggestion:
    if context.source.listed is None:
        context.notes.append(
            "Give reticent synthesize your catalogue with --items. Without one, the copy can "
            "name only the items that very many people rated."
        )
    copy = _new_name("copy.csv", taken)
    return Suggestion(
        f"reticent synthesize DATA --epsilon {SUGGESTED_EPSILON} -o {copy}",
        f"reticent audit {copy} --source DATA --synthetic",
    )


def _train(advised: Sequence[Mitigation], context: AuditContext, taken: set[str]) -> Suggestion:
    """The model's stored settings, made stricter wherever a finding asks."""
    assert context.model
    model = parts_of(context.model)
    stored = model.settings
    changes: dict[str, object] = {}
    if epsilons := [advice.epsilon for advice in advised if advice.epsilon]:
        changes["epsilon"] = min(epsilons)
    if secrets := [advice.protect for advice in advised if advice.protect]:
        budgets = [advice.max_auc for advice in advised if advice.max_auc]
        changes["protect"] = tuple(dict.fromkeys([*stored.protect, *secrets]))
        changes["max_auc"] = min([*budgets, stored.max_auc] if stored.protect else budgets)
        try:
            check_can_protect(stored.method)
        except ReticentError:
            changes["method"] = Settings().method
    output = _new_name("safer.reticent", taken)
    return Suggestion(
        train_command(model, output, **changes), f"reticent audit DATA --model {output}"
    )


def _new_name(name: str, taken: set[str]) -> str:
    """An audited file may have been handed over already, so no command replaces it."""
    names = (name.replace(".", f"-{number}.") if number > 1 else name for number in count(1))
    return next(name for name in names if name not in taken)
