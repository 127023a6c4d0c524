"""Files, frames and databases to a Dataset."""

import logging
from collections.abc import Sequence
from typing import cast

from reticent.data.dataset import Dataset
from reticent.data.reading.lists import read_id_pairs, read_item_list, read_user_vectors
from reticent.data.reading.options import Input, ReadOptions
from reticent.data.reading.pipeline import read_dataset

__all__ = ["Input", "read", "read_id_pairs", "read_item_list", "read_user_vectors"]


def read(
    data: Input | Sequence[Input],
    *,
    users: Input | None = None,
    items: Input | None = None,
    user_column: str | None = None,
    item_column: str | None = None,
    rating_column: str | None = None,
    time_column: str | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    implicit: bool = False,
    scale: tuple[float, float] | None = None,
    like_above: float | None = None,
    categorical: Sequence[str] = (),
    min_user_ratings: int = 1,
    min_item_ratings: int = 1,
    shared_items: bool = False,
    separate_users: bool = False,
    link: Input | None = None,
    table: str | None = None,
    query: str | None = None,
    users_table: str | None = None,
    users_query: str | None = None,
    items_table: str | None = None,
    items_query: str | None = None,
) -> Dataset:
    """Read ratings, with optional tables of user attributes and of item titles.

    `data` is a file, a folder, a zip, a database URL or a data frame, or a list with one for each
    domain. Each option is the flag of the same name, which docs/inputs.md describes. Whatever was
    merged, dropped or left out is in the result's `notes`, and is logged on the "reticent" logger.
    """
    given = dict(locals())
    del given["data"]
    inputs = data if isinstance(data, list | tuple) else [cast(Input, data)]
    dataset = read_dataset(inputs, ReadOptions.named(given))
    for sentence in dataset.notes:
        logging.getLogger("reticent").warning(sentence)
    return dataset
