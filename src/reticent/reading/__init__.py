"""Files, frames and databases to a Dataset."""

import logging
from collections.abc import Mapping, Sequence
from typing import cast

from reticent.data.dataset import Dataset
from reticent.reading.lists import read_id_pairs, read_item_list, read_top_lists, read_vectors
from reticent.reading.options import Input, Layout, ReadOptions
from reticent.reading.pipeline import read_dataset

__all__ = ["Input", "read", "read_id_pairs", "read_item_list", "read_top_lists", "read_vectors"]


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
    layout: Layout | None = None,
    not_rated: float | str | None = None,
    event_column: str | None = None,
    strengths: Mapping[str, float] | None = None,
    quantity_column: str | None = None,
    session_column: str | None = None,
    guest_id: str | None = None,
    merge_ids: bool = False,
) -> Dataset:
    """Read ratings, with optional tables of user attributes and of item titles.

    Each option is also a flag of the command line. docs/inputs.md has the formats and the rules.

    Args:
        data: A file, folder, zip, database URL, data frame or SciPy sparse matrix of users by
            items, or a list with one for each domain.
        users: A table of user ids and attributes, in any of those forms.
        items: A table of item ids, titles and other columns, in any of those forms.
        user_column: The column of user ids, by name or by position from 1 (as in "2"). Columns
            with usual names are found without this.
        item_column: The column of item ids.
        rating_column: The column of ratings, or "none" to ignore it.
        time_column: The column of times, or "none" to ignore it.
        time_format: How times are written, as in "%d/%m/%Y".
        encoding: The encoding of text files, if it is neither Unicode nor Western European.
        skip_bad_rows: Count rows with a bad value and go on, instead of stopping at the first.
        implicit: Count every row as a like.
        scale: The lowest and the highest rating. By default, the usual scale that the values fit.
        like_above: A higher rating is a like. By default 3 on five stars, or else the middle.
        categorical: Columns of `users` whose numbers stand for classes.
        min_user_ratings: Drop users with fewer ratings.
        min_item_ratings: Drop items with fewer ratings.
        shared_items: The ratings files have one catalogue, so equal ids are one item.
        separate_users: The ratings files hold different people, even where ids are equal.
        link: Two columns that pair a user of the first ratings file with their id in another.
        table: The database table, or the sheet of a workbook, that holds the ratings.
        query: An SQL query for the ratings, in place of `table`.
        users_table: The table or sheet of the users.
        users_query: An SQL query for the users.
        items_table: The table or sheet of the items.
        items_query: An SQL query for the items.
        layout: For ratings that are not one to a row. "wide" is a row for each user and a column
            for each item (or the reverse, if `item_column` names the rows). "lists" is a user and
            then their items on each line. "blocks" is a line such as "17:" above each item's
            ratings.
        not_rated: The value that stands for no rating, such as -1, 99 or "?".
        event_column: The column of kinds of event, such as view and purchase, or "none".
        strengths: How much kinds of event count, from -1 (a return) to 1 (a purchase), as in
            {"view": 0.2}. Usual kinds that are not named keep their usual strengths.
        quantity_column: The column in which a negative number is a return, or "none" to ignore
            it and any column such as "returned".
        session_column: The column that tells guests apart where there is no user id, or "none".
        guest_id: The user id that stands for any guest, such as "0", or "none" if all are people.
        merge_ids: Read 7.0 as 7 and 1,024 as 1024, even where a column has both forms.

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
    given = dict(locals())
    del given["data"]
    inputs = data if isinstance(data, list | tuple) else [cast(Input, data)]
    dataset = read_dataset(inputs, ReadOptions.named(given))
    for sentence in dataset.notes:
        logging.getLogger("reticent").warning(sentence)
    return dataset
