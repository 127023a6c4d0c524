"""Run every attack that the data allows."""

import logging
import pkgutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version

from reticent.auditing import attacks as attack_modules
from reticent.auditing.advice import Suggestion, advise
from reticent.auditing.annex import LedgerTotal, write_annex
from reticent.auditing.attacks.attributes import AttributeFinding
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.fidelity import measure_fidelity
from reticent.auditing.findings import Finding, worst_first
from reticent.auditing.inputs import (
    Recommendations,
    list_inputs,
    pair_with_source,
    read_lists,
    read_model,
    read_user_vectors,
)
from reticent.auditing.results import Audit, Risks, Subject, summary_of
from reticent.auditing.settings import AuditSettings
from reticent.data.dataset import Dataset, Provenance
from reticent.errors import ReticentError, listing
from reticent.files import PathLike
from reticent.interview.model import Model
from reticent.metrics.attackers import Classifiers, as_attackers
from reticent.metrics.usefulness import Usefulness, usefulness_kept
from reticent.options import flag
from reticent.privacy.guarantee import Guarantee
from reticent.progress import stage
from reticent.reading import Input
from reticent.straddlers.defaults import WIDTH


def audit(
    data: Dataset,
    *,
    model: Model | PathLike | None = None,
    source: Dataset | None = None,
    key: Mapping[str, str] | PathLike | None = None,
    attacks: Sequence[str] | None = None,
    attributes: Sequence[str] | None = None,
    max_auc: float | None = None,
    max_unique: float | None = None,
    min_crowd: int | None = None,
    domain_column: str | None = None,
    width: int = WIDTH,
    seed: int = 0,
    user_vectors: Input | Mapping[str, Sequence[float]] | None = None,
    recommendations: Recommendations | None = None,
    attackers: Classifiers = (),
    max_membership: float | None = None,
    strict: bool = False,
    synthetic: bool = False,
    control: Dataset | None = None,
    ledger: PathLike | None = None,
) -> Audit:
    """Measure what `data` gives away. A broken limit shows in `passed`, and `check()` raises it.

    Args:
        data: The ratings to attack, from `reticent.read`.
        model: An interview, or its file, whose transcripts and parameters are attacked too.
        source: The original, if `data` is a release of it. Labels and the attacker's knowledge
            come from there, and the usefulness kept is measured.
        key: A mapping, or a file of pairs, from the release's user ids to the source's.
        attacks: The names of some attacks, as docs/audit.md lists them. The default is all.
        attributes: What to infer. The default is every usable column of the users file.
        max_auc: The most that an attacker may reach on an attribute, whatever it is inferred from.
        max_unique: The largest share of users that four known ratings may single out.
        min_crowd: The fewest people who may straddle a pair of domains.
        domain_column: The column of the items file that holds each item's domain.
        width: The fewest common items that link a straddler to a domain.
        seed: The same seed and data give the same figures.
        user_vectors: Your own recommender's vector for each user, to infer attributes from. It is
            a file, a data frame or a mapping from user id.
        recommendations: Its top-N list for each user, to infer attributes from. It is a file, a
            data frame, a mapping from user id, or a function from a user's id to item ids.
        attackers: One or more scikit-learn classifiers that join the built-in attackers. A
            mapping names them.
        max_membership: The most that an attacker may reach in telling who trained `model`.
        strict: Hold the upper end of each interval to the limits, and not the figure itself.
        synthetic: `data` is a copy with made-up users, from any tool, and `source` is behind it.
        control: Real users whom that copy never saw. Without them it can't be found clear.
        ledger: The file of your privacy budget, whose total the annex then states. The suggested
            commands are charged to it, and fit in what it has left.

    Returns:
        The findings, worst first, with each attack's figures and the reason for any that was
        skipped. The fields are the keys of `reticent audit --json`.

    Raises:
        ReticentError: An argument is wrong, the inputs don't belong together, or a limit has
            nothing to check.

    Example:
        >>> data = reticent.read("ratings.csv", users="users.csv")
        >>> result = reticent.audit(data, attacks=["reidentification"], max_unique=0.05)
        >>> result.verdict, result.findings[0].severity, result.passed
        ('leak', 'high', False)
    """
    known = {
        name: attack
        for name, attack in find_attacks().items()
        if attack.needs or attack.synthetic == bool(synthetic)
    }
    given = {"model": model, "user_vectors": user_vectors, "recommendations": recommendations}
    settings = AuditSettings(
        attacks=_chosen(known, attacks, given),
        attributes=None if attributes is None else _names(attributes),
        max_auc=max_auc,
        max_unique=max_unique,
        min_crowd=min_crowd,
        domain_column=domain_column,
        width=width,
        seed=seed,
        max_membership=max_membership,
        strict=strict,
        synthetic=bool(synthetic),
    )
    # Everything is read before any attack runs, so that a wrong input shows at once.
    context = pair_with_source(data, source, key, control, settings)
    context = replace(context, added_attackers=as_attackers(attackers))
    total = None if ledger is None else LedgerTotal.read(ledger)
    if model is not None:
        context = replace(context, model=read_model(model, context.source))
    if user_vectors is not None:
        context = replace(context, user_vectors=read_user_vectors(user_vectors, context.source))
    if recommendations is not None:
        context = replace(context, recommendations=read_lists(recommendations, context))
    _check_settings(context, known)
    inputs = list_inputs(context, {**given, "key": key, "ledger": ledger})

    findings = []
    of_source = context.of_source() if context.is_release else None
    for name, attack in known.items():
        unused = {"ledger", *(other.needs for other in known.values())} - {attack.needs}
        used = tuple(each for each in inputs if each.role not in unused)
        found = _run(name, attack, context)
        earlier = _run(name, attack, of_source) if found and of_source and not attack.needs else []
        before = {finding.secret: finding.outcome for finding in earlier}
        findings += [replace(each, inputs=used, before=before.get(each.secret)) for each in found]
    _check_limits_were_measured(context, known)
    advised, suggestions = advise(worst_first(findings), context, inputs, ledger)
    return _conclude(context, advised, suggestions, inputs, total)


