"""The errors that a user can cause. Each message names the cause and the cure."""

from collections.abc import Iterable
from itertools import islice


class ReticentError(Exception):
    """Bad input or usage. The command line prints the message and ends with status 2."""


class LimitError(ReticentError):
    """A limit that the user stated was broken or can't be met. The exit status is 1."""


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote the first few values for a message."""
    shown = [repr(str(value)) for value in islice(values, most + 1)]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown) or "none"
