"""The share of a person's top picks that goes to the categories they chose, in every method."""

from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from reticent.arrays import Floats, Ints, Mask
from reticent.metrics.top_k import top
from reticent.ranking.evidence import SEEN, Evidence, Kind


class CategoryConfig(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )

    category_bonus: PositiveFloat = 1.15
    """Multiplies the odds of items in a picked category. Tuned on the mixture."""
    top_picks: PositiveInt = 10
    """The length of the list that picked categories get a share of. The default list's."""
    category_picks: NonNegativeInt = 8
    """How many of those they get, if nothing else is liked. One to spare over the promised 7."""
    outside_like_weight: NonNegativeFloat = 0.25
    """What a like outside them counts for against one picked category, in that share. Assumed."""
    category_margin: PositiveFloat = 1.01
    """How far the last of them is put ahead of its rival. A guard against ties."""


def category_factor(
    odds: Floats, inside: Mask, positions: Ints, evidence: Evidence, config: CategoryConfig
) -> float:
    """A bonus for the items inside, or as much as it takes for them to hold their share.

    `positions` gives each item's place in `odds`, or the place after them all if it has none.
    """
    # Few items that were marked "not seen" may be picked, so the share must do without them.
    insiders, rivals, elsewhere = inside.copy(), ~inside, 0
    named = [(row, Kind.LIKE) for row in evidence.favourites]
    for row, kind in named + [(row, answer.kind) for row, answer in evidence.by_item.items()]:
        if (at := positions.item(row)) == len(odds) or not inside[at]:
            elsewhere += kind == Kind.LIKE
        if at < len(odds):
            insiders[at] = False
            if kind in SEEN:
                rivals[at] = False
    picked = len(evidence.categories)
    wanted = int(config.category_picks * picked / (picked + config.outside_like_weight * elsewhere))
    if wanted and (last := _nth_best(odds, insiders, wanted)) > 0:
        rival = _nth_best(odds, rivals, config.top_picks - wanted + 1)
        return max(config.category_bonus, config.category_margin * rival / last)
    return config.category_bonus


def _nth_best(odds: Floats, among: Mask, n: int) -> float:
    """Or the worst, if there are fewer."""
    best: Ints = top(odds, among, n)
    return float(odds[best[-1]]) if len(best) else 0.0
