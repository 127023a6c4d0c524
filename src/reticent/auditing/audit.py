"""Run every attack that the data allows."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reticent.auditing.commands import with_merged_commands
from reticent.auditing.context import AuditContext, SkippedError
from reticent.auditing.findings import Finding, worst_first
from reticent.auditing.interview import guarantee_note
from reticent.auditing.recommender import Recommendations
from reticent.auditing.registry import ATTACKS, DEFAULT_ATTACKS, READERS
from reticent.auditing.releases import release_notes, usefulness
from reticent.auditing.results import Audit, Risks, Subject, summary_of
from reticent.auditing.settings import AuditSettings, flag
from reticent.data.dataset import Dataset, Source
from reticent.errors import ReticentError, listing
from reticent.files import PathLike
from reticent.interview.model import Model
from reticent.metrics.estimators import Classifiers, as_attackers
from reticent.metrics.release import Release
from reticent.reading import Input, read_id_pairs
from reticent.straddlers.crossings import WIDTH


def audit(
    data: Dataset,
    *,
    model: Model | PathLike | None = None,
    source: Dataset | None = None,
    key: Mapping[str, str] | PathLike | None = None,
    attacks: Sequence[str] = DEFAULT_ATTACKS,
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
) -> Audit:
    """Measure what `data` gives away. A broken limit shows in `passed`, and `check()` raises it.

    Args:
        data: The ratings to attack, from `reticent.read`.
        model: An interview, or its file, whose transcripts and parameters are attacked too.
        source: The original, if `data` is a release of it. Labels and the attacker's knowledge
            come from there, and the usefulness kept is measured.
        key: A mapping, or a file of pairs, from the release's user ids to the source's.
        attacks: Some of `attributes`, `reidentification`, `straddlers`, `probing`, `trackers`,
            `transcripts`, `membership`, `vectors` and `recommendations`. The last two run whenever
            their input is given.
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
    given = {"model": model, "user_vectors": user_vectors, "recommendations": recommendations}
    given = {name: target for name, target in given.items() if target is not None}
    requested = [name for name, each in ATTACKS.items() if each.on_request and each.needs in given]
    settings = AuditSettings(
        attacks=tuple(dict.fromkeys([*_names(attacks), *requested])),
        attributes=None if attributes is None else _names(attributes),
        max_auc=max_auc,
        max_unique=max_unique,
        min_crowd=min_crowd,
        domain_column=domain_column,
        width=width,
        seed=seed,
        max_membership=max_membership,
        strict=strict,
    )
    added = as_attackers(attackers)
    targets: dict[str, Any] = {}
    context = AuditContext(data, _release(data, source, key), targets, settings, added)
    # Everything is read before any attack runs, so that a wrong input shows at once.
    for name, target in given.items():
        targets[name] = READERS[name](target, context)
    _check_settings(context)
    inputs = _inputs(context, {**given, "key": key})

    found = [finding for name in ATTACKS for finding in _run(name, context, inputs)]
    findings = with_merged_commands(worst_first(found))
    _check_limits_were_measured(context)
    if context.is_release:
        context.results["usefulness"] = usefulness(context)
        context.notes[:0] = release_notes(context)
    if "model" in targets and (guarantee := targets["model"].guarantee):
        context.results["guarantee"] = guarantee
        context.notes.insert(0, guarantee_note(guarantee))
    lengths = context.source.ratings.per_user().astype(float)
    return Audit(
        **context.results,
        verdict=findings[0].verdict if findings else "inconclusive",
        summary=summary_of(findings, context.skipped),
        commands=tuple(dict.fromkeys(finding.command for finding in findings if finding.command)),
        findings=findings,
        limits=tuple(context.limits),
        passed=not any(limit.broken for limit in context.limits),
        skipped=context.skipped,
        notes=tuple(context.notes),
        settings=settings,
        subject=Subject(
            ratings=len(data.ratings),
            users=len(data.users),
            items=len(data.items),
            is_release=context.is_release,
            model=targets["model"].id if "model" in targets else None,
            inputs=inputs,
            reading_notes=context.source.notes,
        ),
        version=version("reticent"),
        date=datetime.now(UTC).date().isoformat(),
        risks=Risks(context.source.users.ids, {"ratings": lengths, **context.risks}),
    )


def _run(name: str, context: AuditContext, inputs: Sequence[Source]) -> list[Finding]:
    attack = ATTACKS[name]
    if attack.on_request and name not in context.settings.attacks:
        return []
    unused = {other.needs for other in ATTACKS.values()} - {attack.needs}
    used = tuple(given for given in inputs if given.role not in unused)
    try:
        if name not in context.settings.attacks:
            raise SkippedError("It was left out of --attacks.")
        if attack.needs and attack.needs not in context.targets:
            raise SkippedError(f"It needs {flag(attack.needs)}.")
        return [replace(finding, attack=name, inputs=used) for finding in attack.run(context)]
    except SkippedError as reason:
        context.skipped[name] = str(reason)
        return []


def _check_settings(context: AuditContext) -> None:
    """A limit that nothing is measured for would always hold, so it is refused."""
    settings = context.settings
    if not settings.attacks or not set(settings.attacks) <= set(ATTACKS):
        raise ReticentError(
            f"attacks (--attacks) can't be {listing(settings.attacks)}. "
            f"Choose from: {listing(ATTACKS)}."
        )
    context.source.attributes_named(settings.attributes or ())
    if settings.domain_column:
        _ = context.crossings.domains  # a wrong column should show before the slow attacks
    for limit in settings.stated_limits:
        able = [
            name
            for name, attack in ATTACKS.items()
            if attack.limit == limit and attack.needs in (None, *context.targets)
        ]
        if set(able).isdisjoint(settings.attacks):
            cure = f"Add {able[0]} to --attacks." if able else "Give an interview with --model."
            raise ReticentError(f"{flag(limit)} has nothing to check. {cure}")
    if settings.max_auc and not context.source.attributes and "model" not in context.targets:
        raise ReticentError("--max-auc has no attribute to check. Give a users file with --users.")


def _check_limits_were_measured(context: AuditContext) -> None:
    for limit in context.settings.stated_limits:
        if all(measured.flag != flag(limit) for measured in context.limits):
            reasons = (
                f"{name}: {reason}"
                for name, reason in context.skipped.items()
                if name not in ATTACKS or ATTACKS[name].limit == limit
            )
            raise ReticentError(f"{flag(limit)} can't be checked. Skipped {' '.join(reasons)}")


def _release(
    data: Dataset, source: Dataset | None, key: Mapping[str, str] | PathLike | None
) -> Release:
    if not isinstance(data, Dataset) or not isinstance(source, Dataset | None):
        raise ReticentError("Give the Dataset that reticent.read(...) returns.")
    if source is None:
        if key is not None:
            raise ReticentError("--key pairs a release with its original. Give that with --source.")
        return Release.in_place(data)
    # A copy, so that data given as its own source is still judged as a release.
    return Release.matched(data, replace(source), None if key is None else read_id_pairs(key))


def _inputs(context: AuditContext, files: Mapping[str, object]) -> tuple[Source, ...]:
    released = [replace(one, role="release") for one in context.data.sources] * context.is_release
    others = [
        Source(role, Path(path).name, _sha256(Path(path)))
        for role, path in files.items()
        if isinstance(path, str | Path)
    ]
    return (*released, *context.source.sources, *others)


def _sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
