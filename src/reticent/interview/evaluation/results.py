"""What an evaluation found."""

from dataclasses import dataclass, field

from reticent.errors import ReticentError, listing
from reticent.interview.evaluation.frontier import frontier
from reticent.interview.evaluation.recommendation import MethodChoice, choose_method
from reticent.metrics.scores import Score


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
    openings: tuple[Score, ...] = field(default=(), repr=False)
    """The longest interviews, for users who first pick categories and name favourites."""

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
        Each score has clearly more lift and more leak than the one before, and clearly beats the
        popularity list.
        """
        if unknown := set(attributes) - set(self.attributes):
            raise ReticentError(
                f"{listing(unknown)} was not measured. Choose from: {listing(self.attributes)}."
            )
        points = frontier(self.scores, attributes or self.protect or self.attributes)
        return [point.score for point in points]

    def recommendation(self) -> MethodChoice:
        """Which method to ship, at what length and budget, and why."""
        return choose_method(self.scores, self.protect)
