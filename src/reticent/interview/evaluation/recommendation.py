"""Which of the evaluated interviews to ship, and why."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reticent.interview.evaluation.frontier import clear_lift, clearly_better, trade_offs
from reticent.interview.methods import METHODS
from reticent.metrics.scores import Score

# A shorter interview is preferred if it keeps this share of its method's highest lift.
ENOUGH_LIFT = 0.95


@dataclass(frozen=True)
class MethodChoice:
    """The interview that an evaluation recommends."""

    score: Score | None
    """None if no interview is clearly worth asking."""
    headline: str
    reasons: tuple[str, ...]
    command: str | None
    """Trains it, with DATA for the files and any other flags. None for a method of your own."""


def choose_method(scores: Sequence[Score], protect: Sequence[str]) -> MethodChoice:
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


def _rival_reasons(best: Score, rivals: Sequence[Score]) -> Iterator[str]:
    among = " under this budget" if best.max_auc else ""
    if tied := ", ".join(rival.method for rival in rivals if not clearly_better(best, rival)):
        yield f"Its lift is the highest{among}, but not clearly above that of {tied}."
    elif rivals and (lead := best.against(rivals[0]).lift):
        yield f"The method beats the runner-up{among}, {rivals[0].method}, by {lead:z.0%}."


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
    unit = "screen" if score.items_asked > score.questions else "question"
    return f"{score.questions} {unit}" + "s" * (score.questions != 1)
