"""Label propagation: each row of a sparse matrix takes the label that its entries vote for."""

import numpy as np

from reticent.arrays import Floats, Ints
from reticent.compiled import kernel


@kernel
def majority_vote(
    indptr: Ints, voters: Ints, labels: Ints, weights: Floats, penalties: Floats
) -> Ints:
    """Per row, the label with the largest share of its voters' weight, less the label's penalty.

    The lowest label wins a tie. A label of -1 does not vote, and a row with no votes gets -1.
    """
    winners = np.full(len(indptr) - 1, -1, np.int32)
    totals = np.zeros(len(penalties))
    for row in range(len(winners)):
        theirs = voters[indptr[row] : indptr[row + 1]]
        total = 0.0
        best = -np.inf
        for voter in theirs:
            if labels[voter] >= 0:
                totals[labels[voter]] += weights[voter]
                total += weights[voter]
        for voter in theirs:
            label = labels[voter]
            if label >= 0 and totals[label] > 0:
                score = totals[label] - total * penalties[label]
                if score > best or (score == best and label < winners[row]):
                    winners[row] = label
                    best = score
                totals[label] = 0
    return winners


@kernel
def count_minority(indptr: Ints, voters: Ints, labels: Ints, winners: Ints) -> Ints:
    """Per row, how many voters hold a label other than the row's."""
    others = np.zeros(len(winners), np.int32)
    for row in range(len(winners)):
        for voter in voters[indptr[row] : indptr[row + 1]]:
            others[row] += labels[voter] >= 0 and labels[voter] != winners[row]
    return others
