"""Run every attack that the data allows."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from reticent.data.dataset import Dataset, Source
from reticent.data.reading import read_id_pairs
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.graph.crossings import WIDTH
from reticent.interview.model import Model, load
from reticent.measures.release import Release
from reticent.measures.usefulness import Usefulness, usefulness_kept
from reticent.progress import stage
from reticent.workflows.auditing.bridges import find_exposed, probe_bridges
from reticent.workflows.auditing.examination import Examination
from reticent.workflows.auditing.findings import findings_of
from reticent.workflows.auditing.histories import infer_attributes, reidentify, run_trackers
from reticent.workflows.auditing.limits import check_measurable, limits_of
from reticent.workflows.auditing.models import attack_membership, attack_transcripts, check_model
from reticent.workflows.auditing.results import Audit, Measurements, Risks, Subject
from reticent.workflows.auditing.settings import ATTACKS, AuditSettings


def audit(
    data: Dataset,
    *,
    model: Model | PathLike | None = None,
    source: Dataset | None = None,
    key: Mapping[str, str] | PathLike | None = None,
    attacks: Sequence[str] = ATTACKS,
    attributes: Sequence[str] | None = None,
    max_auc: float | None = None,
    max_unique: float | None = None,
    min_crowd: int | None = None,
    domain_column: str | None = None,
    width: int = WIDTH,
    seed: int = 0,
) -> Audit:
    """Measure what `data` gives away. A broken limit shows in `passed`, and `check()` raises it.

    Args:
        model: An interview, or its file, whose transcripts and parameters are attacked too.
        source: The original, if `data` is a release of it. Labels and the attacker's knowledge
            come from there, and the usefulness kept is measured.
        key: A mapping, or a file of pairs, from the release's user ids to the source's.
        attacks: Some of `attributes`, `reidentification`, `straddlers`, `probing`, `trackers`,
            `transcripts` and `membership`.
        attributes: What to infer. The default is every usable column of the users file.
        max_auc: The most that an attacker may reach on an attribute, from histories or transcripts.
        max_unique: The largest share of users that four known ratings may single out.
        min_crowd: The fewest people who may straddle a pair of domains.
        domain_column: The column of the items file that holds each item's domain.
        width: The fewest common items that link a straddler to a domain.
        seed: The same seed and data give the same figures.
    """
    settings = AuditSettings(
        _names(attacks),
        None if attributes is None else _names(attributes),
        *(max_auc, max_unique, min_crowd),
        *(domain_column, width, seed),
    )
    interview = model if model is None or isinstance(model, Model) else load(model)
    exam = Examination(data, _release(data, source, key), interview, settings)
    exam.source.attributes_named(settings.attributes or ())
    check_measurable(exam)
    if interview:
        check_model(interview, exam.source)

    measured = _measure(exam)
    limits = limits_of(measured)
    counts = len(data.ratings), len(data.users), len(data.items)
    lengths = exam.source.ratings.per_user().astype(float)
    inputs = _inputs(exam, {"model": model, "key": key})
    return Audit(
        **vars(measured),
        findings=findings_of(measured),
        limits=limits,
        passed=not any(limit.broken for limit in limits),
        notes=(*_release_notes(exam), *exam.notes),
        subject=Subject(
            *counts, exam.is_release, interview.id if interview else None, inputs, exam.source.notes
        ),
        version=version("reticent"),
        risks=Risks(exam.source.users.ids, {"ratings": lengths, **exam.risks}),
    )


def _measure(exam: Examination) -> Measurements:
    # Straddlers go first, so that a wrong `domain_column` shows before the slow attacks.
    straddlers, smallest_crowd = exam.run("straddlers", find_exposed) or ((), None)
    unique, matches = exam.run("reidentification", reidentify) or (None, ())
    return Measurements(
        attributes=exam.run("attributes", infer_attributes) or {},
        unique=unique,
        reidentification=matches,
        straddlers=straddlers,
        smallest_crowd=smallest_crowd,
        probing=exam.run("probing", probe_bridges),
        trackers=exam.run("trackers", run_trackers),
        transcripts=exam.run("transcripts", attack_transcripts) or {},
        membership=exam.run("membership", attack_membership),
        usefulness=_usefulness(exam) if exam.is_release else None,
        skipped=exam.skipped,
        settings=exam.settings,
    )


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


def _usefulness(exam: Examination) -> Usefulness:
    with stage("Measuring usefulness"):
        kept = usefulness_kept(exam.release, exam.settings.seed)
    if not exam.release.unchanged:
        exam.notes.append(
            "Usefulness may be flattered: whoever made the release could see the ratings that it "
            "is scored on. Holding ratings out before making the release avoids that."
        )
    if kept.sampled:
        exam.note_sample("Usefulness", kept.users, len(exam.source.users))
    return replace(kept, rmse=None) if exam.data.scale.implicit else kept


def _release_notes(exam: Examination) -> list[str]:
    if not exam.is_release:
        return []
    release, notes = exam.release, []
    if release.unchanged:
        notes.append("The release holds the same ratings as its source. It hides none of them.")
    owners = exam.source.users.rows(exam.data.users)
    if ((owners == release.owners) & (owners >= 0)).mean() > 0.5:
        notes.append(
            "The release keeps the source's user ids. Whoever knows an id needs no attack."
        )
    if strangers := int((release.owners < 0).sum()):
        notes.append(f"{strangers:,} of the release's users match nobody in the source.")
    if absent := int((release.longest_records < 0).sum()):
        notes.append(f"{absent:,} of the source's users are not in the release.")
    return notes


def _inputs(exam: Examination, files: Mapping[str, object]) -> tuple[Source, ...]:
    released = [replace(one, role="release") for one in exam.data.sources] * exam.is_release
    others = [
        Source(role, Path(path).name, _sha256(Path(path)))
        for role, path in files.items()
        if isinstance(path, str | Path)
    ]
    return (*released, *exam.source.sources, *others)


def _sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
