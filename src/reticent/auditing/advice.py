"""The commands that findings suggest: one for each program, so that none undoes another."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from math import inf
from pathlib import PurePath

from reticent.auditing.attacks.reidentification import TargetUsers, unique_share
from reticent.auditing.context import AuditContext
from reticent.auditing.findings import SYNTHESIZE, Finding, Mitigation
from reticent.auditing.settings import MAX_UNIQUE
from reticent.data.dataset import Dataset, Provenance
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.interview.leak_budget import check_can_protect
from reticent.interview.model import parts_of
from reticent.interview.parts import ModelParts
from reticent.interview.retraining import SUGGESTED_EPSILON, train_command
from reticent.interview.settings import Settings
from reticent.metrics.release import Release
from reticent.privacy.composition import release_share
from reticent.privacy.generalise import hierarchy, with_coarse_times
from reticent.privacy.guarantee import DEFAULT_DELTA
from reticent.privacy.ledger import Ledger
from reticent.privacy.spending import TOO_SMALL
from reticent.straddlers.defaults import WIDTH


@dataclass(frozen=True)
class Suggestion:
    """Words in capitals stand for files, as `Audit.about_commands` explains."""

    command: str
    check: str
    """The audit of what `command` writes."""


@dataclass(frozen=True)
class _Budget:
    """What each suggested model or copy may spend, and the ledger that pays for it."""

    ledger: str | None = None
    epsilon: float = inf
    delta: float = inf

    @property
    def flags(self) -> list[str]:
        return [] if self.ledger is None else ["--ledger", self.ledger]


def advise(
    findings: Sequence[Finding],
    context: AuditContext,
    inputs: Sequence[Provenance],
    ledger: PathLike | None,
) -> tuple[tuple[Finding, ...], tuple[Suggestion, ...]]:
    """The findings, each with its command, and those commands in the findings' order."""
    can_meet = cache(partial(_can_meet, context.source))
    findings = [_workable(finding, context, can_meet) for finding in findings]
    wanted = (finding.advice for finding in findings if finding.advice)
    spending = {advice.command for advice in wanted if _spends(advice, context)}
    budget = _share_budget(ledger, len(spending), context)
    if not budget.epsilon:
        findings = [
            replace(each, advice=None) if _spends(each.advice, context) else each
            for each in findings
        ]

    advised = [finding.advice for finding in findings if finding.advice]
    taken = {PurePath(given.name).name for given in inputs}
    suggestions: dict[str, Suggestion] = {}
    for program in dict.fromkeys(advice.command for advice in advised):
        if program == "train":
            suggestion = _train(advised, context, budget, taken)
        elif program == "synthesize":
            suggestion = _synthesize(context, budget, taken)
        else:
            limits = [advice.max_unique for advice in advised]
            limits = limits if any(limits) else [context.settings.max_unique, MAX_UNIQUE]
            within_reach = [limit for limit in limits if limit and can_meet(limit)]
            suggestion = _protect(min(within_reach, default=1), context, taken)
        # The next audit suggests commands too, so it needs the ledger.
        suggestions[program] = replace(suggestion, check=_extended(suggestion.check, budget.flags))
    findings = [
        replace(each, command=suggestions[each.advice.command].command) if each.advice else each
        for each in findings
    ]
    return tuple(findings), tuple(suggestions.values())


def _workable(
    finding: Finding, context: AuditContext, can_meet: Callable[[float], bool]
) -> Finding:
    """The finding without advice that would fail."""
    advice = finding.advice
    if advice and advice.max_unique is not None and not can_meet(advice.max_unique):
        return replace(finding, advice=SYNTHESIZE)
    secret = advice and advice.protect
    if secret and context.model and _left_out(secret, parts_of(context.model)):
        caution = (
            f"It is not suggested for {secret}, which this private model has no column for. If "
            "too few users share its classes, --protect fails after the budget is spent."
        )
        return replace(finding, advice=None, remedy=f"{finding.remedy} {caution}")
    return finding


