"""Make a copy of the ratings that is safer to hand over, and audit it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reticent.auditing.attacks.reidentification import unique_share
from reticent.auditing.settings import AuditSettings
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.errors import LimitError, ReticentError
from reticent.metrics.release import Release
from reticent.progress import stage
from reticent.release import sentences
from reticent.release.anonymising import Anonymised, anonymise
from reticent.release.bridges import exposing_ratings
from reticent.release.generalisation import TIME_UNITS, with_coarse_times
from reticent.release.hiding import Editor, strengths_to_try
from reticent.release.leaks import HighestLeak, hidden_leaks
from reticent.release.results import AttackChange, CountChange, Protection
from reticent.release.search import Trial
from reticent.release.secret import Secret
from reticent.release.settings import ProtectSettings
from reticent.release.summary import (
    attribute_changes,
    count_altered,
    held_out_usefulness,
)
from reticent.straddlers.crossings import MIN_CROWD, WIDTH
from reticent.threads import single_threaded_blas


def protect(
    data: Dataset,
    *,
    hide: Sequence[str] = (),
    max_auc: float | None = None,
    remove_only: bool = False,
    max_unique: float | None = None,
    min_crowd: int = MIN_CROWD,
    domain_column: str | None = None,
    width: int = WIDTH,
    times: str = "drop",
    keep_ids: bool = False,
    seed: int | None = None,
) -> Protection:
    """Edit a copy of `data`, and measure what it still gives away and how useful it stays.

    Args:
        data: The ratings, with the users' attributes if any are to be hidden.
        hide: Attributes whose leak to reduce. Edits make them harder to infer, and don't hide them.
        max_auc: Edit only as much as it takes to hold attackers of those attributes to this AUC.
            The default weighs the leak against the ratings lost, and may make no edit.
        remove_only: Leave ratings out, but never change a value.
        max_unique: The largest share of users that four known ratings may single out.
        min_crowd: Bridges between domains that fewer people straddle are cut.
        domain_column: The column of the items file that holds each item's domain.
        width: The fewest common items that link a straddler to a domain.
        times: `drop`, or cut them to the `year`, `month` or `day`.
        keep_ids: Keep the users' ids instead of drawing new ones.
        seed: Repeats a release exactly. Whoever knows it can retrace the edits, so it is a secret.
            The default is the system's randomness.

    Returns:
        The release, its key and its figures. Nothing is written until you call `save`.

    Raises:
        ReticentError: An argument is wrong, or `max_auc` or `max_unique` can't be met.

    Example:
        >>> result = reticent.protect(reticent.read("ratings.csv"), max_unique=0.2)
        >>> result.unique.after.value <= 0.2 < result.unique.before.value
        True
    """
    if not isinstance(data, Dataset):
        raise ReticentError("Give the Dataset that reticent.read(...) returns.")
    if times in TIME_UNITS and data.ratings.times is None:
        raise ReticentError(f"The ratings have no times to cut to the {times}. Drop --times.")
    hidden = data.attributes_named([hide] if isinstance(hide, str) else hide)
    limits = AuditSettings(
        max_auc=max_auc,
        max_unique=max_unique,
        min_crowd=min_crowd,
        domain_column=domain_column,
        width=width,
    )
    settings = ProtectSettings(tuple(hidden), limits, remove_only, times, keep_ids, Secret(seed))
    with single_threaded_blas():
        return _protect(data, settings)


def _protect(source: Dataset, settings: ProtectSettings) -> Protection:
    # Bridges are cut first too, or removals could narrow one just enough for it to be overlooked.
    exposing, straddlers = exposing_ratings(settings.crossings(source))
    unedited = with_coarse_times(source.ratings, settings.times).keep(~exposing)
    before = hidden_leaks(Release.in_place(source), settings)
    strength, final, after = _first_to_pass(source, unedited, before, settings)
    release, seed = final.release, settings.limits.seed

    unique, limit = unique_share(release, seed), settings.limits.max_unique
    if limit is not None and unique.attack.value > limit:
        raise LimitError(
            f"--max-unique {limit:g} can't be met: after the strongest edits, four known "
            f"ratings still single out {unique.attack.value:.2%} of users. Nothing was released. "
            "Raise the limit, or make a synthetic copy with `reticent synthesize`."
        )
    unique_before = unique_share(Release.in_place(source), seed).attack
    with stage("Measuring usefulness"):
        usefulness = held_out_usefulness(unedited, strength, final, settings)
    result = Protection(
        hidden=tuple(after),
        attributes=attribute_changes(release, before, after, seed),
        unique=AttackChange(unique_before, unique.attack, unique.baseline),
        straddlers=CountChange(straddlers, 0),  # anonymise returns only once it finds none
        usefulness=usefulness,
        ratings=CountChange(len(source.ratings), len(release.ratings)),
        users=CountChange(source.ratings.n_users, release.ratings.n_users),
        altered=count_altered(release),
        strength=strength,
        data=final.data,
        key=dict(zip(final.data.users, source.users.take(release.owners), strict=True)),
        _rows=settings.secret.generator("rows").permutation(len(release.ratings)),
        _inputs=tuple(given.name for given in source.sources),
    )
    notes = tuple(sentences.notes(result, final, settings))
    return replace(result, notes=notes, remaining=tuple(sentences.remaining(result, settings)))


def _first_to_pass(
    source: Dataset, unedited: Ratings, before: Mapping[str, HighestLeak], settings: ProtectSettings
) -> tuple[float, Anonymised, Mapping[str, HighestLeak]]:
    """Finish and attack a release at each strength in turn. Returns the first that passes."""
    editor, limit = Editor(replace(source, ratings=unedited), settings), settings.limits.max_auc
    failed = []
    for strength in strengths_to_try(editor, before, settings):
        edited = editor.ratings(strength)
        final = anonymise(Release.in_place(source, edited), settings)
        after = before if final.release.unchanged else hidden_leaks(final.release, settings)
        trial = Trial.of(after.values(), 1 - len(edited) / len(unedited))
        if limit is None:
            passed = not strength or trial.beats(Trial.of(before.values()))
        else:
            passed = max(trial.aucs) <= limit
        if passed:
            return strength, final, after
        failed.append(after)
    lowest = min(failed, key=lambda leaks: max(leak.value for leak in leaks.values()))
    reached = " and ".join(f"{leak.value:.3f} for {name}" for name, leak in lowest.items())
    raise LimitError(
        f"--max-auc {limit:g} can't be met: the lowest AUC reached was {reached}. Nothing was "
        "released. Raise the limit, or make a synthetic copy with `reticent synthesize`."
    )
