"""Score every record against a few known facts (Narayanan and Shmatikov 2008)."""

from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel

OWN, RIVAL, RUNNER_UP, SPREAD = range(4)
NO_DAY = np.iinfo(np.int32).min


class Postings(NamedTuple):
    """The records that hold each item, with the rating's level and its day."""

    starts: Ints
    records: Ints
    levels: Ints
    days: Ints
    owners: Ints


class Clues(NamedTuple):
    """One row per target and one column per fact. An item of -1 is no fact."""

    targets: Ints
    items: Ints
    first_days: Ints
    last_days: Ints
    gains: Floats
    """What a record gains from a fact: [target, fact, rating level, whether in the days]."""


@kernel
def scoreboard(postings: Postings, clues: Clues) -> tuple[Floats, Ints]:
    """Per target: their own best score, the best two of other people's records, and the standard
    deviation over all records. Also the owner of the best of those other records."""
    starts, records, levels, days, owners = postings
    boards = np.zeros((len(clues.targets), 4))
    rivals = np.full(len(clues.targets), -1)
    scores = np.zeros(len(owners))
    touched = np.empty(len(owners) + 1, np.int32)
    for trial, target in enumerate(clues.targets):
        count = 0
        for fact, item in enumerate(clues.items[trial]):
            if item < 0:
                continue
            gains = clues.gains[trial, fact]
            first, last = clues.first_days[trial, fact], clues.last_days[trial, fact]
            for at in range(starts[item], starts[item + 1]):
                record = records[at]
                gain = gains[levels[at], int((first <= days[at]) & (days[at] <= last))]
                touched[count] = record
                count += (scores[record] == 0) & (gain > 0)
                scores[record] += gain
        own = rival = runner_up = total = squares = 0.0
        for record in touched[:count]:
            score, scores[record] = scores[record], 0.0
            total += score
            squares += score * score
            if owners[record] == target:
                own = max(own, score)
            elif score > rival:
                rival, runner_up, rivals[trial] = score, rival, owners[record]
            elif score > runner_up:
                runner_up = score
        variance = squares / len(owners) - (total / len(owners)) ** 2
        board = boards[trial]
        board[OWN], board[RIVAL], board[RUNNER_UP] = own, rival, runner_up
        board[SPREAD] = np.sqrt(max(variance, 0.0))
    return boards, rivals
