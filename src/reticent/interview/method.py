"""What every interview method provides. `Session` turns it into ids, titles and checks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, Self

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.cohort import Cohort
from reticent.data.scale import Scale
from reticent.interview.answers import Answer, Answers


@dataclass(frozen=True, eq=False)
class Plan:
    """What to train. Anything else that a method needs, it derives from the data."""

    method: str
    questions: int
    per_screen: int
    stars: bool
    min_group: int
    seed: int
    askable: Mask
    """Per item: whether it may be a question."""
    loss: Literal["logistic", "squared"] = "logistic"
    """The trees' loss on attributes with classes."""
    protect: tuple[str, ...] = ()
    price: float = 0.0
    """How much of a question's worth is given up to avoid information on `protect`.

    A question scores worth / best worth - price × information / most information, where the
    maxima are over the candidates. So 0 ignores the leak, and 1 weighs it as much as the benefit.
    """

    def outline(self, cohort: Cohort) -> "Outline":
        length = self.questions, self.per_screen
        return Outline(cohort.n_items, cohort.scale, cohort.attributes, *length, self.stars)


@dataclass(frozen=True, eq=False)
class Outline:
    """What a model file says about the arrays that it holds."""

    n_items: int
    scale: Scale
    attributes: Mapping[str, tuple[str, ...]]
    questions: int
    per_screen: int
    stars: bool


class Belief(Protocol):
    """What a method makes of one set of answers."""

    def ratings(self, items: Ints) -> Floats:
        """Predicted ratings. Row -1 is an unknown item, and gets the user's expected mean."""

    def appeal(self) -> Floats:
        """Per item, the chance that the user likes it. Recommendations are ranked by this.

        It is -inf for an item that too few users have rated to tell.
        """

    def exposure(self, attribute: str) -> Floats:
        """The probability of each class, or a number's mean and standard deviation."""

    def vector(self) -> Floats:
        """The expected vector in the team's own recommender. Empty if training had none."""

    def chances(self, item: int) -> Mapping[Answer, float]:
        """How likely each answer to an open question is."""


class Interviewer(Protocol):
    """A trained method. Results depend on which answers were given, never on their order."""

    def believe(self, answers: Answers) -> Belief: ...

    def screen(self, answers: Answers, asked: int, available: Mask | None) -> list[int]:
        """The open questions: unanswered, available, and none once the interview is over.

        `answers` includes ratings known beforehand, and `asked` counts only the rest.
        """

    def arrays(self) -> dict[str, Array]:
        """Everything that the model file must keep."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], outline: Outline) -> Self:
        """The inverse of `arrays`. Raises KeyError or ValueError if they don't fit together."""
