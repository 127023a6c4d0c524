"""Compare interview methods by number of questions, on benefit and on leak."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reticent.data.dataset import Dataset
from reticent.data.train_set import ShardedDataset, TrainSet
from reticent.errors import LimitError, ReticentError
from reticent.files import PathLike
from reticent.interview.evaluation.evaluator import Evaluator
from reticent.interview.evaluation.results import Evaluation
from reticent.interview.evaluation.split import Split, split_users
from reticent.interview.fitting import fit_exact, prepare
from reticent.interview.interviewer import implementation_of
from reticent.interview.methods import METHODS
from reticent.interview.model import Model
from reticent.interview.options import Contender, Contenders, EvaluateArguments, Interview
from reticent.interview.settings import Settings
from reticent.interview.sharding import sharded
from reticent.metrics.scores import Score
from reticent.options import takes
from reticent.progress import stage

LADDER = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50)


@takes(EvaluateArguments)
def evaluate(data: Dataset | PathLike, **options: Any) -> Evaluation:
    """Train each method on 80% of the users, and interview the rest.

    Args:
        data: As in `train`.
        **options

    Returns:
        A score for each method, budget and length, beside the score of asking nothing.

    Raises:
        ReticentError: An argument won't do, or the users are too few.

    Example:
        >>> data = reticent.read("ratings.csv")
        >>> result = reticent.evaluate(data, methods=["mixture", "popular"], questions=[3])
        >>> result.score("mixture").lift.value > 0
        True
    """
    given = EvaluateArguments(**options)
    settings = Settings.of({**vars(given), "questions": None, "max_auc": None})
    with sharded(data, given.client, given.read_options) as source:
        return compare(
            source,
            settings,
            given.methods,
            given.questions,
            given.max_auc,
            given.split,
            given.max_users,
        )


def compare(
    source: ShardedDataset,
    settings: Settings,
    methods: "Contenders | None",
    questions: object,
    max_auc: object,
    split_by: str,
    max_users: int | None,
) -> Evaluation:
    """`questions` and `max_auc` are as the user gave them, and are checked here."""
    budgets = sorted({Settings.of({"max_auc": budget}).max_auc for budget in _several(max_auc)})
    whole = prepare(source, settings)
    settings = settings.resolved(whole.train_set.schema)
    lengths = _lengths(settings.questions if questions is None else questions)
    settings = settings.replace(questions=lengths[-1])
    contenders = _labelled(_suited(whole.train_set) if methods is None else methods)
    split = split_users(whole, settings, split_by, max_users)

    evaluator = Evaluator(split, settings)
    scores: list[Score] = []
    openings: list[Score] = []
    notes = evaluator.notes()
    for label, method in contenders.items():
        from_paper = isinstance(method, str) and method != "mixture"
        protected = budgets[::-1] if settings.protect and isinstance(method, str) else []
        if protected and not hasattr(implementation_of(str(method)), "PenalizedTrainer"):
            notes.append(f"{label} can't protect an attribute, so it has no score under a budget.")
            protected = []
        for budget in [None, *protected]:
            with stage(f"Evaluating {label}" + (f" under AUC {budget:g}" if budget else "")):
                try:
                    interview = _trained(method, split, settings, budget)
                except LimitError as error:
                    notes.append(f"{label} has no score under AUC {budget}. {error}")
                else:
                    scores += evaluator.score(interview, lengths, label, budget, from_paper)
                    openings += evaluator.score_openings(interview, label, budget)
    return Evaluation(
        split=split_by,
        training_users=len(split.training_users),
        new_users=split.n_new,
        attributes=tuple(attribute.name for attribute in split.attributes),
        protect=settings.protect,
        baseline=evaluator.baseline,
        scores=tuple(scores),
        notes=tuple(notes),
        openings=tuple(openings),
    )


def _trained(
    method: Contender, split: Split, settings: Settings, budget: float | None
) -> Interview:
    if isinstance(method, str):
        settings = settings.replace(max_auc=budget) if budget else settings.replace(protect=())
        return Model(fit_exact(split.training, settings.replace(method=method)))
    if not len(split.training.data.ratings):
        raise ReticentError("A method of your own takes a Dataset, so it can't run on a cluster.")
    interview = method(split.training_dataset())
    session = interview.start() if hasattr(interview, "start") else None
    if not all(hasattr(session, part) for part in ("questions", "answer", "recommend")):
        raise ReticentError(
            "A method must return an object whose start() gives a session "
            "with questions, answer() and recommend()."
        )
    return interview


def _lengths(questions: Any) -> list[int]:
    """Length 0 shows how much of a method's benefit needs no questions."""
    stated = {Settings.of({"questions": n}).questions for n in _several(questions)}
    if not stated:
        raise ReticentError("Give at least one length in questions (--questions).")
    shorter = [n for n in LADDER if n < max(stated)] if np.ndim(questions) == 0 else []
    return sorted({0, *shorter, *stated})


def _suited(train_set: TrainSet) -> list[str]:
    has = {
        None: True,
        "attributes": bool(train_set.attributes),
        "ratings": not train_set.scale.implicit,
    }
    return [name for name, method in METHODS.items() if has[method.needs]]


def _labelled(methods: Contenders) -> Mapping[str, Contender]:
    if not isinstance(methods, Mapping):
        listed: list[Contender] = list(dict.fromkeys(_several(methods)))
        methods = {m if isinstance(m, str) else getattr(m, "__name__", "own"): m for m in listed}
        if len(methods) < len(listed):
            raise ReticentError('Two methods share a name. Label them: methods={"label": method}.')
    if not methods:
        raise ReticentError("Give at least one method in methods (--methods).")
    for method in methods.values():
        if not callable(method):
            Settings.of({"method": method})
    return methods


def _several(given: object) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
