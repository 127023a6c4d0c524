"""Make a copy of the ratings that is safer to hand over, and audit it."""

import secrets
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from numbers import Integral, Real

import numpy as np

from reticent.arrays import Mask
from reticent.auditing.attacks.attributes import attribute_leak
from reticent.auditing.attacks.reidentification import TargetUsers, unique_share
from reticent.auditing.settings import MAX_UNIQUE, AuditSettings
from reticent.data.dataset import Dataset, Provenance
from reticent.data.scale import IMPLICIT
from reticent.data.vocabulary import Vocabulary
from reticent.errors import LimitError, ReticentError, listing
from reticent.metrics.estimate import Estimate
from reticent.metrics.release import Release
from reticent.metrics.usefulness import usefulness_kept
from reticent.privacy.generalise import TIME_UNITS, Generalisation, hierarchy, with_coarse_times
from reticent.progress import stage, with_progress
from reticent.release.results import AttackChange, CountChange, Protection
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.defaults import MIN_CROWD, WIDTH
from reticent.threads import single_threaded_blas

ID_BYTES = 8

SYNTHESIZE = "make a differentially private copy with `reticent synthesize`"


class Secret:
    """Each use is a keyed hash of the secret, so the published ids tell nothing of the order."""

    def __init__(self, seed: int | None) -> None:
        if not isinstance(seed, Integral | None):
            raise ReticentError("seed (--seed) must be a whole number.")
        self._key = secrets.token_bytes(32) if seed is None else blake2b(b"%d" % seed).digest()

    def generator(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(self._hash(purpose, 32)))

    def ids(self, count: int) -> list[str]:
        """The letter keeps spreadsheets from reading an id as a number."""
        return [f"r{self._hash(f'id {row}', ID_BYTES).hex()}" for row in range(count)]

    def _hash(self, text: str, size: int) -> bytes:
        return blake2b(text.encode(), key=self._key, digest_size=size).digest()


