"""Make a copy of the ratings that is safer to hand over, and audit it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reticent.auditing.attacks.attributes import attribute_leak
from reticent.auditing.attacks.reidentification import unique_share
from reticent.auditing.settings import AuditSettings
from reticent.data.dataset import Dataset
from reticent.errors import LimitError, ReticentError
from reticent.metrics.release import Release
from reticent.metrics.usefulness import usefulness_kept
from reticent.progress import stage
from reticent.release import sentences
from reticent.release.anonymising import anonymise
from reticent.release.bridges import exposing_ratings
from reticent.release.generalisation import TIME_UNITS, with_coarse_times
from reticent.release.results import AttackChange, CountChange, Protection
from reticent.release.secret import Secret
from reticent.release.settings import ProtectSettings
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
        data: The ratings. The release is attacked for any attributes that they come with.
        hide: Refused: no edit hides an attribute. Use `reticent.synthesize`.
        max_auc: Refused, as `hide` is.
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
        ReticentError: An argument is wrong, or `max_unique` can't be met.

    Example:
        >>> result = reticent.protect(reticent.read("ratings.csv"), max_unique=0.2)
        >>> result.unique.after.value <= 0.2 < result.unique.before.value
        True
    """
    refuse_hiding(hide, max_auc)
    if not isinstance(data, Dataset):
        raise ReticentError("Give the Dataset that reticent.read(...) returns.")
    if times in TIME_UNITS and data.ratings.times is None:
        raise ReticentError(f"The ratings have no times to cut to the {times}. Drop --times.")
    limits = AuditSettings(
        max_unique=max_unique,
        min_crowd=min_crowd,
        domain_column=domain_column,
        width=width,
    )
    settings = ProtectSettings(limits, remove_only, times, keep_ids, Secret(seed))
    with single_threaded_blas():
        return _protect(data, settings)


def refuse_hiding(hide: Sequence[str] | None, max_auc: float | None) -> None:
    if hide or max_auc is not None:
        raise ReticentError(
            "`protect` takes no --hide or --max-auc: edits to real histories don't hide an "
            "attribute. Make a differentially private copy with `reticent synthesize` instead."
        )


def _protect(source: Dataset, settings: ProtectSettings) -> Protection:
    # Bridges are cut first too, or removals could narrow one just enough for it to be overlooked.
    exposing, straddlers = exposing_ratings(settings.crossings(source))
    unedited = with_coarse_times(source.ratings, settings.times).keep(~exposing)
    final = anonymise(Release.in_place(source, unedited), settings)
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
        usefulness = usefulness_kept(release, seed)
    result = Protection(
        attributes=_attribute_leaks(release, seed),
        unique=AttackChange(unique_before, unique.attack, unique.baseline),
        straddlers=CountChange(straddlers, 0),  # anonymise returns only once it finds none
        usefulness=usefulness,
        ratings=CountChange(len(source.ratings), len(release.ratings)),
        users=CountChange(source.ratings.n_users, release.ratings.n_users),
        altered=_count_altered(release),
        data=final.data,
        key=dict(zip(final.data.users, source.users.take(release.owners), strict=True)),
        _rows=settings.secret.generator("rows").permutation(len(release.ratings)),
        _inputs=tuple(given.name for given in source.sources),
    )
    notes = tuple(sentences.notes(result, final, settings))
    return replace(result, notes=notes, remaining=tuple(sentences.remaining(result, settings)))


def _attribute_leaks(release: Release, seed: int) -> dict[str, AttackChange]:
    leaks = {}
    with stage("Inferring attributes", len(release.source.attributes)) as advance:
        for name, attribute in release.source.attributes.items():
            leaks[name] = AttackChange(None, attribute_leak(release, attribute, seed), 0.5)
            advance()
    return leaks


def _count_altered(release: Release) -> int:
    original, ratings = release.original, release.ratings
    cells = original.users().astype(np.int64) * original.n_items + original.items
    released = np.repeat(release.owners * original.n_items, ratings.per_user()) + ratings.items
    return int((original.values[np.searchsorted(cells, released)] != ratings.values).sum())
