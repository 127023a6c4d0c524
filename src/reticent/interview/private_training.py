"""Train with a guarantee: make a synthetic copy, and then train on that as usual."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reticent.arrays import Ints
from reticent.data.catalogue import Catalogue, with_unrated
from reticent.data.categories import read_categories
from reticent.data.sensitive import SENSITIVE, sensitive_items
from reticent.data.train_set import ShardedDataset
from reticent.data.variants import find_works
from reticent.errors import ReticentError
from reticent.interview.budget import check_can_protect
from reticent.interview.fitting import TrainingInputs, fit_exact, prepare
from reticent.interview.model import Model
from reticent.interview.parts import ModelParts
from reticent.interview.settings import Settings
from reticent.metrics.scores import Holdout
from reticent.privacy.spending import OPERATOR_ONLY, Spending, release_cost
from reticent.privacy.synthesis.copies import CopyRequest, synthetic_copy, user_columns
from reticent.privacy.synthesis.generator import MAX_USERS
from reticent.privacy.synthesis.scales import warn_if_misread
from reticent.reading.lists import read_item_list

_log = logging.getLogger("reticent")


def train_privately(
    source: ShardedDataset, settings: Settings, report: Callable[[Holdout], None]
) -> Model:
    assert settings.epsilon is not None
    spending = Spending.of(
        settings.epsilon, settings.delta, settings.ledger, settings.budget, settings.delta_budget
    )
    _check_inputs(source, settings)
    spending.announce(source.data, settings.include_guests)
    if settings.protect:
        _log.warning(
            "--protect is met on synthetic users, whose attributes show less than real ones do. "
            "Real users may leak more than --max-auc, so read the held-out leak."
        )
    with spending.charged("train"):
        holdout = _hold_out(source, settings) if settings.holdout else None
        if holdout:
            report(holdout)
        return Model(fit_privately(source, settings), holdout)


def fit_privately(
    source: ShardedDataset, settings: Settings, keys: Ints | None = None
) -> ModelParts:
    """On all the users, or on those with these keys. It charges no ledger."""
    assert settings.epsilon is not None
    request = CopyRequest(
        release_cost(settings.epsilon, settings.delta),
        _columns(source, settings),
        settings.include_guests,
        min_size=settings.min_users,
        seed=settings.seed,
    )
    copy, guarantee = synthetic_copy(source, request, keys)
    if keys is None:
        warn_if_misread(copy.scale, source.data.scale)
    lost = [name for name in request.columns if name not in copy.attributes]
    protected = {name.casefold() for name in settings.protect}
    if unprotected := [name for name in lost if name.casefold() in protected]:
        raise ReticentError(
            f"Too few users share the classes of {unprotected[0]!r} for them to be named "
            "privately, so it can't be protected. Give a larger --epsilon."
        )
    if lost and keys is None:
        _log.warning(
            "Left out for having no two classes that many users share: %s.", ", ".join(lost)
        )
    copy = replace(copy, strengths=source.data.strengths)
    training = prepare(ShardedDataset.of(copy), settings.replace(attributes=None))
    return replace(fit_exact(training, settings), guarantee=guarantee)


def fit_private_subset(training: TrainingInputs, settings: Settings) -> ModelParts:
    """On the users of `training.train_set` alone."""
    return fit_privately(training.source, settings, training.train_set.keys())


def _columns(source: ShardedDataset, settings: Settings) -> list[str]:
    """The attribute `sensitive` is no column: it is derived from the synthetic ratings."""
    names = [*(settings.attributes or ()), *settings.protect]
    names = [name for name in names if not (settings.sensitive and name.casefold() == SENSITIVE)]
    stated = user_columns(source.data, names)
    return user_columns(source.data, None) if settings.attributes is None else stated


def _check_inputs(source: ShardedDataset, settings: Settings) -> None:
    """So that a mistyped flag costs nothing."""
    if settings.min_users > MAX_USERS:
        raise ReticentError(
            f"With --epsilon, --min-group can be {MAX_USERS // 2:,} at most, since it counts "
            f"made-up users and there are {MAX_USERS:,} of those at most."
        )
    if settings.protect:
        check_can_protect(settings.method)
    if column := source.data.guessed.get("titles"):
        raise ReticentError(
            f"The titles in column {column!r} come from people's rows, so a private model can't "
            "show them. Give --items FILE. `reticent items DATA -o items.csv` drafts one for you "
            "to check. For a model without titles, give --title-column none."
        )
    _columns(source, settings)
    settings.resolved(source.train_set([]).schema)
    data = with_unrated(source.data)
    sensitive_items(data, settings.sensitive)
    read_categories(data, settings.category_column)
    find_works(data, settings.variant_column, np.zeros(len(data.items), int))
    if settings.available is not None:
        Catalogue.of(data).marked(read_item_list(settings.available))


def _hold_out(source: ShardedDataset, settings: Settings) -> Holdout | None:
    """Whether the test can be run depends on real data, so its failure must not end the run."""
    from reticent.interview.holdout import hold_out

    try:
        holdout = hold_out(prepare(source, settings), settings, fit_private_subset)
    except ReticentError as error:
        _log.warning("Benefit and leak were not measured: %s", error)
        return None
    return holdout and replace(holdout, notes=(*holdout.notes, OPERATOR_ONLY))