def protect(
    data: Dataset,
    *,
    hide: Sequence[str] = (),
    max_auc: float | None = None,
    remove_only: bool = False,
    max_unique: float = MAX_UNIQUE,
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
        max_unique: The largest share of users that four known ratings may single out. At 1,
            no rating is dropped or changed for it.
        min_crowd: Bridges between domains that fewer people straddle are cut.
        domain_column: The column of the items file that holds each item's domain.
        width: The fewest common items that link a straddler to a domain.
        times: `drop`, or cut them to the `year`, `month` or `day`.
        keep_ids: Keep the users' ids instead of drawing new ones.
        seed: Repeats a release exactly. Whoever knows it can retrace the order, so it is a secret.
            The default is the system's randomness.

    Returns:
        The release, its key and its figures. Nothing is written until you call `save`.

    Raises:
        ReticentError: An argument is wrong, or `max_unique` can't be met. There is then no copy.

    Example:
        >>> result = reticent.protect(reticent.read("ratings.csv"), max_unique=0.2)
        >>> result.unique.after.value <= 0.2 < result.unique.before.value
        True
    """
    if hide or max_auc is not None:
        raise ReticentError(
            "`protect` takes no --hide or --max-auc, as edits to real histories don't hide an "
            f"attribute. Instead, {SYNTHESIZE}."
        )
    if not isinstance(data, Dataset):
        raise ReticentError("Give the Dataset that reticent.read(...) returns.")
    _check_times(data, times)
    if not isinstance(max_unique, Real) or max_unique == 0:
        raise ReticentError(
            f"max_unique (--max-unique) can't be {max_unique!r:.60}. Give a share above 0, or 1 "
            f"for no limit. A lucky guess can find anyone's real record. For none, {SYNTHESIZE}."
        )
    limits = AuditSettings(
        max_unique=max_unique, min_crowd=min_crowd, domain_column=domain_column, width=width
    )
    settings = _Settings(float(max_unique), limits, remove_only, times, keep_ids, Secret(seed))
    with single_threaded_blas():
        return _protect(data, settings)


def _check_times(data: Dataset, times: str) -> None:
    choices = ("drop", *TIME_UNITS)
    if times not in choices:
        raise ReticentError(
            f"times (--times) can't be {times!r:.60}. Choose from: {listing(choices)}."
        )
    if times != "drop" and data.ratings.times is None:
        raise ReticentError(f"The ratings have no times to cut to the {times}. Drop --times.")


@dataclass(frozen=True, eq=False)
class _Settings:
    max_unique: float
    bridges: AuditSettings
    """Domains and crowds mean here what they mean in an audit."""
    remove_only: bool
    times: str
    keep_ids: bool
    secret: Secret

    def crossings(self, data: Dataset) -> Crossings:
        given = self.bridges
        return Crossings(
            data, width=given.width, min_crowd=given.crowd, domain_column=given.domain_column
        )


@dataclass(frozen=True, eq=False)
class _Copy:
    release: Release
    data: Dataset
    """The release's records, under the ids that are written."""
    step: Generalisation
    unique: Estimate


def _protect(source: Dataset, settings: _Settings) -> Protection:
    # Bridges are cut first too, or removals could narrow one just enough for it to be overlooked.
    exposing, straddlers = _on_small_bridges(settings.crossings(source))
    ratings = with_coarse_times(source.ratings, settings.times).keep(~exposing)
    targets = TargetUsers(source)
    with stage("Making records less distinctive"):
        copy = _least_edited(Release.in_place(source, ratings), targets, settings)
    release = copy.release
    before = unique_share(targets.source, targets)
    with stage("Measuring usefulness"):
        usefulness = usefulness_kept(release)
    attributes = {
        name: AttackChange(None, attribute_leak(release, source.attributes[name]), 0.5)
        for name in with_progress("Inferring attributes", list(source.attributes))
    }
    result = Protection(
        attributes=attributes,
        unique=AttackChange(before.attack, copy.unique, before.baseline),
        straddlers=CountChange(straddlers, 0),  # `_finished` returns only once it finds none
        usefulness=replace(usefulness, rmse=None) if copy.data.scale.implicit else usefulness,
        ratings=CountChange(len(source.ratings), len(release.ratings)),
        users=CountChange(source.ratings.n_users, release.ratings.n_users),
        items=CountChange(
            int(np.count_nonzero(source.ratings.per_item())),
            int(np.count_nonzero(release.ratings.per_item())),
        ),
        altered=_count_altered(release),
        data=copy.data,
        key=dict(zip(copy.data.users, source.users.take(release.owners), strict=True)),
        _rows=settings.secret.generator("rows").permutation(len(release.ratings)),
        _inputs=tuple(given.name for given in source.sources),
    )
    return replace(
        result,
        notes=tuple(_what_was_done(result, copy, settings)),
        remaining=tuple(_what_is_exposed(result, settings)),
    )


def _least_edited(unedited: Release, targets: TargetUsers, settings: _Settings) -> _Copy:
    """The first step of the hierarchy whose finished copy meets the limit with its interval."""
    limit = settings.max_unique
    reached: list[Estimate] = []

    def attack(release: Release) -> Estimate:
        reached.append(unique_share(release, targets).attack)
        return reached[-1]

    def enough(step: Generalisation) -> bool:
        return limit == 1 or attack(step.apply(unedited)).high <= limit

    for steps in hierarchy(unedited, remove_only=settings.remove_only):
        if not enough(steps[-1]):
            continue
        # Cutting bridges and shuffling can move the figure, so the copy itself has the last word.
        for step in steps[bisect_left(steps[:-1], True, key=enough) :]:
            release, data = _finished(step.apply(unedited), settings)
            unique = attack(release)
            if unique.high <= limit or limit == 1:
                scale = IMPLICIT if step.levels == 1 else data.scale
                return _Copy(release, replace(data, scale=scale), step, unique)
    lowest = min(reached, key=lambda share: share.high)
    raise LimitError(
        f"--max-unique {limit:g} can't be met. After the strongest edits, four known ratings "
        f"single out {lowest:.2%} of {len(targets.users):,} users, and the whole interval must be "
        f"within the limit. Nothing was written. Raise the limit, or {SYNTHESIZE}."
    )


def _finished(release: Release, settings: _Settings) -> tuple[Release, Dataset]:
    """With new ids, and no small bridge."""
    # Removals can shrink a crowd that was large enough, and so can cutting another bridge.
    while len(release.ratings):
        release, data = _with_ids(release, settings)
        exposing, exposed = _on_small_bridges(settings.crossings(data))
        if not exposed:
            return release, data
        release = replace(release, ratings=release.ratings.keep(~exposing))
    raise ReticentError("No rating is left to release. The data is too small to protect.")


def _on_small_bridges(crossings: Crossings) -> tuple[Mask, int]:
    """The ratings that expose straddlers, and how many people those are."""
    ratings = crossings.data.ratings
    exposing = np.zeros(len(ratings), bool)
    exposed = set()
    for pair in crossings.small_pairs:
        for user in crossings.crowd(*pair).tolist():
            exposed.add(user)
            exposing[ratings.span(user)] |= crossings.exposing(user, pair)
    return exposing, len(exposed)


def _with_ids(release: Release, settings: _Settings) -> tuple[Release, Dataset]:
    """Drop empty records, and put the rest in an order that says nothing of the source's."""
    source = release.source
    secret = settings.secret
    records = secret.generator("order").permutation(np.flatnonzero(release.ratings.per_user()))
    ratings = release.ratings.take_users(records)
    owners = release.owners[records]
    users = source.users.take(owners) if settings.keep_ids else Vocabulary(secret.ids(len(records)))
    origin = (Provenance("ratings", "protected copy"),)
    data = replace(source, users=users, ratings=ratings, attributes={}, sources=origin, notes=())
    return Release(source, ratings, owners), data


def _count_altered(release: Release) -> int:
    original = release.original
    ratings = release.ratings
    cells = original.users().astype(np.int64) * original.n_items + original.items
    released = np.repeat(release.owners * original.n_items, ratings.per_user()) + ratings.items
    return int((original.values[np.searchsorted(cells, released)] != ratings.values).sum())


def _what_was_done(result: Protection, copy: _Copy, settings: _Settings) -> Iterator[str]:
    counts = {"ratings": result.ratings, "items": result.items, "users": result.users}
    kept = [f"{count.after:,} of {count.before:,} {name}" for name, count in counts.items()]
    yield f"The copy keeps {kept[0]}, {kept[1]} and {kept[2]}. No rating was added."
    if result.straddlers.before:
        yield "Each exposed straddler lost their ratings in the domain where they rated less."
    step = copy.step
    if step.likes_only:
        yield "Only likes were kept" + (", each with a rating of 1." if step.levels else ".")
    elif step.levels:
        yield f"Ratings were coarsened to {step.levels} values, each the mean of its band."
    if step.kept < 1:
        yield (
            f"To meet --max-unique {settings.max_unique:g}, ratings of rare items were dropped, "
            "and more so from short histories."
        )
    if copy.release.source.ratings.times is not None:
        fate = "dropped" if settings.times == "drop" else f"cut to the {settings.times}"
        yield f"Times were {fate}."
    yield f"Rows are shuffled, and users {'keep their' if settings.keep_ids else 'have new'} ids."
    if result.usefulness.sampled:
        yield f"The figures come from samples, such as {result.usefulness.users:,} users for NDCG."


def _what_is_exposed(result: Protection, settings: _Settings) -> Iterator[str]:
    if settings.keep_ids:
        yield "User ids were kept. Whoever knows an id can read that person's history."
    if (unique := result.unique.after) and unique.value:
        among_kept = min(unique.value * result.users.before / result.users.after, 1)
        aside = f" ({among_kept:.1%} of those in the copy)" if among_kept > unique.high else ""
        yield (
            f"Four known ratings single out {unique.value:.1%} of users{aside}, and more ratings "
            "single out more."
        )
    for name, change in result.attributes.items():
        if change.after is None:
            yield f"Too few labelled users are in the copy to measure what it tells of {name}."
        elif change.after.low > change.baseline:
            yield f"{name} can be inferred at AUC {change.after.value:.2f}."
    yield f"These are measurements. For a guarantee, {SYNTHESIZE}."
