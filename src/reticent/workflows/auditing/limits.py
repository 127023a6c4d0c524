"""The gate: each stated limit against the figures that it applies to."""

from reticent.errors import ReticentError
from reticent.workflows.auditing.examination import Examination
from reticent.workflows.auditing.results import Limit, Measurements


def check_measurable(exam: Examination) -> None:
    """A limit that nothing is measured for would always hold, so it is refused."""
    settings = exam.settings
    chosen = set(settings.attacks) - (set() if exam.model else {"transcripts"})
    for flag, limit, attacks in (
        ("--max-auc", settings.max_auc, ["attributes", "transcripts"]),
        ("--max-unique", settings.max_unique, ["reidentification"]),
        ("--min-crowd", settings.min_crowd, ["straddlers"]),
    ):
        if limit is not None and chosen.isdisjoint(attacks):
            raise ReticentError(f"{flag} has nothing to check. Add {attacks[0]} to --attacks.")
    if settings.max_auc is not None and not exam.source.attributes and not exam.model:
        raise ReticentError("--max-auc has no attribute to check. Give a users file with --users.")


def limits_of(measured: Measurements) -> tuple[Limit, ...]:
    settings, limits = measured.settings, []
    if (most := settings.max_auc) is not None:
        aucs = {f"{name} from histories": found.auc for name, found in measured.attributes.items()}
        for name, outcome in measured.transcripts.items():
            aucs[f"{name} from transcripts"] = outcome.attack.value
        if not aucs:
            raise _unmeasured("--max-auc", measured, "attribute")
        for subject, auc in aucs.items():
            limits.append(Limit("--max-auc", most, f"the AUC of {subject}", auc, auc > most))
    if (most := settings.max_unique) is not None:
        if measured.unique is None:
            raise _unmeasured("--max-unique", measured, "reidentification")
        share = measured.unique.unique.attack.value
        subject = "the share of users singled out"
        limits.append(Limit("--max-unique", most, subject, share, share > most))
    if (least := settings.min_crowd) is not None:
        if "straddlers" in measured.skipped:
            raise _unmeasured("--min-crowd", measured, "straddlers")
        subject, broken = "the smallest crowd of straddlers", bool(measured.straddlers)
        limits.append(Limit("--min-crowd", least, subject, measured.smallest_crowd, broken))
    return tuple(limits)


def _unmeasured(flag: str, measured: Measurements, attack: str) -> ReticentError:
    reasons = (
        f"{name}: {why}" for name, why in measured.skipped.items() if name.startswith(attack)
    )
    return ReticentError(f"{flag} can't be checked. Skipped {' '.join(reasons)}")
