"""What an evaluation found. A figure is None where it could not be measured."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from reticent.arrays import Array
from reticent.errors import ReticentError, listing
from reticent.measures.bootstrap import Bootstrap
from reticent.measures.calibration import CalibrationBin
from reticent.measures.estimate import Estimate
from reticent.measures.metrics import rmse

# A smaller lift is not worth a question, however sure it is.
LEAST_LIFT = 0.01


@dataclass(frozen=True)
class ClassGuess:
    """How well `session.exposure()` tells an attribute with classes."""

    auc: Estimate | None
    accuracy: Estimate | None
    precision: Estimate | None
    recall: Estimate | None
    f: Estimate | None
    calibration: tuple[CalibrationBin, ...]


@dataclass(frozen=True)
class NumberGuess:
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
    guesses: Mapping[str, ClassGuess | NumberGuess]
    per_user: Mapping[str, Array] = field(repr=False)
    """Columns for a data frame, with a row for each new user."""

    @property
    def label(self) -> str:
        return self.method if self.max_auc is None else f"{self.method} ≤ {self.max_auc:g}"

    def worst_leak(self, attributes: Iterable[str]) -> Estimate | None:
        measured = filter(None, (self.leaks[name] for name in attributes))
        return max(measured, key=lambda leak: leak.value, default=None)

    def against(self, other: "Score") -> Advantage:
        """Compare with another score on the same users."""
        if list(self.per_user["user"]) != list(other.per_user["user"]):
            raise ReticentError("These scores are of different users. Evaluate them together.")
        return advantage(
            Bootstrap(len(self.per_user["user"]), seed=0), self.per_user, other.per_user
        )


@dataclass(frozen=True, eq=False)
class Evaluation:
    split: str
    training_users: int
    new_users: int
    attributes: tuple[str, ...]
    protect: tuple[str, ...]
    baseline: Score
    """No questions: the popularity list, item means and the typical user's attributes."""
    scores: tuple[Score, ...] = field(repr=False)
    notes: tuple[str, ...]

    def score(
        self, method: str, *, questions: int | None = None, max_auc: float | None = None
    ) -> Score:
        """By default, the whole of the unprotected interview."""
        for score in reversed(self.scores):
            same = (score.method, score.max_auc) == (method, max_auc)
            if same and questions in (None, score.questions):
                return score
        raise ReticentError(
            f"There is no such score. The methods are "
            f"{listing(self.curves())}, "
            f"and the lengths {listing(sorted({score.questions for score in self.scores}))}."
        )

    def curves(self) -> dict[str, list[Score]]:
        """The scores under each label, shortest first."""
        curves: dict[str, list[Score]] = {}
        for score in self.scores:
            curves.setdefault(score.label, []).append(score)
        return curves

    def frontier(self, *attributes: str) -> list[Score]:
        """The scores that no other beats on both lift and leak, least leaky first.

        The leak is the worst among these attributes: by default the protected ones, or else all.
        Scores that don't clearly beat the popularity list are left out.
        """
        if unknown := set(attributes) - set(self.attributes):
            raise ReticentError(
                f"{listing(unknown)} was not measured. Choose from: {listing(self.attributes)}."
            )
        points = []
        for score in self.scores:
            leak = score.worst_leak(attributes or self.protect or self.attributes)
            lift = score.lift
            if score.questions and leak and lift and lift.low > 0 and lift.value >= LEAST_LIFT:
                points.append((leak.value, -lift.value, score))
        efficient, best = [], float("inf")
        for _, shortfall, score in sorted(points, key=lambda point: point[:2]):
            if shortfall < best:
                efficient.append(score)
                best = shortfall
        return efficient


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
