"""A first items file, drafted from a log for its operator to check."""

from dataclasses import dataclass

import numpy as np

from reticent.data.dataset import Dataset
from reticent.data.fees import is_likely_fee
from reticent.errors import ReticentError


@dataclass(frozen=True)
class Draft:
    titles: dict[str, str]
    """By id, with "" for an item that has none."""
    fees: list[str]

    def columns(self) -> dict[str, list[str]]:
        """Likely fees come first. Nothing in the order or the cells tells how often items sold."""
        fees = set(self.fees)
        items = [*self.fees, *(item for item in self.titles if item not in fees)]
        return {
            "item": items,
            "title": [self.titles[item] for item in items],
            "exclude": ["yes" if item in fees else "" for item in items],
        }


def draft_items(data: Dataset, min_group: int) -> Draft:
    """The items of at least `min_group` users, since a rarer one may be one person's order.

    One person may be many guests, so guests count only in a log that has no one else.
    """
    guests = data.guests
    ratings = data.ratings if guests.all() else data.ratings.take_users(np.flatnonzero(~guests))
    users = ratings.per_item()
    titles = {
        item: "" if title == item else title
        for item, title, count in zip(data.items, data.titles, users.tolist(), strict=True)
        if count >= min_group
    }
    if not titles:
        raise ReticentError(
            f"No item has {min_group} users: the most is {users.max()}. Give a smaller --min-group."
        )
    fees = [item for item, title in titles.items() if is_likely_fee(title or item)]
    return Draft(titles, fees if data.scale.implicit else [])
