"""The options of training, checked once at the edge and then passed around whole."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError, create_model, field_validator

from reticent.data.schema import Schema
from reticent.errors import ReticentError, listing
from reticent.interview.methods import METHODS
from reticent.interview.options import TrainOptions
from reticent.options import flag

MIN_USERS = 20
QUESTIONS = 10
GRID_SIZE = 12
GRID_SCREENS = 3

_DATA = [each.name for each in fields(TrainOptions) if each.metadata.get("data")]
_VALUES = [each for each in fields(TrainOptions) if each.name not in _DATA]
_STORED = [each.name for each in _VALUES if not each.metadata.get("transient")]


@dataclass(frozen=True, kw_only=True, repr=False)
class Settings(TrainOptions):
    """What the operator asked for. These fields only narrow the types in `options.py`."""

    questions: int = 0
    per_screen: int = 0
    """Like `questions`, it is 0 if it was not stated, until `resolved` has seen the data."""
    protect: tuple[str, ...] = ()

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """Check those of a function's arguments that are settings. None means the default."""
        stated = {name: value for name, value in arguments.items() if value is not None}
        values = {each.name: stated[each.name] for each in _VALUES if each.name in stated}
        data = {name: stated[name] for name in _DATA if name in stated}  # checked when read
        try:
            return cls(**_checked(values), **data)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            advice = fault["msg"].replace("Input should", "It should").removeprefix("Value error, ")
            raise ReticentError(
                f"{name} ({flag(name)}) can't be {fault['input']!r:.60}. {advice}."
            ) from None

    @classmethod
    def from_stored(cls, values: Mapping[str, Any]) -> Self:
        """Raises ValueError if they are not a trained model's."""
        settings = cls(**_checked(values))
        if not (settings.questions and settings.per_screen):
            raise ValueError("the interview has no length")
        return settings

    def stored(self) -> dict[str, Any]:
        """What a model file keeps."""
        return {name: getattr(self, name) for name in _STORED}

    def replace(self, **changes: Any) -> Self:
        """A copy with some changes, which are not checked."""
        return replace(self, **changes)

    def resolved(self, schema: Schema) -> Self:
        """Fill in the defaults that depend on the method and the data."""
        if self.stars and schema.scale.implicit:
            raise ReticentError(
                "This data has no ratings to learn stars from. Use --answers thumbs."
            )
        depth = METHODS[self.method].depth
        # Few people have bought any one item, so a single question would seldom get a yes.
        per_screen = self.per_screen or (GRID_SIZE if schema.scale.implicit and not depth else 1)
        questions = self.questions or depth or (QUESTIONS if per_screen == 1 else GRID_SCREENS)
        wanted = {name.casefold() for name in self.protect}
        protect = tuple(name for name in schema.attributes if name.casefold() in wanted)
        return self.replace(questions=questions, per_screen=per_screen, protect=protect)

    @property
    def stars(self) -> bool:
        return self.answers == "stars"

    @property
    def length(self) -> int:
        """The most items that an interview asks about."""
        return self.questions * self.per_screen

    def left_on_screen(self, answered: int) -> int:
        """A screen that is partly answered shows the rest. At the end there is nothing left."""
        return self.per_screen - answered % self.per_screen if answered < self.length else 0

    @property
    def min_users(self) -> int:
        return max(MIN_USERS, 2 * self.min_group)


def _registered(method: str) -> str:
    if method not in METHODS:
        raise ValueError(f"The methods are: {listing(METHODS, len(METHODS))}")
    return method


def _as_tuple(names: object) -> object:
    if isinstance(names, str):
        return (names,)
    return tuple(names) if isinstance(names, Iterable) else names


_DECLARED: dict[str, Any] = {
    each.name: (each.type, Field(None, **each.metadata.get("limits", {}))) for each in _VALUES
}
_Validator = create_model(
    "_Validator",
    __config__=ConfigDict(extra="forbid", allow_inf_nan=False),
    __module__=TrainOptions.__module__,  # where the names of the types are defined
    __validators__={
        "registered": field_validator("method")(_registered),
        "as_tuple": field_validator("attributes", "protect", "sensitive", mode="before")(_as_tuple),
    },
    **_DECLARED,
)


def _checked(values: Mapping[str, Any]) -> dict[str, Any]:
    checked = _Validator.model_validate(values)
    return {name: getattr(checked, name) for name in values}
