"""How a model was trained, as far as its file may say."""

from collections.abc import Mapping
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from reticent.data.scale import Scale
from reticent.interview.method import Outline

MethodName: TypeAlias = Literal[
    "mixture", "treemulti", "fmf", "treemean", "treesingle", "mean", "variance", "weight", "popular"
]
TREES = ("treemulti", "fmf", "treemean", "treesingle")

Screens: TypeAlias = Annotated[int, Field(ge=1, le=100)]
ItemsPerScreen: TypeAlias = Annotated[int, Field(ge=1, le=24)]


class Recipe(BaseModel):
    """The arguments of `reticent.train` that hold no data."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: MethodName = "mixture"
    questions: Screens | None = None
    per_screen: ItemsPerScreen | None = None
    answers: Literal["thumbs", "stars"] = "thumbs"
    attributes: tuple[str, ...] | None = None
    protect: tuple[str, ...] = ()
    max_auc: float = Field(0.55, gt=0.5, le=1)
    sensitive: tuple[str, ...] = ()
    half_life: float | None = Field(None, gt=0)
    loss: Literal["logistic", "squared"] = "logistic"
    min_group: int = Field(10, ge=1)
    seed: int = Field(0, ge=0)

    def outline(
        self, n_items: int, scale: Scale, attributes: Mapping[str, tuple[str, ...]]
    ) -> Outline:
        questions, per_screen = self.length(scale)
        return Outline(n_items, scale, attributes, questions, per_screen, self.answers == "stars")

    def length(self, scale: Scale) -> tuple[int, int]:
        """Screens, and items per screen."""
        if self.method in TREES:
            return self.questions or 6, self.per_screen or 1
        # Few people have bought any one item, so a single question would seldom get a yes.
        per_screen = self.per_screen or (6 if scale.implicit else 1)
        return self.questions or (10 if per_screen == 1 else 3), per_screen
