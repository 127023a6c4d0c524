"""What an evaluation found: its scores, their frontier of lift against leak, and what to ship.

Only differences that are larger than noise count.
"""

import math
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reticent.errors import ReticentError, listing
from reticent.interview.methods import METHODS
from reticent.metrics.estimate import Estimate
from reticent.metrics.scores import Score

# A smaller lift is not worth a question, however sure it is.
MIN_LIFT = 0.01
# A shorter interview is preferred if it keeps this share of its method's highest lift.
ENOUGH_LIFT = 0.95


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
    points = []
    peaks = dict[str, Estimate]()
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


@dataclass(frozen=True)
class MethodChoice:
    """The interview that an evaluation recommends."""

    score: Score | None
    """None if no interview is clearly worth asking."""
    headline: str
    reasons: tuple[str, ...]
    command: str | None
    """Trains it, with DATA for the files and any other flags. None for a method of your own."""


def choose_method(
    scores: Sequence[Score], protect: Sequence[str], openings: Sequence[Score] = ()
) -> MethodChoice:
    """The highest lift, under the strictest budget that leaves any, and with no idle questions."""
    useful = [score for score in scores if clear_lift(score)]
    eligible = _under_strictest_budget(scores, protect) if protect else useful
    if not eligible:
        return _nothing(useful, protect)
    longest = {score.label: score for score in eligible}
    best, *rivals = sorted(longest.values(), key=clear_lift, reverse=True)
    curve = [score for score in eligible if score.label == best.label]
    enough = ENOUGH_LIFT * max(map(clear_lift, curve))
    chosen = next(score for score in curve if clear_lift(score) >= enough)
    reasons = (
        *_benefit_reasons(chosen, best, scores),
        *_rival_reasons(best, rivals),
        *ship_reasons(best, [score for score in openings if score.label == best.label]),
        *_opening_reasons(chosen, openings, protect),
        *_leak_reasons(chosen, useful, protect),
    )
    budget = f", under a leak budget of {chosen.max_auc:g}" if chosen.max_auc else ""
    headline = f"Ship {chosen.method} with {_questions(chosen)}{budget}."
    return MethodChoice(chosen, headline, reasons, _command(chosen, protect))


def _under_strictest_budget(scores: Sequence[Score], protect: Sequence[str]) -> list[Score]:
    """As in `train`, a budget is broken if the leak's whole interval is above it."""
    holding = [
        score
        for score, _, leak in trade_offs(scores, protect)
        if clear_lift(score) and score.max_auc and leak.low <= score.max_auc
    ]
    strictest = min((score.max_auc or 1 for score in holding), default=None)
    return [score for score in holding if score.max_auc == strictest]


def _nothing(useful: Sequence[Score], protect: Sequence[str]) -> MethodChoice:
    if not useful:
        reason = (
            "No interview's top ten is clearly better than a popularity list. More users or more "
            "questions may show a difference."
        )
        return MethodChoice(None, "Ship no interview yet.", (reason,), None)
    best = max(useful, key=clear_lift)
    reasons = (
        f"No interview that was trained to protect {' and '.join(protect)} both keeps its budget "
        "and clearly beats a popularity list. A higher --max-auc may find one.",
        f"Regardless of leak, the highest lift is {best.lift:+z.0%}, from {best.label} with "
        f"{_questions(best)}.",
    )
    return MethodChoice(None, "Ship no interview under this leak budget.", reasons, None)


def _benefit_reasons(chosen: Score, longest: Score, scores: Sequence[Score]) -> Iterator[str]:
    yield f"Its top ten beats a popularity list by {chosen.lift:z.0%} in NDCG@10."
    unasked, *_, whole = (score for score in scores if score.label == chosen.label)
    if not clearly_better(chosen, unasked):
        yield "Its list is about as good before any answer, so the questions may not be needed."
    if longest is not chosen:
        yield f"Asking more adds little: {_questions(longest)} give {longest.lift:z.0%}."
    if whole is not longest and whole.lift:
        fault = "leaks more than the budget" if clear_lift(whole) else "has no clear lift"
        yield f"With {_questions(whole)} it {fault}."


def ship_reasons(whole: Score, openings: Sequence[Score]) -> Iterator[str]:
    """What a team could do instead: run EASE, or offer the opening and ask nothing."""
    fullest = openings[-1] if openings else whole
    if fullest.lift and fullest.ease_lift:
        after = f"After {fullest.opening} and the questions" if openings else "After the questions"
        yield (
            f"{after}, the lift is {fullest.lift.value:+z.0%}. EASE, given the same items, has "
            f"{fullest.ease_lift.value:+z.0%}."
        )
    if fullest.idle_questions:
        yield (
            f"The questions add nothing clear to {fullest.opening}: they change NDCG@10 by "
            f"{fullest.questions_add:+z.0%}. For people who give that, the opening would do."
        )
    elif fullest.questions_add:
        yield f"The questions add {fullest.questions_add:z.0%} to that opening alone."


