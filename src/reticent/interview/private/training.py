"""Train with a guarantee.

The interviewer learns from a synthetic copy, and the ranker straight from noisy sums.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reticent.arrays import Ints
from reticent.data.catalogue import with_unrated
from reticent.data.dataset import Dataset
from reticent.data.sensitive import SENSITIVE
from reticent.data.train_set import ShardedDataset
from reticent.errors import LimitError, ReticentError
from reticent.interview.fitting import (
    TrainingInputs,
    event_strengths,
    fit_interviewer,
    prepare,
    prepare_items,
)
from reticent.interview.leak_budget import check_can_protect
from reticent.interview.model import Model
from reticent.interview.opening import choose_opening
from reticent.interview.parts import ModelParts
from reticent.interview.private import steps
from reticent.interview.private.ranker import fit_private_ranker
from reticent.interview.settings import Settings
from reticent.metrics.scores import Holdout
from reticent.privacy.spending import OPERATOR_ONLY, Spending, release_cost
from reticent.privacy.synthesis.copies import (
    CopyRequest,
    draw_copy,
    summarise_privately,
    user_columns,
)
from reticent.privacy.synthesis.generator import MAX_USERS
from reticent.privacy.synthesis.public import check_times
from reticent.privacy.synthesis.scales import warn_if_misread
from reticent.threads import single_threaded_blas

TESTED_SHARE = 0.1
"""Of the users, who are held out of the model to decide --min-lift."""
_log = logging.getLogger("reticent")


def train_privately(
    real_data: ShardedDataset, settings: Settings, report: Callable[[Holdout], None]
) -> Model:
    assert settings.epsilon is not None
    spending = Spending.of(
        settings.epsilon, settings.delta, settings.ledger, settings.budget, settings.delta_budget
    )
    _check_inputs(real_data, settings)
    spending.announce(real_data.data, settings.include_guests)
    if settings.item_vectors is not None:
        _log.warning(
            "The item vectors are taken as public too. If they were learnt from your "
            "users, leave them out: the guarantee would not hold."
        )
    if settings.protect:
        _log.warning(
            "--protect is met on synthetic users, whose attributes show less than real ones do. "
            "Real users may leak more than --max-auc, so read the held-out leak."
        )
    with spending.charged("train"):
        holdout = _hold_out(real_data, settings) if settings.holdout else None
        if holdout:
            report(holdout)
        return Model(fit_privately(real_data, settings), holdout)


def fit_privately(
    real_data: ShardedDataset, settings: Settings, keys: Ints | None = None
) -> ModelParts:
    """On all the users, or on those with these keys. It charges no ledger.

    The names that start with `real` hold real people. All else is public or noisy.
    """
    assert settings.epsilon is not None
    request = CopyRequest(
        release_cost(settings.epsilon, settings.delta),
        _columns(real_data, settings),
        settings.include_guests,
        min_size=settings.min_users,
        seed=settings.seed,
        half_life=settings.half_life,
        later_shares=steps.SHARES,
        tested_share=0 if settings.min_lift is None else TESTED_SHARE,
    )
    private, real_users = summarise_privately(real_data, request, keys)
    copy = replace(draw_copy(private, request), strengths=real_data.data.strengths)
    if keys is None:
        warn_if_misread(copy.scale, real_data.data.scale)
    _check_columns(request.columns, copy, settings, warn=keys is None)

    made_up = prepare(ShardedDataset.of(copy), settings.replace(attributes=None))
    settings = settings.resolved(made_up.train_set.schema)
    with single_threaded_blas():
        catalogue, train_set = choose_opening(
            made_up.catalogue, made_up.train_set, made_up.sensitive, settings
        )
        interviewer, catalogue, _ = fit_interviewer(train_set, catalogue, settings)
        strongest = float(copy.ratings.values.max()) if copy.scale.implicit else None
        real_sums = steps.over_works(real_users.summarised, catalogue.works, strongest)
        ranker = fit_private_ranker(
            private, real_sums, interviewer, catalogue, train_set.item_vectors
        )
        guarantee = private.guarantee
        if settings.item_vectors is not None:
            guarantee = replace(guarantee, public=(*guarantee.public, "the item vectors"))
        events = event_strengths(made_up)
        parts = ModelParts(interviewer, catalogue, ranker, events, guarantee=guarantee)
        if settings.min_lift is not None:
            real_tested = steps.over_works(real_users.tested, catalogue.works, strongest)
            n_tested = private.summary.projection.n_users * TESTED_SHARE / (1 - TESTED_SHARE)
            _check_lift(steps.measure_lift(real_tested, parts, n_tested), settings.min_lift)
    return parts


def _check_columns(wanted: Sequence[str], copy: Dataset, settings: Settings, warn: bool) -> None:
    lost = [name for name in wanted if name not in copy.attributes]
    protected = {name.casefold() for name in settings.protect}
    if unprotected := [name for name in lost if name.casefold() in protected]:
        raise ReticentError(
            f"Too few users share the classes of {unprotected[0]!r} for them to be named "
            "privately, so it can't be protected. Give a larger --epsilon."
        )
    if lost and warn:
        _log.warning(
            "Left out for having no two classes that many users share: %s.", ", ".join(lost)
        )


def _check_lift(lift: float | None, min_lift: float) -> None:
    found = "is hidden by the noise" if lift is None else f"is {lift:.3f} with noise"
    said = f"On the users held out for --min-lift, the lift over a popularity list {found}"
    if lift is None or lift < min_lift:
        raise LimitError(
            f"{said}, and --min-lift asks for {min_lift:g}. "
            "Ask more questions, train on more ratings, or lower --min-lift."
        )
    _log.warning("%s.", said)


def fit_private_subset(training: TrainingInputs, settings: Settings) -> ModelParts:
    """On the users of `training.train_set` alone."""
    return fit_privately(training.source, settings, training.train_set.keys())


def _columns(real_data: ShardedDataset, settings: Settings) -> list[str]:
    """The attribute `sensitive` is no column: it is derived from the synthetic ratings."""
    names = [*(settings.attributes or ()), *settings.protect]
    names = [name for name in names if not (settings.sensitive and name.casefold() == SENSITIVE)]
    stated = user_columns(real_data.data, names)
    return user_columns(real_data.data, None) if settings.attributes is None else stated


def _check_inputs(real_data: ShardedDataset, settings: Settings) -> None:
    """Read every input once before the charge, so that a mistyped flag costs nothing."""
    if settings.min_users > MAX_USERS:
        raise ReticentError(
            f"With --epsilon, --min-group can be {MAX_USERS // 2:,} at most, since it counts "
            f"made-up users and there are {MAX_USERS:,} of those at most."
        )
    if settings.protect:
        check_can_protect(settings.method)
    if column := real_data.data.guessed.get("titles"):
        raise ReticentError(
            f"The titles in column {column!r} come from people's rows, so a private model can't "
            "show them. Give --items FILE. `reticent items DATA -o items.csv` drafts one for you "
            "to check. For a model without titles, give --title-column none."
        )
    _columns(real_data, settings)
    settings.resolved(real_data.train_set([]).schema)
    data = with_unrated(real_data.data)
    prepare_items(data, np.zeros(len(data.items), int), settings)
    if settings.half_life is not None:
        check_times(real_data.data)
        real_data.train_set([]).decayed(settings.half_life)  # refuses data without times


def _hold_out(real_data: ShardedDataset, settings: Settings) -> Holdout | None:
    """Whether the test can be run depends on real data, so its failure must not end the run."""
    from reticent.interview.holdout import hold_out

    settings = settings.replace(min_lift=None)  # these figures must decide nothing
    try:
        holdout = hold_out(prepare(real_data, settings), settings, fit_private_subset)
    except Exception as error:
        _log.warning("Benefit and leak were not measured: %s", error)
        return None
    return holdout and replace(holdout, notes=(*holdout.notes, OPERATOR_ONLY))
