"""The numbers that a tree is grown and read with. A model file stores them.

"By hand" means set during development and not searched. `docs/trees.md` defines λs, λu, V and θ.
"""

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from reticent.interview.associations import AssociationConfig


class TreeConfig(BaseModel):
    """Hyperparameters of `treemulti`, `fmf`, `treemean` and `treesingle`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )

    validation_fraction: float = Field(0.2, gt=0, lt=1)
    """The share of users on whom shrinkage is tuned. The customary fifth."""
    pool_size: PositiveInt = 1_000
    """Only this many of the most rated items are asked. A bound on memory."""
    max_candidates: PositiveInt = 100
    """Items tried at one node. Tuned: more of them overfitted."""
    max_candidates_per_level: PositiveInt = 20_000
    """A bound on the sums that one pass over the users returns."""
    max_splits: PositiveInt = 1_000
    """A bound on the size of the model file."""
    max_splits_per_level: PositiveInt = 243
    """3⁵, so that a tree of the default six questions may be complete."""

    n_factors: PositiveInt = 10
    """Columns of V. By hand: a user's statistics grow with its square."""
    n_attribute_factors: PositiveInt = 2
    """Extra columns in which θ starts. By hand."""
    item_penalty: PositiveFloat = 20.0
    """Draws V to its start. The same as the penalty of the ALS that gives that start."""
    max_user_weight: PositiveFloat = 2.0
    """The most that one user's ratings weigh, in mean users. By hand, against heavy raters."""
    attribute_weight: PositiveFloat = 0.14
    """λs: what a user's attributes weigh, as a share of the mean user's ratings. Tuned from 0.1."""
    theta_penalty: PositiveFloat = 30.0
    """The ridge penalty on θ, in users. By hand."""
    newton_steps: PositiveInt = 3
    """For logistic loss. Tests hold the result within 1e-4 of the optimum."""
    profile_shrinkage: PositiveFloat = 16.0
    """λu at first, in mean users' ratings. By hand: the paper's 0.01 shrinks nothing."""
    profile_shrinkage_grid: tuple[PositiveFloat, ...] = (0.1, 0.25, 0.5, 0.7, 1, 1.4, 2, 4, 10)
    """The multiples of it that are tried on validation users: a decade each way."""
    profile_shrinkage_prior: float = 2.0
    """The weight of a prior on log λu. By hand, to steady the choice when users are few."""
    min_rounds: int = Field(3, ge=2)
    """Rounds of alternation before it may stop. By hand."""
    max_rounds: PositiveInt = 10
    """A bound on training time."""
    tolerance: float = 0.01
    """Alternation stops when a round adds less than this share to the gain. By hand."""

    n_scored_items: PositiveInt = 100
    """`treemean` scores a split on this many of the most rated items. A bound on memory."""
    rating_shrinkage: PositiveFloat = 200.0
    """`treemean`'s shrinkage to the parent while splits are compared, in ratings. By hand."""
    label_shrinkage: PositiveFloat = 30.0
    """The same for `treesingle`, in users. By hand."""

    shrinkage_grid: tuple[PositiveFloat, ...] = (1000, 400, 200, 100, 50, 25, 10, 3)
    """Tried on validation users for each table of node means. The first wins a tie."""
    shrinkage_growth_grid: tuple[PositiveFloat, ...] = (3, 1.5, 1)
    """Its factor per level. Tuned: one strength for all levels muted the early answers."""
    max_tuning_columns: PositiveInt = 300
    """The columns of a table on which those grids are searched. A bound on time."""
    max_table_items: PositiveInt = 4_000
    """Items whose like-rate differs by node. A bound on the size of the model file."""
    table_rank: PositiveInt = 24
    """Tables of nodes × items are stored at this rank. By hand."""

    prior_slope: float = 0.9
    """The calibration slope of exposure that is expected. By hand: fits are a little too bold."""
    prior_slope_weight: PositiveFloat = 5.0
    """How firmly it is expected, in users. By hand."""
    max_slope: PositiveFloat = 1.5
    """By hand, so that a few validation users can't inflate an exposure."""
    min_class_ratio: PositiveFloat = 0.02
    """No class falls under this share of its overall chance. By hand."""
    min_variance_ratio: PositiveFloat = 0.01
    """No number's variance falls under this share of its overall one. By hand."""

    bias_shrinkage: PositiveFloat = 4.0
    """Shrinks a new user's bias, in answers: about a rating's noise over the biases' variance."""

    associations: AssociationConfig = AssociationConfig()
