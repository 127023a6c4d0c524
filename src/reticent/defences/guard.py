"""The straddler guard, for use around any recommender."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import TypeVar

import numpy as np

from reticent.arrays import Ints
from reticent.data.dataset import Dataset
from reticent.defences.advice import Advice, advise
from reticent.defences.crowd_rule import CrowdRule
from reticent.errors import ReticentError
from reticent.graph.crossings import MIN_CROWD, WIDTH, Crossings
from reticent.graph.neighbours import History

Candidate = TypeVar("Candidate")


class Guard:
    """Withholds an item from another domain until `min_crowd` people have carried it across.

    An `asker` is the id of a user in the data, or a list of the ids of the items that someone has
    rated. The guard knows the data as it was when the guard was made.
    """

    def __init__(
        self,
        data: Dataset,
        *,
        min_crowd: int = MIN_CROWD,
        width: int = WIDTH,
        domain_column: str | None = None,
    ) -> None:
        self._data, self._min_crowd = data, min_crowd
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
        """The candidates that may be shown, in their order. `key` gives a candidate's item id."""
        candidates = list(candidates)
        missing = self._shortfall(asker, map(key, candidates) if key else candidates)
        return [candidate for candidate, lack in zip(candidates, missing, strict=True) if not lack]

    def usable_history(self, asker: str | Iterable[str]) -> list[str]:
        """The asker's items to feed a recommender with: all but those over a small bridge."""
        return list(self._data.items.take(self._rule.usable(self._history(asker)).items))

    def blur(self, supporters: int) -> str:
        """A number of people as an explanation may give it."""
        few = supporters < self._min_crowd
        return f"fewer than {self._min_crowd}" if few else str(supporters)

    def people_needed(self, asker: str | Iterable[str], item: str) -> int:
        """How many more people must carry the item across. For the operator, never the asker."""
        return int(self._shortfall(asker, [item])[0])

    def advise(self, asker: str | Iterable[str], item: str) -> Advice:
        """What rating the item would add in benefit, and whether it would expose the asker."""
        history, [row] = self._history(asker), self._rows([item])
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
        return self._data.items.rows(map(str, ids))
