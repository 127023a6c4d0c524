"""The numbers that a fixed list is fitted and read with. A model file stores them.

"By hand" means set during development and not searched.
"""

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from reticent.interview.associations import AssociationConfig


class ListConfig(BaseModel):
    """Hyperparameters of `mean`, `variance`, `weight` and `popular`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )

    n_factors: PositiveInt = 10
    """The size of the ALS profiles that answers predict. As in the trees, for a fair comparison."""
    max_table_items: PositiveInt = 4_000
    """Items whose like-rate depends on the answers. As in the trees."""
    table_rank: PositiveInt = 24
    """The weights for those items are stored at this rank. As in the trees."""
    validation_fraction: float = Field(0.2, gt=0, lt=1)
    """The share of users on whom the ridge penalty is tuned. The customary fifth."""
    penalty_grid: tuple[PositiveFloat, ...] = (3000, 1000, 300, 100, 30, 10, 3)
    """The ridge penalties tried, in mean users, half a decade apart. The first wins a tie."""
    attribute_penalty: PositiveFloat = 4.0
    """A prior deviation of 0.5 on a weight, in log-odds or in a number's own deviations."""
    covariance_penalty: PositiveFloat = 10.0
    """Keeps the answers' covariance invertible, in users. By hand."""
    max_passes: PositiveInt = 100
    """Passes over the users for one attribute's regression. A bound on time."""
    max_selection_items: PositiveInt = 4_000
    """`weight` chooses among this many of the most rated items. A bound on time."""
    selection_penalty: PositiveFloat = 0.1
    """`weight`'s penalty, as a share of the users. By hand: a weak one picks the rarest items."""
    min_variance_ratio: PositiveFloat = 0.01
    """No number's variance falls under this share of its overall one. As in the trees."""

    associations: AssociationConfig = AssociationConfig()
