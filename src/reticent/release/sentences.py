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
    for attribute in settings.hidden if summary.strength else ():
        if missing := int((~attribute.labelled).sum()):
            yield (
                f"Users with no {attribute.name}: {missing:,}. Their ratings were edited by a "
                "guess from their tastes. The AUC is that of labelled users; theirs may be higher."
            )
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
    for name in summary.hidden:
        yield _of_hidden(name, summary, settings)
    if summary.strength:
        yield (
            "These are measurements, not a guarantee. Whoever also has a person's real history, "
            "or a second release of it, can see the edits, and those tell the person's group."
        )
    if summary.hidden:
        yield (
            "Edits can't hide an attribute. `reticent synthesize` makes a copy in which no record "
            "is a real person's, with differential privacy."
        )
        if settings.times != "drop":
            yield "The times were not evened out between groups, and no attacker here reads them."
    for name, change in summary.attributes.items():
        if (auc := change.after) and auc.low > change.baseline and name not in summary.hidden:
            yield f"{name} is not hidden, and can be inferred at AUC {auc.value:.2f}."
        elif auc is None and name not in summary.hidden:
            yield TOO_FEW.format(name)
    if settings.keep_ids:
        yield "User ids were kept. Whoever knows an id can read that person's history."
    if (unique := summary.unique.after) and unique.value:
        yield (
            f"Four known ratings single out {unique.value:.1%} of users, and more ratings single "
            "out more. New ids and --hide don't stop that. "
            + ("--max-unique lowers it." if settings.limits.max_unique is None else "")
        ).strip()


def _of_hidden(name: str, summary: ReleaseSummary, settings: ProtectSettings) -> str:
    change = summary.attributes[name]
    if (auc := change.after) is None:
        return TOO_FEW.format(name)
    figure = f"AUC {auc:.2f}, where 0.5 is a blind guess"
    if longest := change.longest.after:
        figure += f", and {longest.value:.2f} on the quarter of users with the longest histories"
        if summary.strength and (earlier := change.longest.before):
            figure += f" ({earlier.value:.2f} before)"
    if auc.low <= change.baseline:
        return f"No attacker here told {name} for certain, though one may: they reach {figure}."
    before, unaware = change.before, change.unaware
    if summary.strength and before and unaware and unaware.value < before.value:
        gain = "still reaches" if auc.high < before.low else "does about as well as before, with"
        return (
            f"The leak of {name} is reduced, not hidden. Attackers who ignore the edits fall from "
            f"AUC {before.value:.2f} to {unaware.value:.2f}. One who knows how the edits work "
            f"{gain} {figure}."
        )
    sentence = f"{name} is NOT hidden. It can be inferred at {figure}."
    if summary.strength:
        return f"{sentence} The edits did not lower that."
    if settings.limits.max_auc:
        return f"{sentence} That is within --max-auc, so no edit was made for it."
    return (
        f"{sentence} On this data edits would cost ratings and hide little or nothing, so none was "
        "made. To make that an error, set --max-auc."
    )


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
