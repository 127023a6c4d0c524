"""Train an interview: one workflow for Python, the command line and a cluster.

`train_model` is the outline. Its steps are in `fitting.py` and `holdout.py`, and each method
learns in the `training.py` of its own folder.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from reticent.data.dataset import Dataset
from reticent.data.train_set import ShardedDataset
from reticent.files import PathLike
from reticent.interview.fitting import TrainingInputs, fit_exact, prepare, sharded
from reticent.interview.model import Model
from reticent.interview.outcomes import learn_from
from reticent.interview.parts import ModelParts
from reticent.interview.rulings import check_rulings
from reticent.interview.settings import Settings
from reticent.metrics.scores import Holdout
from reticent.privacy.guarantee import DEFAULT_DELTA
from reticent.progress import stage
from reticent.reading.outcomes import Outcomes, read_outcomes

if TYPE_CHECKING:
    from distributed import Client
    from numpy.typing import ArrayLike

    from reticent.reading.options import Input


def train(
    data: Dataset | PathLike,
    *,
    method: str = "mixture",
    questions: int | None = None,
    per_screen: int | None = None,
    answers: Literal["thumbs", "stars"] = "thumbs",
    attributes: Sequence[str] | None = None,
    protect: Sequence[str] = (),
    max_auc: float = 0.55,
    sensitive: Sequence[str] = (),
    available: "Input | Iterable[str] | None" = None,
    user_vectors: "Input | Mapping[str, ArrayLike] | None" = None,
    half_life: float | None = None,
    min_lift: float | None = None,
    loss: Literal["logistic", "squared"] = "logistic",
    min_group: int = 10,
    seed: int = 0,
    client: "Client | None" = None,
    read_options: Mapping[str, Any] | None = None,
    holdout: bool = False,
    category_column: str | None = None,
    variant_column: str | None = None,
    item_vectors: "Input | Mapping[str, ArrayLike] | None" = None,
    stop_early: float | None = None,
    epsilon: float | None = None,
    delta: float = DEFAULT_DELTA,
    include_guests: bool = False,
    ledger: PathLike | None = None,
    budget: float | None = None,
    delta_budget: float | None = None,
    interviews: Outcomes | None = None,
) -> Model:
    """Train an interview on all the users in `data`.

    Args:
        data: What `reticent.read` returned. With `client`, the path of a Parquet table.
        method: `mixture`; the trees `treemulti`, `fmf`, `treemean` and `treesingle`; or the fixed
            lists `mean`, `variance`, `weight` and `popular`.
        questions: How many screens. The default is 10, or 3 of several items, or 6 for a tree.
        per_screen: Items on a screen. The default is 1, or a grid of 6 for implicit data.
        answers: Whether people answer with `thumbs` or `stars`.
        attributes: What to measure the exposure of. The default is every usable column.
        protect: Attributes that the answers should not give away.
        max_auc: The leak budget: the most that a retrained attacker may reach on `protect`.
        sensitive: COLUMN=VALUE rules that mark items as never to be asked. Having rated one
            becomes the attribute `sensitive`.
        available: A file or list of the items that may be asked and recommended.
        user_vectors: A file, frame or mapping of each user's vector in your own recommender.
        half_life: The age in days at which a rating counts half.
        min_lift: Raise unless the interview, tried on held-out users, beats a popularity list by
            this share of NDCG@10.
        loss: `logistic` or `squared`, the trees' loss on attributes with classes.
        min_group: The fewest users behind any node, prototype or item's own parameters.
        seed: The same seed and data give the same model, unless there is an `epsilon`.
        client: A `dask.distributed.Client` whose workers read the ratings and do the training.
        read_options: With `client`, the arguments of `reticent.read`, such as `users` and `items`.
        holdout: First train on 80% of the users and interview the rest, as the command does. The
            result is `model.holdout`, or None if the users are too few.
        category_column: The column of the items file that lists each item's categories. The
            default is one called genres, category or tags, or else taste clusters.
        variant_column: A column whose value the variants of one work share. The default groups
            items with the same title, and `item` groups nothing.
        item_vectors: A file, frame or mapping of your own vector for each item, such as an
            embedding of its description. It places the items that have few or no ratings.
        stop_early: End an interview once its next screen is expected to improve the top ten by
            less than this share, such as 0.01.
        epsilon: Make the whole model (ε, δ)-differentially private, for one user with all of their
            ratings and attributes. docs/privacy.md says what is public and what is refused.
        delta: The δ of that guarantee.
        include_guests: With `epsilon`, keep guests, and protect each of their sessions alone.
        ledger: A file whose budget pays for `epsilon` and `delta`.
        budget: The total ε, if the ledger is new.
        delta_budget: The total δ, if the ledger is new or has none.
        interviews: A JSON Lines file, or a list, of the outcomes that people shared from the page.
            The mixture's chances of each answer are recalibrated on them.

    Returns:
        The model.

    Raises:
        ReticentError: An argument or the data won't do, or the interview misses `min_lift` or
            can't keep within `max_auc`.

    Example:
        >>> data = reticent.read("ratings.csv", users="users.csv", items="items.csv")
        >>> model = reticent.train(data, questions=3, holdout=True)
        >>> model.holdout.score.lift.value > 0
        True
    """
    settings = Settings.of(locals())
    with sharded(data, client, read_options) as source:
        return train_model(source, settings)


def train_model(
    source: ShardedDataset, settings: Settings, report: Callable[[Holdout], None] = lambda _: None
) -> Model:
    """Prepare the data, test on held-out users if asked to, and then fit on everyone.

    `report` is given the test's result, even if that then ends the training.
    """
    check_rulings(settings)
    if settings.epsilon is not None:
        from reticent.interview.private_training import train_privately

        return train_privately(source, settings, report)
    outcomes = None if settings.interviews is None else read_outcomes(settings.interviews)
    training = prepare(source, settings)

    holdout = None
    if settings.holdout or settings.min_lift is not None:
        # Its attackers need scikit-learn, which is slow to import.
        from reticent.interview.holdout import check_holdout, hold_out

        holdout = hold_out(training, settings, fit_exact)
        if holdout:
            report(holdout)
            check_holdout(holdout, settings.min_lift)

    with stage(f"Training on all {len(source.data.users):,} users"):
        parts = fit_exact(training, settings)
    if outcomes:
        parts = learn_from(parts, outcomes)
    return Model(parts, holdout)


def fit(training: TrainingInputs, settings: Settings) -> ModelParts:
    """Fit again as a model with these settings was, privately or not. It charges no ledger."""
    if settings.epsilon is None:
        return fit_exact(training, settings)
    from reticent.interview.private_training import fit_private_subset

    return fit_private_subset(training, settings)
