"""Files, frames and databases to a Dataset. `pipeline` has the steps, in order.

`locations` finds each table, `formats` opens it, and `log` makes a matrix of the ratings. `items`
and `attributes` add the tables of items and of users.
"""

import inspect
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from reticent.options import takes
from reticent.reading.options import Input, ReadArguments, ReadOptions

if TYPE_CHECKING:
    from reticent.data.dataset import Dataset

__all__ = ["Input", "read"]


@takes(ReadArguments)
def read(data: Input | Sequence[Input], **options: Any) -> "Dataset":
    """Read ratings, with optional tables of user attributes and of item titles.

    Each option is also a flag of the command line. docs/inputs.md has the formats and the rules.

    Args:
        data: A file, folder, zip, database URL, data frame or SciPy sparse matrix of users by
            items, or a list with one for each domain. Other tables take the same forms.
        **options

    Returns:
        The Dataset. Whatever was merged, dropped or left out is in its `notes`, which are also
        logged as warnings on the "reticent" logger.

    Raises:
        ReticentError: An input is missing, damaged or ambiguous. The message names the cure.

    Example:
        >>> data = reticent.read("ratings.csv", users="users.csv", items="items.csv")
        >>> print(data.scale)
        ratings from 1 to 5
    """
    from reticent.reading.pipeline import read_dataset  # `--help` needs the options, not DuckDB

    inspect.signature(read).bind(data, **options)  # an unknown name is a TypeError, as usual
    inputs = data if isinstance(data, list | tuple) else [cast(Input, data)]
    dataset = read_dataset(inputs, ReadOptions.named(options))
    for sentence in dataset.notes:
        logging.getLogger("reticent").warning(sentence)
    return dataset