def _left_out(attribute: str, model: ModelParts) -> bool:
    """Whether private training had no column of this name, though no setting excluded it."""
    named = model.settings.attributes
    wanted = named is None or attribute.casefold() in map(str.casefold, named)
    return bool(model.guarantee) and wanted and attribute not in model.schema.attributes


def _spends(advice: Mitigation | None, context: AuditContext) -> bool:
    if advice is None or advice.command == "protect":
        return False
    is_private = context.model and context.model.guarantee
    return bool(advice.command == "synthesize" or advice.epsilon or is_private)


def _share_budget(ledger: PathLike | None, releases: int, context: AuditContext) -> _Budget:
    """Equal shares of what the ledger has left, so that it can pay for every command."""
    if ledger is None:
        return _Budget()
    path = os.fspath(ledger)
    if not releases:
        return _Budget(path)
    statement = Ledger(ledger).statement()
    share = release_share(statement.costs, statement.budget, releases)
    # A smaller ε would use up the budget on noise.
    least = min(1, TOO_SMALL / len(context.source.users))
    if share and share.epsilon >= least:
        return _Budget(path, float(share.epsilon), float(share.delta))
    context.notes.append(
        "The ledger has too little left for a useful private model or copy, so none is suggested."
    )
    return _Budget(path, 0, 0)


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


def _synthesize(context: AuditContext, budget: _Budget, taken: set[str]) -> Suggestion:
    """Without a control that the copy never saw, its audit could not come out clear."""
    if context.source.listed is None:
        context.notes.append(
            "Give reticent synthesize your catalogue with --items. Without one, the copy can "
            "name only the items that very many people rated."
        )
    flags = ["--epsilon", f"{min(SUGGESTED_EPSILON, budget.epsilon):g}"]
    if budget.delta < DEFAULT_DELTA:
        flags += ["--delta", f"{budget.delta:g}"]
    copy = _new_name("copy.csv", taken)
    return Suggestion(
        _extended(f"reticent synthesize REST {shlex.join(flags)} -o {copy}", budget.flags),
        f"reticent audit {copy} --source REST --synthetic --control CONTROL",
    )


def _train(
    advised: Sequence[Mitigation], context: AuditContext, budget: _Budget, taken: set[str]
) -> Suggestion:
    """The model's stored settings, made stricter wherever a finding asks."""
    assert context.model
    model = parts_of(context.model)
    stored = model.settings
    changes: dict[str, object] = {}
    epsilons = [advice.epsilon for advice in advised if advice.epsilon]
    if stored.epsilon is not None:
        epsilons.append(stored.epsilon)
    if epsilons:
        changes["epsilon"] = min(*epsilons, budget.epsilon)
        changes["delta"] = min(stored.delta, budget.delta)
    if secrets := [advice.protect for advice in advised if advice.protect]:
        max_aucs = [advice.max_auc for advice in advised if advice.max_auc]
        changes["protect"] = tuple(dict.fromkeys([*stored.protect, *secrets]))
        changes["max_auc"] = min([*max_aucs, stored.max_auc] if stored.protect else max_aucs)
        try:
            check_can_protect(stored.method)
        except ReticentError:
            changes["method"] = Settings().method
    output = _new_name("safer.reticent", taken)
    command = train_command(model, output, **changes)
    # No training changes what the log gives away, and an exact model's file is never clear.
    attacks = "membership,erasure,transcripts" if epsilons else "transcripts"
    check = f"reticent audit DATA --model {output} --attacks {attacks}"
    if context.settings.attributes:
        check = _extended(check, ["--attributes", ",".join(context.settings.attributes)])
    return Suggestion(_extended(command, budget.flags) if epsilons else command, check)


def _extended(command: str, words: Sequence[str]) -> str:
    return " ".join([command, *map(shlex.quote, words)])


def _new_name(name: str, taken: set[str]) -> str:
    """An audited file may have been handed over already, so no command replaces it."""
    names = (name.replace(".", f"-{number}.") if number > 1 else name for number in count(1))
    return next(name for name in names if name not in taken)