def find_attacks() -> dict[str, Attack]:
    """The `ATTACK` of each module in `attacks/`, by the module's name."""
    attacks = {}
    for found in pkgutil.iter_modules(attack_modules.__path__):
        module = import_module(f"{attack_modules.__name__}.{found.name}")
        if hasattr(module, "ATTACK"):
            attacks[found.name] = module.ATTACK
    return attacks


def _chosen(
    known: Mapping[str, Attack], named: Sequence[str] | None, given: Mapping[str, object]
) -> tuple[str, ...]:
    usual = [name for name, attack in known.items() if not attack.on_request]
    requested = [
        name
        for name, attack in known.items()
        if attack.on_request and given.get(attack.needs or "") is not None
    ]
    chosen = tuple(dict.fromkeys([*_names(usual if named is None else named), *requested]))
    if not chosen or not set(chosen) <= set(known):
        raise ReticentError(
            f"attacks (--attacks) can't be {listing(chosen)}. "
            f"Choose from: {listing(known, len(known))}."
        )
    return chosen


def _run(name: str, attack: Attack, context: AuditContext) -> list[Finding]:
    if attack.on_request and name not in context.settings.attacks:
        return []
    try:
        if name not in context.settings.attacks:
            raise SkippedError("Left out of --attacks.")
        if attack.needs and not _has_input(attack, context):
            raise SkippedError(f"No {flag(attack.needs)} was given.")
        with _without_logging():
            found = list(attack.run(context))
    except SkippedError as reason:
        context.skipped[name] = str(reason)
        return []
    return [replace(each, attack=name, method=attack.method) for each in found]


@contextmanager
def _without_logging() -> Iterator[None]:
    """An attack trains on samples and made-up users, so what that logs is not about the data.

    What it has to tell the user goes in `AuditContext.notes`.
    """
    log = logging.getLogger("reticent")
    attacking = threading.get_ident()

    def from_another_thread(record: logging.LogRecord) -> bool:
        return record.thread != attacking

    log.addFilter(from_another_thread)
    try:
        yield
    finally:
        log.removeFilter(from_another_thread)


def _conclude(
    context: AuditContext,
    findings: tuple[Finding, ...],
    suggestions: Sequence[Suggestion],
    inputs: tuple[Provenance, ...],
    ledger: LedgerTotal | None,
) -> Audit:
    if context.is_release:
        context.results["usefulness"] = _usefulness(context)
        context.notes[:0] = _release_notes(context)
    if context.comparison:
        with stage("Measuring what the copy keeps"):
            context.results["fidelity"] = measure_fidelity(context.comparison)
    guarantee = context.model.guarantee if context.model else None
    if guarantee:
        context.notes.insert(0, _guarantee_note(guarantee))
    lengths = context.source.ratings.per_user().astype(float)
    # An attack whose figures have no field of `Audit` still reports through its findings.
    public = {each.name for each in fields(Audit)}
    return Audit(
        **{name: figures for name, figures in context.results.items() if name in public},
        verdict=findings[0].verdict if findings else "inconclusive",
        summary=" ".join([summary_of(findings, context.skipped), *_caveats(context)]),
        commands=tuple(suggestion.command for suggestion in suggestions),
        checks=tuple(suggestion.check for suggestion in suggestions),
        annex=write_annex(context, ledger),
        findings=findings,
        limits=tuple(context.limits),
        passed=not any(limit.broken for limit in context.limits),
        skipped=context.skipped,
        notes=tuple(context.notes),
        attributes={each.secret: each for each in findings if isinstance(each, AttributeFinding)},
        guarantee=guarantee,
        settings=context.settings,
        subject=Subject(
            ratings=len(context.data.ratings),
            users=len(context.data.users),
            items=len(context.data.items),
            is_release=context.is_release,
            model=context.model.id if context.model else None,
            inputs=inputs,
            reading_notes=context.source.notes,
        ),
        version=version("reticent"),
        date=datetime.now(UTC).date().isoformat(),
        risks=Risks(context.source.users.ids, {"ratings": lengths, **context.risks}),
    )


