"""The flags that `train` and `evaluate` share."""

from typing import Annotated, TypeAlias

from typer import Option

from reticent.errors import ReticentError

METHODS = "mixture, treemulti, fmf, treemean, treesingle, mean, variance, weight, popular"

PerScreen: TypeAlias = Annotated[
    int | None, Option(help="Items on a screen. The default is 1, or 6 for implicit data.")
]
Answers: TypeAlias = Annotated[str, Option(help="thumbs or stars.")]
Attributes: TypeAlias = Annotated[
    list[str] | None,
    Option(metavar="NAME,...", help="What to measure. The default is every usable column."),
]
Protect: TypeAlias = Annotated[
    list[str] | None, Option(metavar="NAME,...", help="What the answers should not give away.")
]
Sensitive: TypeAlias = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Never ask about these items. Having one becomes the attribute 'sensitive'.",
    ),
]
Available: TypeAlias = Annotated[
    str | None, Option(metavar="FILE", help="The only items that may be asked or recommended.")
]
HalfLife: TypeAlias = Annotated[
    float | None, Option(metavar="DAYS", help="The age at which a rating counts half.")
]
Loss: TypeAlias = Annotated[str, Option(help="logistic or squared: the trees' loss on classes.")]
MinGroup: TypeAlias = Annotated[int, Option(help="The fewest users behind any part of the model.")]
Seed: TypeAlias = Annotated[int, Option(help="The same seed and data give the same result.")]


def split_commas(flags: list[str] | None) -> list[str]:
    """The values of a flag that may be repeated, or list several at once."""
    return [value.strip() for flag in flags or () for value in flag.split(",") if value.strip()]


def check_budget_has_target(max_auc: object, protect: list[str] | None) -> None:
    """A budget that applied to nothing would pass for protection."""
    if max_auc is not None and not split_commas(protect):
        raise ReticentError("--max-auc limits the attributes in --protect. Name at least one.")
