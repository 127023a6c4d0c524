"""Who rates in which domains, and how far they reach into each.

A user's reach into a domain is their widest hammock, on its items, to another user at home there.
They straddle two domains if they reach `width` in one and have rated anything in the other.
"""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Ints, Mask, Sparse
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError
from reticent.progress import stage
from reticent.straddlers.defaults import MIN_CROWD, WIDTH
from reticent.straddlers.domains import find_domains
from reticent.straddlers.incidence import Incidence
from reticent.straddlers.kernels.hammock_search import reaches, widest_hammock
from reticent.threads import blocks, in_order

MAX_WIDTH = 2**31 - 1


def check_width(width: int) -> None:
    if not 1 <= width < MAX_WIDTH:
        raise ReticentError(f"A width is a number of shared items, from 1 up. {width} is not.")


class Crossings:
    """The domains of a data set and the crowds between them. Each part is worked out on demand."""

    def __init__(
        self,
        data: Dataset,
        *,
        width: int = WIDTH,
        min_crowd: int = MIN_CROWD,
        domain_column: str | None = None,
    ) -> None:
        check_width(width)
        if min_crowd < 2:
            raise ReticentError(f"A crowd is at least 2 people. --min-crowd is {min_crowd}.")
        self.data = data
        self.width = width
        self.min_crowd = min_crowd
        self.graph = Incidence(data.ratings)
        with stage("Finding domains"):
            self.domains = find_domains(data, self.graph, domain_column, min_crowd)

    @cached_property
    def visits(self) -> Sparse:
        """Users × domains: the number of ratings, for those who rated in more than one domain."""
        of_item = self.domains.of_item
        shape = (len(self.data.items), len(self.domains.names))
        items = np.flatnonzero(of_item >= 0)
        domain_items = sp.csr_array(
            (np.ones(len(items), np.float32), (items, of_item[items])), shape
        )
        counts = (self.data.ratings.matrix() @ domain_items).tocoo()
        crossing = np.bincount(counts.row)[counts.row] > 1
        cells = (counts.row[crossing], counts.col[crossing])
        return sp.csc_array((counts.data[crossing].astype(np.int32), cells), counts.shape)

    @cached_property
    def _reaching(self) -> Sparse:
        """Users × domains: 1 where a user of `visits` reaches `width`."""
        visits = self.visits.tocoo()
        enough = visits.data >= self.width
        users = visits.row[enough]
        domains = visits.col[enough]
        wide = self.reach(users, domains, self.width - 1, self.width) == self.width
        cells = (users[wide], domains[wide])
        return sp.csc_array((np.ones(wide.sum(), np.int32), cells), visits.shape)

    def visitors(self, domain: int) -> Ints:
        """Who rated in this domain and in another."""
        return _column(self.visits, domain)

    def reaching(self, domain: int) -> Ints:
        """Who reaches `width` in this domain, and rated in another."""
        return _column(self._reaching, domain)

    def crossers(self, first: int, second: int) -> Ints:
        """Who rated in both domains, at any reach."""
        return np.intersect1d(self.visitors(first), self.visitors(second), assume_unique=True)

    def crowd(self, first: int, second: int) -> Ints:
        """Who straddles the two domains."""
        both = self.crossers(first, second)
        return both[np.isin(both, self.reaching(first)) | np.isin(both, self.reaching(second))]

    def crossed_pairs(self) -> list[tuple[int, int]]:
        pairs = sp.triu(self.visits.sign().T @ self.visits.sign(), 1).tocoo()
        return sorted(zip(pairs.row.tolist(), pairs.col.tolist(), strict=True))

    @cached_property
    def small_pairs(self) -> list[tuple[int, int]]:
        """The crossed pairs whose crowd is under `min_crowd`, or empty."""
        return [pair for pair in self.crossed_pairs() if len(self.crowd(*pair)) < self.min_crowd]

    def exposing(self, user: int, pair: tuple[int, int]) -> Mask:
        """Which of the user's ratings lie in the domain of the two where they rated less."""
        ratings = self.data.ratings
        domains = self.domains.of_item[ratings.items[ratings.span(user)]]
        sides: list[Mask] = [domains == domain for domain in reversed(pair)]
        return min(sides, key=np.count_nonzero)

    def most_rated(self, domain: int) -> Ints:
        """The domain's items, from the most rated down."""
        items = np.flatnonzero(self.domains.of_item == domain)
        return items[np.argsort(-self.graph.popularity[items], kind="stable")]

    def reach(self, users: Ints, domains: Ints, floor: int = 0, ceiling: int = MAX_WIDTH) -> Ints:
        """The reach of each user into their domain, clipped. Tight bounds make it quick."""
        users = users.astype(np.int64)
        domains = domains.astype(np.int64)
        if not len(users):
            return np.zeros(0, np.int32)
        arguments = self.domains.of_item[self._rarest_first], *self._lists, floor, ceiling
        pieces = blocks(len(users), max(len(users) // 64, 64))
        widths = []
        with stage("Measuring hammocks", len(pieces)) as advance:
            for part in in_order(lambda at: reaches(users[at], domains[at], *arguments), pieces):
                widths.append(part)
                advance()
        return np.concatenate(widths)

    def reach_of(self, items: Ints, domain: int, user: int) -> int:
        """The reach that these ratings would give `user`, who is -1 if not in the data."""
        mine = np.sort(self._ranks[items[self.domains.of_item[items] == domain]])
        counts, touched = np.zeros((2, len(self.data.users)), np.int32)
        return widest_hammock(mine, user, *self._lists, 0, MAX_WIDTH, counts, touched)

    @cached_property
    def _rarest_first(self) -> Ints:
        return np.argsort(self.data.ratings.per_item(), kind="stable")

    @cached_property
    def _ranks(self) -> Ints:
        return np.argsort(self._rarest_first).astype(np.int32)

    @cached_property
    def _lists(self) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints]]:
        """Each user's items, and each item's raters who are at home in its domain, by `_ranks`."""
        ratings = self.data.ratings
        domains = self.domains
        at_home = domains.of_item[ratings.items] == domains.homes[ratings.users()]
        entries = at_home, self._ranks[ratings.items], ratings.indptr
        rows = sp.csr_array(entries, ratings.shape).sorted_indices()
        by_user = ratings.indptr, rows.indices.astype(np.int32)
        rows.eliminate_zeros()
        columns = rows.tocsc()
        return by_user, (columns.indptr.astype(np.int64), columns.indices.astype(np.int32))


def _column(matrix: Sparse, column: int) -> Ints:
    return np.asarray(matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]])
