"""Train an interview: one workflow for Python, the command line and a cluster.

`train_model` is the outline. Its steps are in `fitting.py` and `holdout.py`, and each method
learns in the `training.py` of its own folder.
"""

from collections.abc import Callable
from typing import Any

from reticent.data.dataset import Dataset
from reticent.data.train_set import ShardedDataset
from reticent.files import PathLike
from reticent.interview.fitting import fit_exact, prepare
from reticent.interview.model import Model
from reticent.interview.options import TrainArguments
from reticent.interview.outcomes import learn_from
from reticent.interview.private.flags import check_private_flags
from reticent.interview.settings import Settings
from reticent.interview.sharding import sharded
from reticent.metrics.scores import Holdout
from reticent.options import takes
from reticent.progress import stage
from reticent.reading.outcomes import read_outcomes


@takes(TrainArguments)
def train(data: Dataset | PathLike, **options: Any) -> Model:
    """Train an interview on all the users in `data`.

    Args:
        data: What `reticent.read` returned. With `client`, the path of a Parquet table.
        **options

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
    arguments = TrainArguments(**options)
    settings = Settings.of(vars(arguments))
    with sharded(data, arguments.client, arguments.read_options) as sharded_data:
        return train_model(sharded_data, settings)


def train_model(
    sharded_data: ShardedDataset,
    settings: Settings,
    report: Callable[[Holdout], None] = lambda _: None,
) -> Model:
    """Prepare the data, test on held-out users if asked to, and then fit on everyone.

    `report` is given the test's result, even if that then ends the training.
    """
    check_private_flags(settings)
    if settings.epsilon is not None:
        from reticent.interview.private.training import train_privately

        return train_privately(sharded_data, settings, report)
    outcomes = None if settings.interviews is None else read_outcomes(settings.interviews)
    training = prepare(sharded_data, settings)

    holdout = None
    if settings.holdout or settings.min_lift is not None:
        # Its attackers need scikit-learn, which is slow to import.
        from reticent.interview.holdout import check_holdout, hold_out

        holdout = hold_out(training, settings, fit_exact)
        if holdout:
            report(holdout)
            check_holdout(holdout, settings.min_lift)

    with stage(f"Training on all {len(sharded_data.data.users):,} users"):
        parts = fit_exact(training, settings)
    if outcomes:
        parts = learn_from(parts, outcomes)
    return Model(parts, holdout)
