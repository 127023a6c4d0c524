"""Every tunable number of the mixture. A model file stores the values that it was trained with.

Each field says where its value came from. "Ablation" is `benchmarks/ablation.py`, which halves and
doubles the value, and "flat" means that neither change beat the noise there.
"""

from typing import Annotated, TypeAlias

from pydantic import BaseModel, ConfigDict, Field
from pydantic import NonNegativeFloat as Weight
from pydantic import NonNegativeInt as Count
from pydantic import PositiveFloat as Positive
from pydantic import PositiveInt as Size

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
OpenShare: TypeAlias = Annotated[float, Field(gt=0, lt=1)]


# Model files and the page know these fields by other names.
_STORED_AS = {
    "max_frequent_items": "max_profiled",
    "n_axes": "n_goals",
    "n_axis_items": "n_goal_items",
    "rating_weight": "rating_goal",
    "stars_weight": "stars_goal",
    "protected_rating_share": "protected_goal_share",
    "within_weight": "within_goal",
}


class MixtureConfig(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_default=True,
        alias_generator=lambda name: _STORED_AS.get(name, name),
        populate_by_name=True,
    )

    # Reading an answer
    recall: OpenShare = 0.8
    """The share of what they have seen that people report. Assumed, as in the simulated users."""
    seen_exponent: Positive = 1.0
    """The chance of "not seen" is raised to this power. Fitted to real interviews, if any."""
    like_odds: Positive = 1.0
    """The odds of a like against a dislike are multiplied by this. Fitted with it."""
    rating_noise: Positive = 0.85
    """The variance of a rating around its prediction, over the squared spread. Ablation."""
    thumb_information: OpenShare = 0.7
    """A thumb's share of a rating's information. Near 2/π, as for the sign of a normal variable."""
    min_chance: OpenShare = 1e-5
    """Added to the chance of a like and of a dislike. A guard against log(0)."""
    min_unknown: OpenShare = 0.02
    """The least chance of "not seen". A guard, so that one such answer rules no prototype out."""
    min_rate_share: Share = 0.1
    """A linear prediction's least share of the item's rate. A guard against negative chances."""

    # Reading an opening
    opening_size: Size = 3
    """Training users pick this many categories. Longer lists count by their root. Assumed."""
    opening_weight: Weight = 0.9
    """The power of an opening's likelihood. Under 1, as its parts are not independent. Tuned."""
    opening_precision: Weight = 1.4
    """How much a choice says of the state within a prototype. 1 in theory. Tuned."""
    opening_step: Weight = 1.25
    """The length of that Newton step. 1 in theory. Tuned."""
    favourite_floor: Positive = 0.15
    """Added to the lift of a favourite, so that it rules no prototype out. Tuned."""

    # Choosing a question
    min_weight: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """Prototypes under this share of an even weight are left out, for speed. Ablation."""
    explore_after: Size = 4
    """Someone who has seen none of this many items is asked about other categories. Tuned."""
    explore_discount: Share = 0.5
    """A gain is then multiplied by this for each "not seen" in its categories. Costs no lift."""
    tie_resolution: Positive = 1e9
    """Gains are rounded to one part in this many, well above the rounding errors of float64."""

    # Scores and predictions
    max_seen: Share = 0.9
    """The most that the chance of having seen an item is taken to be. Ablation."""
    n_widely_seen: Count = 600
    """Only this many of the most rated items are raised for being widely seen. Ablation."""
    progress_exponent: Positive = 0.75
    """What is calibrated for a whole interview comes in as this power of progress. Ablation."""

    # Training: sizes
    max_frequent_items: Size = 30_000
    """Items with loadings. A bound on the model file, a step's time and the bytes of a pass."""
    n_candidates: Size = 200
    """Items that questions are chosen from. Ablation."""
    n_niche_candidates: Count = 250
    """More of them for those who gave an opening, from each category. A bound on a page's size."""
    n_tastes: Size = 36
    """Singular vectors of who has seen what. Ablation."""
    n_rating_factors: Size = 8
    """The first is the user's bias. Ablation."""
    max_prototypes: Size = 320
    """Fewer if the users don't fill that many groups. Ablation."""
    n_axes: Size = 12
    """Principal axes that questions try to pin down. Ablation."""
    n_axis_items: Size = 600
    """The most rated items whose likes the axes stand for. Ablation."""
    n_item_components: Size = 32
    """Principal components of the item vectors. A bound on the model file and a step's time."""

    # Training: rating factors
    em_iterations: Count = 5
    """Ablation."""
    bias_loading: Weight = 0.43
    """How many spreads a user's bias moves each rating by, before the fit. Ablation."""
    offset_penalty: Positive = 15.0
    """The ridge on an item's offset. Ablation."""
    bias_penalty: Positive = 150.0
    """The ridge that holds an item's loading on the bias near `bias_loading`. Ablation."""
    factor_penalty: Positive = 25.0
    """The ridge on its other loadings. Ablation."""

    # Training: states and prototypes
    length_damping: Share = 0.35
    """Histories are divided by this power of their length, or long ones would rule. Ablation."""
    n_cluster_tastes: Count = 24
    """The tastes that k-means looks at. Ablation."""
    cluster_activity_weight: Weight = 0.4
    """What activity counts for in k-means, where taste counts for 1. Ablation."""
    cluster_rating_weight: Weight = 0.35
    """The same for the rating factors. Ablation."""
    kmeans_min_sizes: tuple[Share, ...] = (0.1, 0.1, 0.3, 0.5, 0.7, 0.8)
    """Each round drops groups under this share of `min_group`. It rises so that few are lost."""
    kmeans_users: Size = 40_000
    """Users in each round. A bound on time, at over a hundred users for each prototype."""

    # Training: estimates
    loading_penalty: Positive = 10.0
    """The ridge on an item's loadings on the state, in users. Ablation."""
    prototype_smoothing: Weight = 20.0
    """A prototype's answers are blended with this many users of its state's kind. Ablation."""
    centre_smoothing: Share = 0.3
    """How far a prototype's rating factors move towards what its taste predicts. Ablation."""
    min_seen_noise: OpenShare = 0.3
    """The least share of the variance of seeing, within a prototype, that is noise. Ablation."""
    thumb_smoothing: Positive = 10.0
    """An item's mean like and dislike are blended with this many average ones. Ablation."""
    rating_weight: Weight = 1.4
    """What predicted ratings count for among the axes, where the ranking counts 1. Ablation."""
    stars_weight: Weight = 2.31
    """The same when answers are stars. Set by trial, and outside the ablation."""
    protected_rating_share: Share = 0.65
    """Protection rules out what serves the ranking best, so ratings give way too. Set by trial."""
    lesser_favourite: Share = 0.1
    """The chance of naming a like that is not among one's best ratings, against those. Assumed."""
    favourite_smoothing: Positive = 5.0
    """An item's likers are blended with this many average users, for naming it. Tuned."""
    category_smoothing: Weight = 6.0
    """As `prototype_smoothing`, for picking a category. Tuned."""
    category_floor: Positive = 0.05
    """As `favourite_floor`, for a category. Set by trial."""
    content_penalty: Positive = 3.0
    """The ridge from features to loadings, in items. Tuned on items hidden from training."""
    content_smoothing: Positive = 20.0
    """In that regression, an item with this many likes counts half. Assumed."""
    within_weight: Weight = 0.7
    """What differences within a prototype count for, beside those between them. Ablation."""

    # Training: heads
    calibration_users: Size = 5000
    """Simulated interviews that exposure is calibrated on. A bound on time."""
    target_penalty: Positive = 100.0
    """The ridge on an attribute's loadings, in users. Set by trial, and outside the ablation."""
    shift_penalty: Positive = 25.0
    """The ridge on the correction of an item's mean, in raters. Ablation."""
