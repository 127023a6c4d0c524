"""Read what an audit is given, and check that it belongs together, before any attack runs."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from reticent.arrays import Floats
from reticent.auditing.context import AuditContext
from reticent.auditing.settings import AuditSettings
from reticent.auditing.synthetic import SyntheticComparison, without_control
from reticent.data.dataset import Dataset, Provenance
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.interview.model import Model, load, parts_of
from reticent.metrics.release import Release
from reticent.progress import stage
from reticent.reading import Input
from reticent.reading.lists import read_id_pairs, read_top_lists, read_vectors

Recommend: TypeAlias = Callable[[str], Iterable[str | int]]
Recommendations: TypeAlias = Input | Mapping[str, Iterable[str | int]] | Recommend

MOST_USERS = 20_000
MOST_RATINGS = 3_000_000


def pair_with_source(
    data: Dataset,
    source: Dataset | None,
    key: Mapping[str, str] | PathLike | None,
    control: Dataset | None,
    settings: AuditSettings,
) -> AuditContext:
    """The context for a log, a release or a synthetic copy."""
    optional = source, control
    if not isinstance(data, Dataset) or not all(isinstance(x, Dataset | None) for x in optional):
        raise ReticentError("Give the Dataset that reticent.read(...) returns.")
    if control is not None and not settings.synthetic:
        raise ReticentError("--control is for a synthetic copy. Give --synthetic too.")
    if source is None:
        if key is not None:
            raise ReticentError("--key pairs a release with its original. Give that with --source.")
        if settings.synthetic:
            raise ReticentError(
                "--synthetic compares a copy with the real data behind it. Give that with --source."
            )
        return AuditContext(data, Release.in_place(data), settings)
    if not settings.synthetic:
        pairs = None if key is None else read_id_pairs(key)
        # A copy, so that data given as its own source is still judged as a release.
        return AuditContext(data, Release.matched(data, replace(source), pairs), settings)
    if key is not None:
        raise ReticentError("A synthetic copy's users are nobody's. Leave out --key.")
    behind = source if control is None else without_control(source, control)
    comparison = SyntheticComparison.of(data, behind, control, settings.seed)
    context = AuditContext(data, Release.in_place(behind), settings, comparison=comparison)
    if held_out := len(source.users) - len(behind.users):
        context.notes.append(
            f"{held_out:,} users of the control are in the source too. They were taken to have "
            "been held out when the copy was made. If they were not, these figures are too low."
        )
    return context


def read_model(given: Model | PathLike, data: Dataset) -> Model:
    """A model of other data would ask about items that nobody here knows, and seem harmless."""
    if not isinstance(given, Model | str | os.PathLike):
        raise ReticentError(
            f"model can't be {given!r:.60}. Give a Reticent model, or its file. To "
            "audit your own recommender, give recommendations= its lists, or a function from "
            "a user's id to item ids."
        )
    model = given if isinstance(given, Model) else load(given)
    shared = data.items.rows(set(model.items) & set(data.items))
    if data.ratings.per_item()[shared].sum() < len(data.ratings) / 100:
        raise ReticentError(
            f"The model's items (such as {model.items[0]!r}) are not those of the data (such as "
            f"{data.items[0]!r}). Audit a model with the data that it was trained on."
        )
    theirs = parts_of(model).schema.scale
    ours = data.scale
    if parts_of(model).settings.stars and not theirs.low <= ours.low <= ours.high <= theirs.high:
        raise ReticentError(
            f"The model takes ratings from {theirs.low:g} to {theirs.high:g}, and the data has "
            f"{ours.low:g} to {ours.high:g}. Audit a model with the data that it was trained on."
        )
    return model


def read_user_vectors(given: Input | Mapping[str, Sequence[float]], data: Dataset) -> Floats:
    if isinstance(given, np.ndarray):
        raise ReticentError(
            "An array does not say whose vectors it holds. Give dict(zip(user_ids, vectors))."
        )
    return read_vectors(given, data.users, "user")


def read_lists(given: Recommendations, context: AuditContext) -> dict[str, list[str]]:
    lists = read_top_lists(_ask_users(given, context) if callable(given) else given)
    items = list(dict.fromkeys(item for listed in lists.values() for item in listed))
    if not items:
        raise ReticentError("Every list of recommendations is empty.")
    _check_ids("item", context.source.items, items)
    _check_ids("user", context.source.users, list(lists))
    return {user: listed for user, listed in lists.items() if listed}


def list_inputs(context: AuditContext, files: Mapping[str, object]) -> tuple[Provenance, ...]:
    """The names and hashes of the data, and of those of `files` that are paths."""
    inputs: list[Provenance] = []
    if context.is_release:
        inputs += [replace(source, role="release") for source in context.data.sources]
    if context.comparison:
        inputs += [replace(source, role="synthetic copy") for source in context.data.sources]
    inputs += context.source.sources
    if context.comparison and context.comparison.control:
        own = (each for each in context.comparison.control.sources if each not in inputs)
        inputs += [replace(source, role="control") for source in own]
    for role, path in files.items():
        if isinstance(path, str | Path):
            inputs.append(Provenance(role, Path(path).name, _sha256(Path(path))))
    return tuple(inputs)


def _ask_users(recommend: Recommend, context: AuditContext) -> dict[str, Iterable[str | int]]:
    data = context.source
    labelled = context.labelled() if data.attributes else np.ones(len(data.users), bool)
    rows = context.release.sample(labelled, context.settings.seed, MOST_USERS, MOST_RATINGS)
    context.note_sample("Asking the recommender", len(rows), int(labelled.sum()))
    with stage("Asking the recommender"):
        return {user: _ask(recommend, user) for user in data.users.take(rows)}


def _ask(recommend: Recommend, user: str) -> Iterable[str | int]:
    try:
        return recommend(user)
    except Exception as error:
        raise ReticentError(
            f"recommendations({user!r}) raised {error!r:.200}. It is given each user's id, as "
            "text, and must return their item ids."
        ) from error


def _check_ids(role: str, ours: Vocabulary, theirs: Sequence[str]) -> None:
    """Ids of other data are refused, since they would seem to give nothing away."""
    if (ours.rows(theirs) >= 0).sum() < min(len(theirs), len(ours)) / 10:
        raise ReticentError(
            f"The {role}s of the recommendations (such as {theirs[0]!r:.60}) are not those of "
            f"the data (such as {ours[0]!r}). Give ids as the ratings have them."
        )


def _sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
