"""The arguments of training, checked once at the edge and then passed around whole."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from reticent.data.schema import Schema
from reticent.errors import ReticentError, listing
from reticent.interview.methods import METHODS
from reticent.interview.options import MAX_AUC
from reticent.options import flag
from reticent.privacy.guarantee import DEFAULT_DELTA

MIN_USERS = 20
GRID_SIZE = 12
GRID_SCREENS = 3


class Settings(BaseModel):
    """What the operator asked for. `options.py` describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: str = "mixture"
    questions: int = Field(10, ge=1, le=100)
    per_screen: int = Field(1, ge=1, le=24)
    answers: Literal["thumbs", "stars"] = "thumbs"
    attributes: tuple[str, ...] | None = None
    protect: tuple[str, ...] = ()
    max_auc: float = Field(MAX_AUC, gt=0.5, le=1)
    sensitive: tuple[str, ...] = ()
    half_life: float | None = Field(None, gt=0)
    loss: Literal["logistic", "squared"] = "logistic"
    min_group: int = Field(10, ge=1)
    seed: int = Field(0, ge=0)
    category_column: str | None = None
    variant_column: str | None = None
    stop_early: float | None = Field(None, gt=0, le=1)
    epsilon: float | None = Field(None, gt=0)
    delta: float = DEFAULT_DELTA
    include_guests: bool = False

    # These hold data, or concern one run alone, so a model file does not keep them.
    available: Any = Field(None, exclude=True)
    user_vectors: Any = Field(None, exclude=True)
    item_vectors: Any = Field(None, exclude=True)
    interviews: Any = Field(None, exclude=True)
    holdout: bool = Field(False, exclude=True)
    min_lift: float | None = Field(None, exclude=True)
    ledger: Path | None = Field(None, exclude=True)
    budget: float | None = Field(None, exclude=True)
    delta_budget: float | None = Field(None, exclude=True)

    @classmethod
    def of(cls, arguments: Mapping[str, object]) -> Self:
        """Check those of a function's arguments that are settings. None means the default."""
        stated = {
            name: value
            for name, value in arguments.items()
            if name in cls.model_fields and value is not None
        }
        try:
            return cls.model_validate(stated)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            advice = fault["msg"].replace("Input should", "It should").removeprefix("Value error, ")
            raise ReticentError(
                f"{name} ({flag(name)}) can't be {fault['input']!r:.60}. {advice}."
            ) from None

    def replace(self, **changes: object) -> Self:
        """A copy with some changes, which are not checked."""
        return self.model_copy(update=changes)

    def resolved(self, schema: Schema) -> Self:
        """Fill in the defaults that depend on the method and the data."""
        if self.stars and schema.scale.implicit:
            raise ReticentError(
                "This data has no ratings to learn stars from. Use --answers thumbs."
            )
        stated = self.model_fields_set
        depth = METHODS[self.method].depth
        questions = self.questions
        per_screen = self.per_screen
        # Few people have bought any one item, so a single question would seldom get a yes.
        if "per_screen" not in stated and schema.scale.implicit and not depth:
            per_screen = GRID_SIZE
        if "questions" not in stated:
            questions = depth or (questions if per_screen == 1 else GRID_SCREENS)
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

    @field_validator("method")
    @classmethod
    def _registered(cls, method: str) -> str:
        if method not in METHODS:
            raise ValueError(f"The methods are: {listing(METHODS, len(METHODS))}")
        return method

    @field_validator("attributes", "protect", "sensitive", mode="before")
    @classmethod
    def _one_or_many(cls, names: object) -> object:
        return (names,) if isinstance(names, str) else names