def _rival_reasons(best: Score, rivals: Sequence[Score]) -> Iterator[str]:
    among = " under this budget" if best.max_auc else ""
    if tied := ", ".join(rival.method for rival in rivals if not clearly_better(best, rival)):
        yield f"Its lift is the highest{among}, but not clearly above that of {tied}."
    elif rivals and (lead := best.against(rivals[0]).lift):
        yield f"The method beats the runner-up{among}, {rivals[0].method}, by {lead:z.1%}."


def _opening_reasons(
    chosen: Score, openings: Sequence[Score], protect: Sequence[str]
) -> Iterator[str]:
    """The model offers its opening to everyone, so the worst leak after one comes first."""
    leaks = [
        (leak, name, score)
        for score in openings
        for name in protect or score.leaks
        if score.label == chosen.label and (leak := score.leak(name))
    ]
    if leaks:
        leak, name, score = max(leaks, key=lambda found: found[0].value)
        yield (
            f"It opens by offering choices. After {score.opening} and {_questions(score)}, an "
            f"attacker guesses {name} with AUC {leak:.2f}. Figures that name no opening are for "
            "people who skip it."
        )


def _leak_reasons(chosen: Score, useful: Sequence[Score], protect: Sequence[str]) -> Iterator[str]:
    leak = chosen.worst_leak(protect or chosen.leaks)
    if leak is None:
        yield "What its answers reveal was not measured."
        return
    name = next(name for name in protect or chosen.leaks if chosen.leak(name) == leak)
    told = f"An attacker guesses {name} from the answers with AUC {leak:.2f}; 0.5 is a coin toss."
    if not chosen.max_auc:
        cure = f" To lower that, evaluate again with --protect {shlex.quote(name)}."
        yield told + (cure if leak.low > 0.5 else "")
        return
    sure = leak.high <= chosen.max_auc
    yield f"{told} " + (
        "That is within the budget." if sure else "Confirming the budget takes more users."
    )
    best = max(useful, key=clear_lift)
    looser = best.max_auc != chosen.max_auc
    if looser and clearly_better(best, chosen) and (exposed := best.worst_leak(protect)):
        yield (
            f"For comparison, {best.label} with {_questions(best)} gives {best.lift:z.0%}, "
            f"at AUC {exposed:.2f}, but was not trained to keep this budget."
        )


def _command(score: Score, protect: Sequence[str]) -> str | None:
    if score.method not in METHODS:
        return None
    flags = ["--method", score.method, "--questions", str(score.questions)]
    if score.max_auc:
        flags += ["--protect", ",".join(protect), "--max-auc", f"{score.max_auc:g}"]
    return shlex.join(["reticent", "train", "DATA", *flags, "-o", "model.reticent"])


def _questions(score: Score) -> str:
    plural = "s" * (score.questions != 1)
    if score.items_asked > score.questions:
        return f"{score.questions} screen{plural} ({score.items_asked:.0f} items in all)"
    return f"{score.questions} question{plural}"


@dataclass(frozen=True, eq=False)
class Evaluation:
    split: str
    training_users: int
    new_users: int
    attributes: tuple[str, ...]
    protect: tuple[str, ...]
    baseline: Score
    """No questions: the popularity list, item means and the typical user's attributes."""
    scores: tuple[Score, ...] = field(repr=False)
    notes: tuple[str, ...]
    openings: tuple[Score, ...] = field(default=(), repr=False)
    """The longest interviews, for users who first pick categories and name favourites."""

    def score(
        self, method: str, *, questions: int | None = None, max_auc: float | None = None
    ) -> Score:
        """By default, the whole of the unprotected interview."""
        for score in reversed(self.scores):
            same = (score.method, score.max_auc) == (method, max_auc)
            if same and questions in (None, score.questions):
                return score
        raise ReticentError(
            f"There is no such score. The methods are "
            f"{listing(self.curves())}, "
            f"and the lengths {listing(sorted({score.questions for score in self.scores}))}."
        )

    @property
    def unit(self) -> str:
        """What `Score.questions` counts: screens, if any shows several items, or else questions."""
        several = any(score.items_asked > score.questions for score in self.scores)
        return "screens" if several else "questions"

    def curves(self) -> dict[str, list[Score]]:
        """The scores under each label, shortest first."""
        curves: dict[str, list[Score]] = {}
        for score in self.scores:
            curves.setdefault(score.label, []).append(score)
        return curves

    def frontier(self, *attributes: str) -> list[Score]:
        """The scores that no other beats on both lift and leak, least leaky first.

        The leak is the worst among these attributes: by default the protected ones, or else all.
        Each score has clearly more lift and more leak than the one before, and clearly beats the
        popularity list.
        """
        if unknown := set(attributes) - set(self.attributes):
            raise ReticentError(
                f"{listing(unknown)} was not measured. Choose from: {listing(self.attributes)}."
            )
        points = frontier(self.scores, attributes or self.protect or self.attributes)
        return [point.score for point in points]

    def recommendation(self) -> MethodChoice:
        """Which method to ship, at what length and budget, and why."""
        return choose_method(self.scores, self.protect, self.openings)
