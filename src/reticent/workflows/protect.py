"""Make a copy of the ratings that is safer to hand over, and audit it."""

from collections.abc import Sequence
from dataclasses import replace

from reticent.data.dataset import Dataset
from reticent.defences.release.bridges import exposing_ratings
from reticent.defences.release.secret import Secret
from reticent.defences.release.times import with_coarse_times
from reticent.errors import LimitError
from reticent.execution.threads import repeatable
from reticent.graph.crossings import MIN_CROWD, WIDTH
from reticent.measures.release import Release
from reticent.measures.usefulness import usefulness_kept
from reticent.progress import stage
from reticent.workflows.auditing.settings import AuditSettings
from reticent.workflows.protecting.closing import ClosingAudit
from reticent.workflows.protecting.finishing import finish
from reticent.workflows.protecting.hiding import attempts
from reticent.workflows.protecting.rehearsal import rehearsed_usefulness
from reticent.workflows.protecting.results import Protection
from reticent.workflows.protecting.settings import ProtectSettings, check_inputs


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
    """Edit a copy of `data`, and measure what it still gives away and what it is still worth.

    A limit that can't be met raises an error, and then there is no release.

    Args:
        hide: Attributes that the release should not tell.
        max_auc: Edit only as much as it takes to hold attackers of those attributes to this AUC.
            By default, edits go on until the leak is near chance or stops falling.
        remove_only: Leave ratings out, but never change a value.
        max_unique: The largest share of users that four known ratings may single out.
        min_crowd: Bridges between domains that fewer people straddle are cut.
        domain_column: The column of the items file that holds each item's domain.
        width: The fewest common items that link a straddler to a domain.
        times: `drop`, or cut them to the `year`, `month` or `day`.
        keep_ids: Keep the users' ids instead of drawing new ones.
        seed: Repeats a release exactly. Whoever knows it can retrace the edits, so it is a secret.
            The default is the system's randomness.
    """
    check_inputs(data, times, seed)
    hidden = data.attributes_named([hide] if isinstance(hide, str) else hide)
    limits = AuditSettings(
        max_auc=max_auc,
        max_unique=max_unique,
        min_crowd=min_crowd,
        domain_column=domain_column,
        width=width,
    )
    settings = ProtectSettings(tuple(hidden), limits, remove_only, times, keep_ids)
    with repeatable():
        return _protect(data, settings, Secret(seed))


def _protect(source: Dataset, settings: ProtectSettings, secret: Secret) -> Protection:
    # Bridges are cut first too, or thinning could narrow one just enough for it to be overlooked.
    exposing, straddlers = exposing_ratings(settings.crossings(source))
    ratings = with_coarse_times(source.ratings, settings.times).keep(~exposing)
    start = Release.in_place(source, ratings)

    lowest: dict[str, float] = {}
    setbacks = 0
    for strength, edited in attempts(replace(source, ratings=ratings), settings, secret):
        finished = finish(Release.in_place(source, edited), settings, secret)
        audit = ClosingAudit(finished, settings)
        if not (leaks := audit.over_the_limit()):
            with stage("Measuring usefulness"):
                usefulness = (
                    rehearsed_usefulness(start, strength, finished.crowding, settings, secret)
                    if strength
                    else usefulness_kept(finished.release, settings.limits.seed)
                )
            owners = source.users.take(finished.release.owners)
            return Protection(
                **vars(audit.summary(strength, straddlers, usefulness)),
                data=finished.data,
                key=dict(zip(finished.data.users, owners, strict=True)),
                _rows=secret.generator("rows").permutation(len(finished.data.ratings)),
                _inputs=tuple(given.name for given in source.sources),
            )
        if not lowest or max(leaks.values()) < max(lowest.values()):
            lowest, setbacks = leaks, 0
        elif (setbacks := setbacks + 1) == 2:  # more edits only leave more of a signature
            break
    reached = " and ".join(f"{auc:.3f} for {name}" for name, auc in lowest.items())
    raise LimitError(
        f"--max-auc {settings.limits.max_auc:g} can't be met: the lowest AUC reached was "
        f"{reached}. Nothing was released. Raise the limit."
    )
