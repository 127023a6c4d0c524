"""Three ways to choose whose ratings speak for a person. Each needs a hammock of some width."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.compiled import kernel
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.errors import ReticentError
from reticent.straddlers.incidence import Incidence

HORTING_ERROR = 0.2
"""The largest mean error of a map between two people's ratings, as a share of the scale."""
MAX_PATH_LENGTH = 3
RATINGS_READ_PER_HOP = 30_000_000


@dataclass(frozen=True, eq=False)
class History:
    """What the person asking has rated."""

    items: Ints
    values: Floats
    user: int = -1
    """Their own row, which must not count as a neighbour. -1 if they are not in the data."""

    @classmethod
    def of(cls, ratings: Ratings, user: int) -> "History":
        return cls(ratings.items[ratings.span(user)], ratings.values[ratings.span(user)], user)

    @classmethod
    def of_id(cls, data: Dataset, user: str) -> "History":
        if (row := data.users.find(user)) is None:
            raise ReticentError(f"There is no user {user!r}. Ids look like {data.users[0]!r}.")
        return cls.of(data.ratings, row)

    def keep(self, kept: Mask | Ints) -> "History":
        return replace(self, items=self.items[kept], values=self.values[kept])


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Voters at one distance from the asker, best first. A rating r counts as sign·r + shift."""

    users: Ints
    widths: Ints
    """Of the last hammock on the path to each."""
    signs: Floats
    shifts: Floats
    only_best: bool = False
    """Whether the first voter to have rated an item decides it alone."""
    previous: "tuple[Neighbourhood, Ints] | None" = None
    """The voters one hammock nearer, and through which of them each path runs."""

    def path(self, voter: int) -> list[tuple[int, int]]:
        """Each person on the way from the asker, with the width of the hammock to them."""
        before = self.previous[0].path(self.previous[1][voter]) if self.previous else []
        return [*before, (int(self.users[voter]), int(self.widths[voter]))]


class NeighbourSearch:
    def __init__(self, graph: Incidence, scale: Scale, width: int) -> None:
        self._graph = graph
        self._scale = scale
        self._width = width
        self._lists = graph.by_item.indptr, graph.by_item.items, graph.by_item.values
        self._predictors_of = lru_cache(maxsize=4096)(
            lambda user: self._predictors(History.of(graph.by_user, user))
        )

    def majority(self, history: History) -> Iterator[Neighbourhood]:
        """Whoever agrees, on liking or not, about most of the shared items."""
        users, (shared, agreed, *_) = self._compare(history)
        agreeing = np.flatnonzero(2 * agreed > shared)
        order = agreeing[np.argsort(-shared[agreeing], kind="stable")]
        yield _as_rated(users[order], shared[order])

    def likeminds(self, history: History) -> Iterator[Neighbourhood]:
        """Everyone, by Σ closeness × log₂(n) / n over n shared items. The best rater decides."""
        users, (shared, _, distance, *_) = self._compare(history)
        closeness = shared - distance / ((self._scale.high - self._scale.low) or 1)
        order = np.argsort(-closeness * np.log2(shared) / shared, kind="stable")
        yield replace(_as_rated(users[order], shared[order]), only_best=True)

    def horting(self, history: History) -> Iterator[Neighbourhood]:
        """Whoever predicts the asker, then whoever predicts those (Aggarwal et al. 1999)."""
        voters = self._predictors(history)
        seen = np.arange(self._graph.by_user.n_users) == history.user
        yield voters
        for _ in range(MAX_PATH_LENGTH - 1):
            if not len(voters.users):
                return
            seen[voters.users] = True
            voters = self._next_hop(voters, seen)
            yield voters

    def _compare(self, history: History) -> tuple[Ints, Floats]:
        users = self._graph.by_user.n_users
        like_above = float(self._scale.like_above)
        sums = compare(*_typed(history), self._lists, users, like_above)
        near = np.flatnonzero(sums[:, 0] >= self._width)
        near = near[near != history.user]
        return near, sums[near].T

    def _predictors(self, history: History) -> Neighbourhood:
        users, (shared, _, _, mine, theirs) = self._compare(history)
        shifts = np.zeros((self._graph.by_user.n_users, 2))
        shifts[users] = np.c_[mine - theirs, mine + theirs] / shared[:, None]
        errors = mapping_errors(*_typed(history), self._lists, shifts)[users] / shared[:, None]
        # Rounding must not turn a tie between the two signs into an inversion.
        inverse = errors[:, 1] < errors[:, 0] - 1e-9
        allowed = HORTING_ERROR * (self._scale.high - self._scale.low) + 1e-9
        close = np.flatnonzero(errors.min(axis=1) <= allowed)
        close = close[np.argsort(-shared[close], kind="stable")]
        users = users[close]
        inverse = inverse[close].astype(int)
        return Neighbourhood(
            users, shared[close].astype(int), 1.0 - 2 * inverse, shifts[users, inverse]
        )

    def _next_hop(self, voters: Neighbourhood, seen: Mask) -> Neighbourhood:
        """Compose the maps. On large data only the best voters lead on, which bounds the work."""
        ratings = self._graph.by_user
        parts = []
        read = 0
        for via, user in enumerate(voters.users.tolist()):
            beyond = self._predictors_of(user)
            sign = voters.signs[via]
            new = np.flatnonzero(~seen[beyond.users])
            seen[beyond.users] = True
            maps = sign * beyond.signs[new], sign * beyond.shifts[new] + voters.shifts[via]
            parts.append((beyond.users[new], beyond.widths[new], *maps, np.full(len(new), via)))
            read += self._graph.popularity[ratings.items[ratings.span(user)]].sum()
            if read > RATINGS_READ_PER_HOP:
                break
        users, widths, signs, shifts, through = map(np.concatenate, zip(*parts, strict=True))
        return Neighbourhood(users, widths, signs, shifts, previous=(voters, through))


def _as_rated(users: Ints, shared: Floats) -> Neighbourhood:
    return Neighbourhood(users, shared.astype(int), np.ones(len(users)), np.zeros(len(users)))


def _typed(history: History) -> tuple[Ints, Floats]:
    """One type for every caller, so that each kernel is compiled once."""
    return history.items.astype(np.int32), history.values.astype(np.float32)


@kernel
def compare(
    items: Ints, values: Floats, by_item: tuple[Ints, Ints, Floats], users: int, like_above: float
) -> Floats:
    """Per user: shared items, agreements on liking, Σ|mine − theirs|, Σmine and Σtheirs."""
    starts, raters, ratings = by_item
    sums = np.zeros((users, 5))
    for position, item in enumerate(items):
        mine = values[position]
        for at in range(starts[item], starts[item + 1]):
            other = raters[at]
            theirs = ratings[at]
            sums[other, 0] += 1
            sums[other, 1] += (mine > like_above) == (theirs > like_above)
            sums[other, 2] += abs(mine - theirs)
            sums[other, 3] += mine
            sums[other, 4] += theirs
    return sums


@kernel
def mapping_errors(
    items: Ints, values: Floats, by_item: tuple[Ints, Ints, Floats], shifts: Floats
) -> Floats:
    """Per user, Σ|s·theirs + t − mine| for s = 1 and s = −1. `shifts` holds the two t."""
    starts, raters, ratings = by_item
    errors = np.zeros(shifts.shape)
    for position, item in enumerate(items):
        for at in range(starts[item], starts[item + 1]):
            other = raters[at]
            errors[other, 0] += abs(shifts[other, 0] + ratings[at] - values[position])
            errors[other, 1] += abs(shifts[other, 1] - ratings[at] - values[position])
    return errors
