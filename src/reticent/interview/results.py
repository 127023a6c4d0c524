"""What a session returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reticent.arrays import Floats


@dataclass(frozen=True)
class Recommendation:
    item: str
    title: str
    score: float
    """The chance that this user rates the item and likes it."""


@dataclass(frozen=True)
class Exposure:
    """What a service could guess about one attribute: a class, or else a number."""

    probabilities: Mapping[str, float] = field(default_factory=dict)
    mean: float | None = None
    std: float | None = None

    @classmethod
    def of(cls, guess: Floats, classes: tuple[str, ...]) -> "Exposure":
        if classes:
            return cls(probabilities=dict(zip(classes, guess.tolist(), strict=True)))
        return cls(mean=float(guess[0]), std=float(guess[1]))


@dataclass(frozen=True)
class Preview:
    """What answering an open question is expected to bring, and to give away."""

    item: str
    title: str
    gain: float
    """How many more of the top ten the user will like, as a share: 0.05 is 5% more."""
    leak: Mapping[str, float]
    """Per attribute, how far the guess will move: in probability for a class, and in standard
    deviations for a number. It is empty where the model has no attributes to measure."""
