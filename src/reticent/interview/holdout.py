"""How an interview does on users that it was not trained on."""

import logging
from collections.abc import Callable

from reticent.errors import LimitError
from reticent.interview.evaluation.evaluator import Evaluator
from reticent.interview.evaluation.split import split_users, users_needed
from reticent.interview.fitting import TrainingInputs
from reticent.interview.model import Model
from reticent.interview.parts import ModelParts
from reticent.interview.settings import Settings
from reticent.metrics.estimate import Estimate
from reticent.metrics.scores import Holdout
from reticent.progress import stage


def hold_out(
    training: TrainingInputs,
    settings: Settings,
    fit: Callable[[TrainingInputs, Settings], ModelParts],
) -> Holdout | None:
    """Train on 80% of the users, and interview the rest. None if they are too few."""
    if settings.min_lift is None and len(training.data.users) < users_needed(settings):
        logging.getLogger("reticent").warning(
            "Benefit and leak were not measured: that takes %d users.", users_needed(settings)
        )
        return None
    settings = settings.resolved(training.train_set.schema)
    split = split_users(training, settings)
    evaluator = Evaluator(split, settings)

    budget = settings.max_auc if settings.protect else None
    unprotected = None
    with stage("Testing on held-out users"):
        model = Model(fit(split.training, settings))
        (scored,) = evaluator.score(model, [settings.questions], settings.method, budget)
        openings = evaluator.score_openings(model, settings.method, budget)
    if settings.protect:
        with stage("Testing without protection"):
            model = Model(fit(split.training, settings.replace(protect=())))
            (unprotected,) = evaluator.score(model, [settings.questions], settings.method, None)
    return Holdout(
        new_users=split.n_new,
        protect=settings.protect,
        baseline=evaluator.baseline,
        score=scored,
        unprotected=unprotected,
        protection=scored.against(unprotected) if unprotected else None,
        notes=tuple(evaluator.notes()),
        openings=tuple(openings),
    )


def check_holdout(holdout: Holdout, min_lift: float | None) -> None:
    """Raise LimitError if the interview is too weak, or clearly over its leak budget."""
    lift = holdout.score.lift
    budget = holdout.score.max_auc
    if min_lift is not None and (lift is None or lift.value < min_lift):
        found = "could not be measured" if lift is None else f"is {lift:.3f}"
        raise LimitError(
            f"The lift over a popularity list {found}, and --min-lift asks for {min_lift:g}. "
            "Ask more questions, train on more ratings, or lower --min-lift."
        )
    for name in holdout.protect:
        if budget and (leak := _worst(holdout, name)) and leak.low > budget:
            raise LimitError(
                f"On held-out users an attacker tells {name} with an AUC of {leak:.3f}, which "
                f"is clearly over --max-auc {budget:g}. Ask fewer questions, or raise it."
            )


def _worst(holdout: Holdout, attribute: str) -> Estimate | None:
    leaks = (score.leak(attribute) for score in (holdout.score, *holdout.openings))
    return max(filter(None, leaks), key=lambda leak: leak.low, default=None)
