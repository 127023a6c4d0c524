"""Which scores trade benefit against leak best, counting only differences larger than noise."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reticent.metrics.estimate import Estimate
from reticent.metrics.scores import Score

# A smaller lift is not worth a question, however sure it is.
MIN_LIFT = 0.01


class TradeOff(NamedTuple):
    score: Score
    lift: Estimate
    leak: Estimate


def clear_lift(score: Score) -> float:
    """The lift, or 0 unless questions were asked and the popularity list is clearly beaten."""
    lift = score.lift
    return lift.value if score.questions and lift and lift.low > 0 and lift.value >= MIN_LIFT else 0


def clearly_better(score: Score, other: Score) -> bool:
    lift = score.against(other).lift
    return lift is None or lift.low > 0


def trade_offs(scores: Sequence[Score], attributes: Sequence[str]) -> list[TradeOff]:
    """Each score with its worst leak at that length or a shorter one. Shorter scores come first.

    An attacker can ignore the later answers, so a leak that falls with more questions is noise.
    """
    points, peaks = [], dict[str, Estimate]()
    for score in scores:
        if score.questions and score.lift and (leak := score.worst_leak(attributes)):
            peak = max(leak, peaks.get(score.label, leak), key=lambda leak: leak.value)
            peaks[score.label] = peak
            points.append(TradeOff(score, score.lift, peak))
    return points


def frontier(scores: Sequence[Score], attributes: Sequence[str]) -> list[TradeOff]:
    """Least leaky first. Each point has clearly more lift and more leak than the one before."""
    useful = [point for point in trade_offs(scores, attributes) if clear_lift(point.score)]
    useful.sort(key=lambda point: (-point.lift.value, point.leak.value))
    kept: list[TradeOff] = []
    leader = None  # the highest lift among the points that kept[-1] has displaced, or its own
    for point in useful:
        if kept and not _clearly_lower(point.leak, kept[-1].leak):
            continue
        if leader and not clearly_better(leader.score, point.score):
            kept[-1] = point
        else:
            kept.append(point)
            leader = point
    return kept[::-1]


def _clearly_lower(leak: Estimate, other: Estimate) -> bool:
    return other.value - leak.value > math.hypot(leak.high - leak.value, other.value - other.low)
