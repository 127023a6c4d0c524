"""Train an interview."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.interview.model import Model
from reticent.workflows.fitting import fit
from reticent.workflows.settings import TrainSettings


def train(
    data: Dataset | PathLike,
    *,
    method: str = "mixture",
    questions: int | None = None,
    per_screen: int | None = None,
    answers: str = "thumbs",
    attributes: Sequence[str] | None = None,
    protect: Sequence[str] = (),
    max_auc: float = 0.55,
    sensitive: Sequence[str] = (),
    available: object = None,
    user_vectors: object = None,
    half_life: float | None = None,
    min_lift: float | None = None,
    loss: str = "logistic",
    min_group: int = 10,
    seed: int = 0,
    client: object = None,
    read_options: Mapping[str, Any] | None = None,
) -> Model:
    """Train an interview on all the users in `data`.

    Args:
        method: `mixture`; the trees `treemulti`, `fmf`, `treemean` and `treesingle`; or the fixed
            lists `mean`, `variance`, `weight` and `popular`.
        questions: How many screens. The default is 10, or 3 of several items, or 6 for a tree.
        per_screen: Items on a screen. The default is 1, or a grid of 6 for implicit data.
        answers: `thumbs` or `stars`.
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
        seed: The same seed and data give the same model.
        client: A `dask.distributed.Client` whose workers read the ratings and do the training.
            `data` is then the path of a Parquet table. See docs/scale.md.
        read_options: With `client`, the arguments of `reticent.read`, such as `users` and `items`.
    """
    settings = TrainSettings.checked(
        method=method,
        questions=questions,
        per_screen=per_screen,
        answers=answers,
        attributes=attributes,
        protect=protect,
        max_auc=max_auc,
        sensitive=sensitive,
        available=available,
        user_vectors=user_vectors,
        half_life=half_life,
        loss=loss,
        min_group=min_group,
        seed=seed,
    )
    if client is not None:
        from reticent.data.reading.options import ReadOptions
        from reticent.workflows.cluster import fit_on_cluster, refuse_min_lift

        refuse_min_lift(min_lift)
        options, tell = ReadOptions.named(read_options or {}), logging.getLogger("reticent").warning
        return fit_on_cluster(client, data, options, settings, tell)
    if read_options is not None or not isinstance(data, Dataset):
        raise ReticentError(
            "Give the Dataset that reticent.read(...) returns. A path and read_options need client."
        )
    if min_lift is not None:
        from reticent.workflows.holdout import check_min_lift, hold_out

        check_min_lift(min_lift)
        hold_out(data, settings).check(min_lift)
    return fit(data, settings)
