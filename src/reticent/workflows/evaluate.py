"""Compare interview methods by number of questions, on benefit and on leak."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, get_args

import numpy as np

from reticent.data.dataset import Dataset
from reticent.errors import LimitError, ReticentError
from reticent.interview.recipe import MethodName
from reticent.interview.simulation import Interview
from reticent.progress import stage
from reticent.workflows.evaluation.results import Evaluation, Score
from reticent.workflows.evaluation.scoring import Judge
from reticent.workflows.evaluation.trial import Trial, set_up_trial
from reticent.workflows.fitting import fit
from reticent.workflows.settings import TrainSettings

Method: TypeAlias = str | Callable[[Dataset], Interview]

LADDER = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50)
NEED_ATTRIBUTES = ("treemulti", "treesingle", "weight")
NEED_RATINGS = ("mean", "variance")


def evaluate(
    data: Dataset,
    *,
    methods: Method | Sequence[Method] | Mapping[str, Method] | None = None,
    questions: int | Sequence[int] | None = None,
    per_screen: int | None = None,
    answers: str = "thumbs",
    attributes: Sequence[str] | None = None,
    protect: Sequence[str] = (),
    max_auc: float | Sequence[float] = 0.55,
    sensitive: Sequence[str] = (),
    available: object = None,
    half_life: float | None = None,
    loss: str = "logistic",
    min_group: int = 10,
    split: str = "random",
    max_users: int | None = None,
    seed: int = 0,
) -> Evaluation:
    """Train each method on 80% of the users, and interview the rest.

    Arguments that are not described here are those of `train`.

    Args:
        methods: Names, or functions from a Dataset to an object with `start()`. A mapping labels
            them. The default is every built-in method that suits the data.
        questions: The longest interview, which is also scored at shorter lengths; or a list of
            just the lengths to score.
        max_auc: One or more leak budgets. With `protect`, each built-in method is scored without
            a budget and under each one.
        split: `random`, or `time` to test on the newest users.
        max_users: The most new users to interview. The default is 3,000 to 30,000.
    """
    shared = {
        "per_screen": per_screen,
        "answers": answers,
        "attributes": attributes,
        "protect": protect,
        "sensitive": sensitive,
        "available": available,
        "half_life": half_life,
        "loss": loss,
        "min_group": min_group,
        "seed": seed,
    }
    settings = TrainSettings.checked(**shared)
    budgets = sorted({TrainSettings.checked(max_auc=b).max_auc for b in _several(max_auc)})
    trial = set_up_trial(data, settings, split=split, max_users=max_users)
    longest, per_screen = settings.length(data.scale)
    lengths = _lengths(longest if questions is None else questions)
    settings = settings.model_copy(update={"questions": lengths[-1], "per_screen": per_screen})
    contenders = _labelled(_suited(trial) if methods is None else methods)

    judge = Judge(trial, settings)
    scores: list[Score] = []
    notes = judge.notes()
    for label, method in contenders.items():
        protected = budgets[::-1] if settings.protect and isinstance(method, str) else []
        for budget in [None, *protected]:
            with stage(f"Evaluating {label}" + (f" under AUC {budget:g}" if budget else "")):
                try:
                    interview = _trained(method, trial, settings, budget)
                except LimitError as error:
                    notes.append(f"{label} has no score under AUC {budget}. {error}")
                else:
                    scores += judge.score(interview, lengths, label, budget)
    return Evaluation(
        split=split,
        training_users=len(trial.training.users),
        new_users=trial.n_new,
        attributes=tuple(attribute.name for attribute in trial.attributes),
        protect=trial.protected(settings),
        baseline=judge.baseline,
        scores=tuple(scores),
        notes=tuple(notes),
    )


def _trained(
    method: Method, trial: Trial, settings: TrainSettings, budget: float | None
) -> Interview:
    if isinstance(method, str):
        changes = {"method": method, "max_auc": budget or settings.max_auc}
        settings = settings if budget else trial.unprotected(settings)
        return fit(trial.training, settings.model_copy(update=changes))
    interview = method(trial.training)
    session = interview.start() if hasattr(interview, "start") else None
    if not all(hasattr(session, part) for part in ("questions", "answer", "recommend")):
        raise ReticentError(
            "A method must return an object whose start() gives a session "
            "with questions, answer() and recommend()."
        )
    return interview


def _lengths(questions: int | Sequence[int]) -> list[int]:
    """Length 0 shows how much of a method's benefit needs no questions."""
    stated = {TrainSettings.checked(questions=n).questions or 0 for n in _several(questions)}
    if not stated:
        raise ReticentError("Give at least one length in questions (--questions).")
    shorter = [n for n in LADDER if n < max(stated)] if np.ndim(questions) == 0 else []
    return sorted({0, *shorter, *stated})


def _suited(trial: Trial) -> list[str]:
    unsuited = [
        *(() if trial.attributes else NEED_ATTRIBUTES),
        *(NEED_RATINGS if trial.training.scale.implicit else ()),
    ]
    return [name for name in get_args(MethodName) if name not in unsuited]


def _labelled(methods: Method | Sequence[Method] | Mapping[str, Method]) -> Mapping[str, Method]:
    if not isinstance(methods, Mapping):
        listed: list[Method] = list(dict.fromkeys(_several(methods)))
        methods = {m if isinstance(m, str) else getattr(m, "__name__", "own"): m for m in listed}
        if len(methods) < len(listed):
            raise ReticentError('Two methods share a name. Label them: methods={"label": method}.')
    if not methods:
        raise ReticentError("Give at least one method in methods (--methods).")
    for method in methods.values():
        if not callable(method):
            TrainSettings.checked(method=method)
    return methods


def _several(given: object) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
