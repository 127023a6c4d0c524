"""Compare interview methods by number of questions, on benefit and on leak."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from reticent.data.dataset import Dataset
from reticent.data.train_set import ShardedDataset, TrainSet
from reticent.errors import LimitError, ReticentError
from reticent.files import PathLike
from reticent.interview.evaluation.evaluator import Evaluator
from reticent.interview.evaluation.results import Evaluation
from reticent.interview.evaluation.split import Split, split_users
from reticent.interview.fitting import fit_exact, prepare, sharded
from reticent.interview.interviewer import implementation_of
from reticent.interview.methods import METHODS
from reticent.interview.model import Model
from reticent.interview.settings import Settings
from reticent.interview.simulation import Interview
from reticent.metrics.scores import Score
from reticent.progress import stage

if TYPE_CHECKING:
    from distributed import Client

    from reticent.reading.options import Input

Contender: TypeAlias = str | Callable[[Dataset], Interview]
Contenders: TypeAlias = Contender | Sequence[Contender] | Mapping[str, Contender]

LADDER = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50)


def evaluate(
    data: Dataset | PathLike,
    *,
    methods: Contenders | None = None,
    questions: int | Sequence[int] | None = None,
    per_screen: int | None = None,
    answers: Literal["thumbs", "stars"] = "thumbs",
    attributes: Sequence[str] | None = None,
    protect: Sequence[str] = (),
    max_auc: float | Sequence[float] = 0.55,
    sensitive: Sequence[str] = (),
    available: "Input | Iterable[str] | None" = None,
    half_life: float | None = None,
    loss: Literal["logistic", "squared"] = "logistic",
    min_group: int = 10,
    split: Literal["random", "time"] = "random",
    max_users: int | None = None,
    seed: int = 0,
    client: "Client | None" = None,
    read_options: Mapping[str, Any] | None = None,
    category_column: str | None = None,
    variant_column: str | None = None,
    stop_early: float | None = None,
) -> Evaluation:
    """Train each method on 80% of the users, and interview the rest.

    Args:
        data: As in `train`.
        methods: Names, or functions from a Dataset to an object with `start()`. A mapping labels
            them. The default is every built-in method that suits the data.
        questions: The longest interview, which is also scored at shorter lengths; or a list of
            just the lengths to score.
        per_screen: As in `train`.
        answers: As in `train`.
        attributes: As in `train`.
        protect: As in `train`.
        max_auc: One or more leak budgets. With `protect`, each built-in method is scored without
            a budget and under each one.
        sensitive: As in `train`.
        available: As in `train`.
        half_life: As in `train`.
        loss: As in `train`.
        min_group: As in `train`.
        split: `random`, or `time` to test on the newest users.
        max_users: The most new users to interview. The default is 3,000 to 30,000.
        seed: The same seed and data give the same result.
        client: As in `train`. Only built-in methods run on a cluster.
        read_options: As in `train`.
        category_column: As in `train`.
        variant_column: As in `train`.
        stop_early: As in `train`.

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
    settings = Settings.of({**locals(), "questions": None, "max_auc": None})
    with sharded(data, client, read_options) as source:
        return compare(source, settings, methods, questions, max_auc, split, max_users)


def compare(
    source: ShardedDataset,
    settings: Settings,
    methods: Contenders | None,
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
                    scores += evaluator.score(interview, lengths, label, budget)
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
