"""What was done to a release, and what it still exposes, in plain words."""

from collections.abc import Iterator

from reticent.data.writing import formulas_among
from reticent.errors import listing
from reticent.release.anonymising import Anonymised
from reticent.release.generalisation import Generalisation
from reticent.release.results import ReleaseSummary
from reticent.release.settings import ProtectSettings

TOO_FEW = "Too few labelled users are in the release to measure what it tells of {}."


def notes(summary: ReleaseSummary, final: Anonymised, settings: ProtectSettings) -> Iterator[str]:
    source, data = final.release.source, final.data
    before, removed = summary.ratings.before, summary.ratings.before - summary.ratings.after
    yield (
        f"Of {before:,} ratings, {removed:,} ({removed / before:.1%}) were left out and "
        f"{summary.altered:,} ({summary.altered / before:.1%}) have a new value. None was added."
    )
    if absent := int((final.release.longest_records < 0).sum()):
        yield f"Users with no rating left, who are not in the release: {absent:,}."
    if summary.straddlers.before:
        yield "Each exposed straddler lost their ratings in the domain where they rated less."
    if final.generalisation:
        yield from _generalised(final.generalisation, final, settings)
    if source.ratings.times is not None:
        fate = "dropped" if settings.times == "drop" else f"cut to the {settings.times}"
        yield f"Times were {fate}."
    yield f"Rows are shuffled, and users {'keep their' if settings.keep_ids else 'have new'} ids."
    if formulas := formulas_among([*data.users, *data.items]):
        yield (
            f"Ids are written as they are, and a spreadsheet would run {listing(formulas, 3)} as "
            "a formula. Import a CSV's columns as text, or hand over Parquet."
        )
    if summary.usefulness.sampled:
        yield f"The figures come from samples, such as {summary.usefulness.users:,} users for NDCG."


def remaining(summary: ReleaseSummary, settings: ProtectSettings) -> Iterator[str]:
    for name, change in summary.attributes.items():
        if (auc := change.after) and auc.low > change.baseline:
            yield f"{name} is not hidden, and can be inferred at AUC {auc.value:.2f}."
        elif auc is None:
            yield TOO_FEW.format(name)
    if settings.keep_ids:
        yield "User ids were kept. Whoever knows an id can read that person's history."
    if (unique := summary.unique.after) and unique.value:
        yield (
            f"Four known ratings single out {unique.value:.1%} of users, and more ratings single "
            "out more. New ids don't stop that. "
            + ("--max-unique lowers it." if settings.limits.max_unique is None else "")
        ).strip()


def _generalised(
    step: Generalisation, final: Anonymised, settings: ProtectSettings
) -> Iterator[str]:
    released, rated = final.data.ratings.per_item(), final.release.original.per_item()
    dropped = int(((rated > 0) & (released == 0)).sum())
    yield f"To meet --max-unique, the {dropped:,} least rated items were dropped."
    if step.levels:
        yield f"Ratings were coarsened to {step.levels} values, each the mean of its band."
    if step.longest:
        fate = "cut to" if settings.keep_ids else "split into records of"
        yield f"Histories were {fate} at most {step.longest} ratings."
