"""How an interview did on held-out users. A figure is None where it could not be measured."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from reticent.arrays import Array
from reticent.errors import ReticentError
from reticent.metrics.estimate import Bootstrap, Estimate
from reticent.metrics.metrics import CalibrationBin, rmse


@dataclass(frozen=True)
class ClassMetrics:
    """How well `session.exposure()` tells an attribute with classes."""

    auc: Estimate | None
    accuracy: Estimate | None
    precision: Estimate | None
    recall: Estimate | None
    f: Estimate | None
    calibration: tuple[CalibrationBin, ...]


@dataclass(frozen=True)
class NumberMetrics:
    """How well `session.exposure()` tells a number."""

    auc: Estimate | None
    mae: Estimate | None
    rmse: Estimate | None
    mape: Estimate | None
    calibration: tuple[CalibrationBin, ...]


@dataclass(frozen=True)
class Advantage:
    """One score over another on the same users, with paired intervals. More is better."""

    lift: Estimate | None
    """The relative rise in NDCG@10."""
    rmse_gain: Estimate | None
    """The fall in RMSE."""


@dataclass(frozen=True, eq=False)
class Score:
    """One method under one leak budget, for users who stop after `questions` screens."""

    method: str
    max_auc: float | None
    questions: int
    items_asked: float
    ndcg: Estimate | None
    lift: Estimate | None
    """Over the popularity list."""
    rmse: Estimate | None
    rmse_gain: Estimate | None
    """Over item means."""
    leaks: Mapping[str, Estimate | None]
    """The AUC of an attacker retrained on transcripts of this interview."""
    guesses: Mapping[str, ClassMetrics | NumberMetrics]
    per_user: Mapping[str, Array] = field(repr=False)
    """Columns for a data frame, with a row for each new user."""
    categories: int = 0
    favourites: int = 0
    """The most of each that the simulated users chose before the questions."""
    opening_lift: Estimate | None = None
    """The lift of that opening alone, before any question."""
    questions_add: Estimate | None = None
    """The relative rise in NDCG@10 from the opening alone to the end of the questions."""
    ease_lift: Estimate | None = None
    """The lift of EASE with popularity, given the same items. Only for a whole interview."""

    @property
    def label(self) -> str:
        return self.method if self.max_auc is None else f"{self.method} ≤ {self.max_auc:g}"

    @property
    def idle_questions(self) -> bool:
        """Whether the questions add nothing clear to the opening."""
        return self.questions_add is not None and self.questions_add.low <= 0

    @property
    def opening(self) -> str:
        """In words, such as "3 categories, 1 favourite"."""
        parts = [f"{self.categories} categories"] * bool(self.categories)
        parts += [f"{self.favourites} favourite{'s' * (self.favourites > 1)}"] * bool(
            self.favourites
        )
        return ", ".join(parts) or "no opening"

    def leak(self, attribute: str) -> Estimate | None:
        """The stronger of the retrained attacker and the model's own guess."""
        guess = self.guesses.get(attribute)
        found = (self.leaks[attribute], guess.auc if guess and self.leaks[attribute] else None)
        return max(filter(None, found), key=lambda auc: auc.value, default=None)

    def worst_leak(self, attributes: Iterable[str]) -> Estimate | None:
        measured = filter(None, map(self.leak, attributes))
        return max(measured, key=lambda leak: leak.value, default=None)

    def against(self, other: "Score") -> Advantage:
        """Compare with another score on the same users."""
        if list(self.per_user["user"]) != list(other.per_user["user"]):
            raise ReticentError("These scores are of different users. Evaluate them together.")
        return advantage(
            Bootstrap(len(self.per_user["user"]), seed=0), self.per_user, other.per_user
        )


@dataclass(frozen=True, eq=False)
class Holdout:
    """The test that training runs on users whom it set aside."""

    new_users: int
    protect: tuple[str, ...]
    baseline: Score
    """No questions: the popularity list, item means and the typical user's attributes."""
    score: Score
    unprotected: Score | None
    """The same interview without `protect`, if there is any."""
    protection: Advantage | None
    """The protected interview against the unprotected one, so a cost is negative."""
    notes: tuple[str, ...]
    openings: tuple[Score, ...] = ()
    """The same interview, for users who first pick categories and name favourites."""


def advantage(users: Bootstrap, mine: Mapping[str, Array], other: Mapping[str, Array]) -> Advantage:
    lift = users.mean(mine["ndcg"]) / users.mean(other["ndcg"]) - 1
    own, others = (rmse(users, side["squared_error"], side["predicted"]) for side in (mine, other))
    return Advantage(lift.estimate(), (others - own).estimate())


def without_users(result: Any) -> Any:
    """A result as dictionaries and lists, with nothing on any one user."""
    if isinstance(result, tuple):
        return [without_users(part) for part in result]
    if not is_dataclass(result):
        return result
    names = [part.name for part in fields(result) if part.name != "per_user"]
    return {name: without_users(getattr(result, name)) for name in names}
