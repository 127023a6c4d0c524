"""What a session returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from reticent.arrays import Floats

_PHRASES = {
    "category": "you picked {}",
    "favourite": "{} is a favourite of yours",
    "like": "you liked {}",
}


@dataclass(frozen=True)
class Reason:
    """Something that the person gave, and that raised a pick. As text, it follows "because"."""

    kind: str
    """`category`, `favourite` or `like`."""
    item: str | None
    """The item's id. None for a category."""
    title: str
    """The item's title, or the category's name."""
    effect: float = 0.0
    """The share of the pick's odds, score / (1 - score), that would be lost without it."""

    def __str__(self) -> str:
        return _PHRASES[self.kind].format(self.title)


@dataclass(frozen=True)
class Recommendation:
    """One pick."""

    # Reasons are worked out when first read, and are not a field.
    __slots__ = ("__dict__", "__weakref__", "_explain")

    item: str
    title: str
    score: float
    """From 0 to 1. It ranks one person's picks, and is not a probability."""

    @property
    def because(self) -> tuple[Reason, ...]:
        """Up to three reasons, strongest first. None, if the pick owes nothing to the person."""
        explain: Explain | None = getattr(self, "_explain", None)
        return explain(self.item) if explain else ()

    def __reduce__(self) -> tuple[object, ...]:
        """A copy takes the reasons along, and not the model."""
        return explained, (self.item, self.title, self.score, {self.item: self.because}.get)


Explain: TypeAlias = Callable[[str], tuple[Reason, ...]]


def explained(item: str, title: str, score: float, explain: Explain) -> Recommendation:
    entry = Recommendation(item, title, score)
    object.__setattr__(entry, "_explain", explain)
    return entry


@dataclass(frozen=True)
class SearchResult:
    """An item that a search found."""

    item: str
    title: str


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
    """What answering a question, or making a choice of the opening, is expected to do."""

    item: str
    title: str
    gain: float
    """How many more of the top ten the user will like, as a share: 0.05 is 5% more."""
    leak: Mapping[str, float]
    """Per attribute, how far the guess will move: in probability for a class, and in standard
    deviations for a number. It is empty where the model has no attributes to measure."""
    leak_by_answer: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The same for each of `like`, `dislike` and `unknown`. `leak` is their weighted mean, and a
    rare answer can move a guess much further. A choice of the opening has only one entry."""
