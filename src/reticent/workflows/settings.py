"""The arguments of training, checked once."""

from typing import Any, Self

from pydantic import ValidationError, field_validator

from reticent.errors import ReticentError
from reticent.interview.recipe import Recipe


class TrainSettings(Recipe):
    """A recipe, and the inputs beside the ratings, which a model file does not keep."""

    user_vectors: Any = None
    available: Any = None

    @classmethod
    def checked(cls, **arguments: object) -> Self:
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            advice = fault["msg"].replace("Input should", "It should")
            raise ReticentError(
                f"{name} (--{name.replace('_', '-')}) can't be {fault['input']!r:.60}. {advice}."
            ) from None

    @field_validator("attributes", "protect", "sensitive", mode="before")
    @classmethod
    def _one_or_many(cls, names: object) -> object:
        return (names,) if isinstance(names, str) else names

    def recipe(self) -> Recipe:
        return Recipe(**{name: getattr(self, name) for name in Recipe.model_fields})
