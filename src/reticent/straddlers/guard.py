"""The straddler guard, for use around any recommender."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import TypeVar

import numpy as np

from reticent.arrays import Ints
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.straddlers.advice import Advice, advise
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.crowd_rule import CrowdRule
from reticent.straddlers.defaults import MIN_CROWD, WIDTH
from reticent.straddlers.neighbours import History

Candidate = TypeVar("Candidate")


class Guard:
    """Keeps a recommender from giving away the few users who bridge two domains.

    An item from outside the asker's home domain is withheld until `min_crowd` people from that
    home have rated it. This is a threshold, not a guarantee: fake accounts can pad a crowd.

    In every method, `asker` is the id of a user in the data, or the ids of the items that someone
    has rated. The guard knows the data as it was when the guard was made.

    Args:
        data: The ratings that the recommender was trained on.
        min_crowd: The number of people below which a group counts as exposed.
        width: How many items of a domain a user must share with someone at home there to count
            as one of its people.
        domain_column: The column of the items file that names each item's domain. The default is
            `domain`, `shop` or `store`. Without one, domains are found from the ratings.

    Raises:
        ReticentError: If `min_crowd` is under 2, `width` is under 1, or the column is missing or
            has over 200 values.

    Example:
        >>> guard = reticent.Guard(reticent.read("ratings.csv", items="items.csv"))
        >>> guard.filter(["1", "2", "3"], ["301", "7"])  # a film fan; a book and a film
        ['7']
    """

    def __init__(
        self,
        data: Dataset,
        *,
        min_crowd: int = MIN_CROWD,
        width: int = WIDTH,
        domain_column: str | None = None,
    ) -> None:
        self._data = data
        self._min_crowd = min_crowd
        self._rule = CrowdRule(
            Crossings(data, width=width, min_crowd=min_crowd, domain_column=domain_column)
        )

    def filter(
        self,
        asker: str | Iterable[str],
        candidates: Iterable[Candidate],
        *,
        key: Callable[[Candidate], str] | None = None,
    ) -> list[Candidate]:
        """Remove the recommendations that would give a straddler away.

        Args:
            asker: A user's id, or the ids of the items that someone has rated.
            candidates: Item ids, or any values if `key` is given.
            key: Takes the item id from a candidate.

        Returns:
            The candidates that may be shown, in their order. If the data has several domains,
            an item that it lacks is removed too.

        Raises:
            ReticentError: If the user is not in the data, or a candidate is not an item id.

        Example:
            >>> guard = reticent.Guard(reticent.read("ratings.csv", items="items.csv"))
            >>> scored = [("301", 0.9), ("7", 0.8)]
            >>> guard.filter(["1", "2", "3"], scored, key=lambda pair: pair[0])
            [('7', 0.8)]
        """
        candidates = list(candidates)
        missing = self._shortfall(asker, map(key, candidates) if key else candidates)
        return [candidate for candidate, lack in zip(candidates, missing, strict=True) if not lack]

    def usable_history(self, asker: str | Iterable[str]) -> list[str]:
        """Choose which of the asker's items to feed to the recommender.

        With items on both sides of a small bridge, a made-up user would find the straddler as
        their nearest neighbour.

        Args:
            asker: A user's id, or the ids of the items that someone has rated.

        Returns:
            The ids of the asker's known items, less those over a small bridge from their home.

        Raises:
            ReticentError: If the user is not in the data.

        Example:
            >>> guard = reticent.Guard(reticent.read("ratings.csv", items="items.csv"))
            >>> guard.usable_history(["1", "2", "3", "300"])  # three films and a book
            ['1', '2', '3']
        """
        return list(self._data.items.take(self._rule.usable(self._history(asker)).items))

    def blur(self, supporters: int) -> str:
        """Word a count of people for an explanation, hiding a small one.

        Args:
            supporters: How many people stand behind a recommendation.

        Returns:
            The number as text, or a phrase if it is under `min_crowd`.

        Example:
            >>> guard = reticent.Guard(reticent.read("ratings.csv", items="items.csv"))
            >>> guard.blur(3), guard.blur(25)
            ('fewer than 10', '25')
        """
        few = supporters < self._min_crowd
        return f"fewer than {self._min_crowd}" if few else str(supporters)

    def people_needed(self, asker: str | Iterable[str], item: str) -> int:
        """Count the people that an item lacks. Show this to the operator, never to the asker.

        Args:
            asker: A user's id, or the ids of the items that someone has rated.
            item: An item's id.

        Returns:
            How many more people from the asker's home must rate it. 0 if it may be shown.

        Raises:
            ReticentError: If the user is not in the data.

        Example:
            >>> guard = reticent.Guard(reticent.read("ratings.csv", items="items.csv"))
            >>> guard.people_needed(["1", "2", "3"], "7")
            0
        """
        return int(self._shortfall(asker, [item])[0])

    def advise(self, asker: str | Iterable[str], item: str) -> Advice:
        """Tell what rating one more item would bring, and whether it would expose the asker.

        Args:
            asker: A user's id, or the ids of the items that someone has rated.
            item: The id of an item that they have not rated.

        Returns:
            The benefit before and after, and the bridges that the rating would put them on. It
            holds no count of a small crowd, so the asker may see it.

        Raises:
            ReticentError: If the user or the item is not in the data, or the item is rated.

        Example:
            >>> guard = reticent.Guard(reticent.read("ratings.csv", items="items.csv"))
            >>> guard.advise("4", "300").exposed
            True
        """
        history = self._history(asker)
        [row] = self._rows([item])
        if row < 0:
            raise ReticentError(
                f"There is no item {item!r}. Ids look like {self._data.items[0]!r}."
            )
        if row in history.items:
            raise ReticentError(f"Item {item!r} is rated already. Ask about one that is not.")
        return advise(self._rule, history, int(row))

    def _shortfall(self, asker: str | Iterable[str], items: Iterable[object]) -> Ints:
        rows = self._rows(items)
        # Where there are domains, an item that the data lacks could be from any of them.
        unknown = self._min_crowd if len(self._rule.crossings.domains.names) > 1 else 0
        return np.where(rows < 0, unknown, self._rule.shortfall(self._history(asker), rows))

    def _history(self, asker: str | Iterable[str]) -> History:
        if isinstance(asker, str | Integral):
            return History.of_id(self._data, str(asker))
        rows = np.unique(self._rows(asker))
        return History(rows[rows >= 0], np.zeros((rows >= 0).sum()))

    def _rows(self, items: Iterable[object]) -> Ints:
        ids = list(items)
        for item in ids:
            if not isinstance(item, str | Integral):
                raise ReticentError(
                    f"{item!r} is not an item id. Pass ids, or a key= that takes one from each."
                )
        return self._data.items.find_all(ids)