def _caveats(context: AuditContext) -> Iterator[str]:
    """What changes how the verdict is to be read."""
    if context.comparison and context.comparison.control is None:
        yield "Without --control, an audit can find copied histories, but can't clear a copy."
    numbered = (f"s{number + 1}" for number in range(len(context.data.users)))
    if context.data is context.source and all(name in context.data.users for name in numbered):
        yield (
            "These ids are like those of a synthetic copy. If its users are made up, the findings "
            "are about nobody: audit it with --synthetic and --source instead."
        )


def _guarantee_note(guarantee: Guarantee) -> str:
    return (
        f"The model's file states a guarantee. {guarantee} No attacker can tell who was in its "
        f"training data with an AUC above {guarantee.max_auc:.2f}. It does not cover what a new "
        "user's answers give away."
    )


def _check_settings(context: AuditContext, known: Mapping[str, Attack]) -> None:
    """A limit that nothing is measured for would always hold, so it is refused."""
    settings = context.settings
    context.source.attributes_named(settings.attributes or ())
    if settings.domain_column:
        _ = context.crossings.domains  # a wrong column should show before the slow attacks
    for limit in settings.stated_limits:
        able = [
            name
            for name, attack in known.items()
            if attack.limit == limit and _has_input(attack, context)
        ]
        if set(able).isdisjoint(settings.attacks):
            cure = f"Add {able[0]} to --attacks." if able else _missing_input(limit, known)
            raise ReticentError(f"{flag(limit)} has nothing to check. {cure}")
    if settings.max_auc and not context.source.attributes and not context.model:
        raise ReticentError("--max-auc has no attribute to check. Give a users file with --users.")


def _missing_input(limit: str, known: Mapping[str, Attack]) -> str:
    needs = sorted(
        flag(each.needs) for each in known.values() if each.needs and each.limit == limit
    )
    return f"Give {' or '.join(needs)}." if needs else "It does not apply to a synthetic copy."


def _check_limits_were_measured(context: AuditContext, known: Mapping[str, Attack]) -> None:
    for limit in context.settings.stated_limits:
        if all(measured.flag != flag(limit) for measured in context.limits):
            reasons = (
                f"{name}: {reason}"
                for name, reason in context.skipped.items()
                if name not in known or known[name].limit == limit
            )
            raise ReticentError(f"{flag(limit)} can't be checked. Skipped {' '.join(reasons)}")


def _has_input(attack: Attack, context: AuditContext) -> bool:
    return attack.needs is None or getattr(context, attack.needs) is not None


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _usefulness(context: AuditContext) -> Usefulness:
    with stage("Measuring usefulness"):
        kept = usefulness_kept(context.release, context.settings.seed)
    if not context.release.unchanged:
        context.notes.append(
            "Usefulness may be flattered: whoever made the release could see the ratings that it "
            "is scored on. Holding ratings out before making the release avoids that."
        )
    if kept.sampled:
        context.note_sample("Usefulness", kept.users, len(context.source.users))
    return replace(kept, rmse=None) if context.data.scale.implicit else kept


def _release_notes(context: AuditContext) -> list[str]:
    release = context.release
    notes = []
    if release.unchanged:
        notes.append("The release holds the same ratings as its source. It hides none of them.")
    if release.keeps_ids(context.data.users):
        notes.append(
            "The release keeps the source's user ids. Whoever knows an id needs no attack."
        )
    if strangers := int((release.owners < 0).sum()):
        notes.append(f"{strangers:,} of the release's users match nobody in the source.")
    if absent := int((release.longest_records < 0).sum()):
        notes.append(f"{absent:,} of the source's users are not in the release.")
    return notes
