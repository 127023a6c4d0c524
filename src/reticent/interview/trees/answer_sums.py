"""The split search's inner loop: add each user's sums to the questions that they can answer."""

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel


@kernel
def add_by_answer(
    indptr: Ints, items: Ints, votes: Ints, groups: Ints, cells: Ints, rows: Floats, sums: Floats
) -> None:
    """Add rows[user] to sums[cells[group, item], liked] for each of the user's answers.

    A vote is 1 for a like and -1 for a dislike. A group or a cell of -1 is passed over.
    """
    for user in range(len(groups)):
        if groups[user] < 0:
            continue
        for at in range(indptr[user], indptr[user + 1]):
            cell = cells[groups[user], items[at]]
            if cell >= 0:
                liked = 1 if votes[at] > 0 else 0
                for column in range(rows.shape[1]):
                    sums[cell, liked, column] += rows[user, column]
