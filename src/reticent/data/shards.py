"""The one pattern that training is written in, and its implementation on local threads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import Any, Protocol, TypeVar, TypeVarTuple

from reticent.threads import in_order

Ts = TypeVarTuple("Ts")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)

FAN_IN = 8


class Shards(Protocol[T_co]):
    """Pieces of data that may live on other machines.

    Functions must be pure and importable by name, since a lost shard is computed again.
    """

    def map(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> "Shards[R]":
        """Derive new shards, which stay where the old ones are."""

    def sum(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> R:
        """Add each shard's result, in the order of `tree_reduce`."""

    def gather(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> list[R]:
        """Bring each shard's result to the caller. Only for summaries and bounded samples."""

    def paired(self, others: Sequence[R]) -> "Shards[tuple[T_co, R]]":
        """Send each shard something of its own."""


def add(left: Any, right: Any) -> Any:
    """Add numbers and arrays, or tuples, named tuples and dicts of them. Sets are united."""
    if isinstance(left, set):
        return left | right
    if isinstance(left, dict):
        return {key: add(value, right[key]) for key, value in left.items()}
    if isinstance(left, tuple):
        return getattr(left, "_make", tuple)(map(add, left, right))
    return left + right


def add_all(values: Iterable[R]) -> R:
    return reduce(add, values)


def tree_reduce(add_run: Callable[[Iterable[R]], R], values: Iterable[R], count: int) -> R:
    """Add `count` values in runs of neighbours, then the runs' sums in runs, and so on.

    A cluster can share this work out, and one machine that keeps the order rounds alike.
    """
    if count <= FAN_IN:
        return add_run(values)
    runs = groupby(enumerate(values), lambda numbered: numbered[0] // FAN_IN)
    sums = (add_run(value for _, value in run) for _, run in runs)
    return tree_reduce(add_run, sums, -(-count // FAN_IN))


@dataclass(frozen=True)
class LocalShards(Shards[T_co]):
    pieces: Sequence[T_co]

    def map(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> "LocalShards[R]":
        return LocalShards(self.gather(function, *args))

    def sum(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> R:
        results = in_order(lambda piece: function(piece, *args), self.pieces)
        return tree_reduce(add_all, results, len(self.pieces))

    def gather(self, function: Callable[[T_co, *Ts], R], *args: *Ts) -> list[R]:
        return list(in_order(lambda piece: function(piece, *args), self.pieces))

    def paired(self, others: Sequence[R]) -> "LocalShards[tuple[T_co, R]]":
        return LocalShards(list(zip(self.pieces, others, strict=True)))
