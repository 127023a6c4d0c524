"""The tables that `train` and `evaluate` print."""

from collections.abc import Sequence

from reticent.cli.output import note, print_table, say
from reticent.interview.evaluation.results import Evaluation, frontier, ship_reasons
from reticent.interview.model import Model
from reticent.interview.outcomes import ModelCounts
from reticent.metrics.estimate import Estimate
from reticent.metrics.scores import ClassMetrics, Holdout, NumberMetrics, Score

ATTACKER = (
    "The attacker is one retrained on the answers or the model's own guess, if that is better."
)
AUC_SCALE = "An AUC of 0.5 is a coin toss, and 1 is certainty."
LIFTS = ("Lift alone", "With questions", "EASE")
MOST_ROWS = 10


def print_holdout(holdout: Holdout) -> None:
    score = holdout.score
    baseline = holdout.baseline
    _print_notes(holdout.notes)
    say(
        f"\n{holdout.new_users:,} users that training had not seen were asked about "
        f"{score.items_asked:.3g} items each. Brackets hold 95% intervals.\n"
    )
    say("Benefit")
    if score.lift and score.ndcg and baseline.ndcg:
        say(f"  The top ten is {_verdict(score.lift)} a popularity list.")
        say(
            f"    Lift {score.lift:+z.1%}: NDCG@10 is {score.ndcg.value:.3f} "
            f"against {baseline.ndcg.value:.3f}."
        )
        if score.ease_lift:
            say(f"    EASE, given the same items, has a lift of {score.ease_lift:+z.1%}.")
    else:
        say("  The top ten: not measured.")
    if score.rmse_gain and score.rmse and baseline.rmse:
        say(f"  Predicted ratings are {_verdict(score.rmse_gain)} item means.")
        say(
            f"    Gain {score.rmse_gain:+z.3f}: RMSE is {score.rmse.value:.3f} "
            f"against {baseline.rmse.value:.3f}."
        )
    say("\nLeak" if score.leaks else "\nLeak: not measured.")
    for name in score.leaks:
        _print_leak(holdout, name)
    if any(score.leaks.values()):
        say(f"  {ATTACKER}\n  {AUC_SCALE}")
    if holdout.openings:
        _print_openings([score, *holdout.openings])
    if holdout.protection and holdout.unprotected:
        say("\nWhat protection cost, against the same interview without it")
        if holdout.protection.lift:
            say(f"  NDCG@10 changed by {holdout.protection.lift:+z.1%}.")
        if score.lift and (before := holdout.unprotected.lift):
            say(f"  Lift went from {before.value:+z.1%} to {score.lift.value:+z.1%}.")
        if holdout.protection.rmse_gain:
            say(f"  The gain in RMSE changed by {holdout.protection.rmse_gain:+z.3f}.")
    say()


def print_evaluation(evaluation: Evaluation) -> None:
    _print_notes(evaluation.notes)
    which = "who came later" if evaluation.split == "time" else "others"
    say(
        f"\nTrained on {evaluation.training_users:,} users and tested on {evaluation.new_users:,} "
        f"{which}. Brackets hold 95% intervals."
    )
    say("Lift is in NDCG@10 over a popularity list, and gain is in RMSE over item means.")
    say("EASE is the lift of that recommender, given the same items.")
    if evaluation.attributes:
        say(f"Leak is the AUC of a retrained attacker, or of the model's own guess. {AUC_SCALE}")
    else:
        say("Leak: not measured.")
    curves = evaluation.curves()
    finals = [curve[-1] for curve in curves.values()]
    say(f"\nAfter {finals[0].questions} {evaluation.unit}\n")
    _print_benefits([evaluation.baseline, *finals], rated=evaluation.baseline.rmse is not None)
    if evaluation.attributes:
        say()
        rows = [[s.label, *(_whole(s.leak(name), ".2f") for name in s.leaks)] for s in finals]
        print_table(["Method", *(f"Leak of {name}" for name in evaluation.attributes)], rows)
    if evaluation.openings:
        say("\nAfter an opening too. Simulated users choose from their own likes, which flatters\n")
        rows = [
            [s.label, s.opening, *_lifts(s), *map(_point, map(s.leak, s.leaks))]
            for s in evaluation.openings
        ]
        leaks = [f"Leak of {name}" for name in evaluation.attributes]
        print_table(["Method", "Opening", *LIFTS, *leaks], rows, "ll")
    _print_by_length(evaluation)
    names = evaluation.protect or evaluation.attributes
    if points := frontier(evaluation.scores, names):
        say("\nThe frontier, where more lift costs clearly more leak")
        say(f"The leak is the worst, at this length or a shorter one, of: {', '.join(names)}\n")
        rows = [
            [score.label, str(score.questions), _whole(lift, "+z.0%"), _whole(leak, ".3f")]
            for score, lift, leak in points
        ]
        print_table(["Method", evaluation.unit.capitalize(), "Lift", "Leak"], rows)
    choice = evaluation.recommendation()
    say("\n  ".join([f"\n{choice.headline}", *choice.reasons]))
    if choice.command:
        say(f"\n  {choice.command}")


def _print_openings(scores: Sequence[Score]) -> None:
    say("\nIf people first pick categories and name favourites\n")
    rows = (
        [s.opening, *_lifts(s), *(_whole(s.leak(name), ".2f") for name in s.leaks)] for s in scores
    )
    print_table(["Opening", *LIFTS, *(f"Leak of {name}" for name in scores[0].leaks)], rows)
    say("\n" + "\n".join(ship_reasons(scores[0], scores[1:])))
    if scores[-1].favourites:
        say("Simulated users name favourites from their own ratings, which flatters the lift.")


def _lifts(score: Score) -> list[str]:
    alone = _point(score.opening_lift, "+z.0%") if score.categories or score.favourites else ""
    return [alone, _whole(score.lift, "+z.0%"), _point(score.ease_lift, "+z.0%")]


def _print_benefits(scores: Sequence[Score], *, rated: bool) -> None:
    rows = [[s.label, _point(s.ndcg), _whole(s.lift, "+z.0%")] for s in scores]
    for row, score in zip(rows, scores, strict=True):
        row.append(_point(score.ease_lift, "+z.0%") if score.ease_lift else "")
    if rated:
        for row, score in zip(rows, scores, strict=True):
            row += [_point(score.rmse), _whole(score.rmse_gain, "+z.3f")]
    print_table(["Method", "NDCG@10", "Lift", "EASE", *(["RMSE", "Gain"] if rated else [])], rows)


def _print_by_length(evaluation: Evaluation) -> None:
    curves = evaluation.curves()
    header = ["Method", *(str(score.questions) for score in next(iter(curves.values())))]
    by_length = {"Lift": lambda score: _point(score.lift, "+z.0%")}
    if evaluation.baseline.rmse:
        by_length["RMSE"] = lambda score: _point(score.rmse, ".4f")
    for title, cell in by_length.items():
        say(f"\n{title} by number of {evaluation.unit}\n")
        print_table(header, [[label, *map(cell, curve)] for label, curve in curves.items()])
    for name in evaluation.attributes:
        say(f"\nLeak of {name} by number of {evaluation.unit}\n")
        rows = [[label, *(_point(s.leak(name)) for s in curve)] for label, curve in curves.items()]
        print_table(header, rows)


def _print_leak(holdout: Holdout, name: str) -> None:
    score = holdout.score
    leak = score.leak(name)
    say(f"  {name}: " + (f"an attacker reaches AUC {leak:.3f}." if leak else "not measured."))
    if leak and name in holdout.protect and holdout.unprotected and score.max_auc:
        if leak.high <= score.max_auc:
            standing = "within"
        else:
            standing = "over" if leak.low > score.max_auc else "not clearly over or under"
        bare = _point(holdout.unprotected.leak(name))
        say(f"    That is {standing} the budget of {score.max_auc:g}. Unprotected, it is {bare}.")
    guess = score.guesses.get(name)
    blind = holdout.baseline.guesses.get(name)
    if not (leak and guess and blind):
        return
    if isinstance(guess, ClassMetrics) and isinstance(blind, ClassMetrics):
        own = f"is right for {_point(guess.accuracy, '.0%')}", _point(blind.accuracy, ".0%")
    elif isinstance(guess, NumberMetrics) and isinstance(blind, NumberMetrics):
        own = f"is off by {_point(guess.mae, '.3g')}", _point(blind.mae, ".3g")
    say(f"    The model's own guess (AUC {_point(guess.auc)}) {own[0]}; with no answers, {own[1]}.")


def _print_notes(notes: Sequence[str]) -> None:
    for sentence in notes:
        note(sentence)


def _verdict(gain: Estimate) -> str:
    if gain.low > 0:
        return "better than"
    return "worse than" if gain.high < 0 else "not clearly better than"


def _point(figure: Estimate | None, spec: str = ".3f") -> str:
    return format(figure.value, spec) if figure else "not measured"


def _whole(figure: Estimate | None, spec: str) -> str:
    return format(figure, spec) if figure and figure.low < figure.high else _point(figure, spec)


def print_drop_outs(models: Sequence[ModelCounts], trained: Model) -> None:
    say("\nAmong those who shared their answers (--json has every row):\n")
    print_table(
        ["Model", "Interviews", "Finished early", "Questions skipped"],
        (
            [
                it.model[:40],
                f"{it.interviews:,}",
                _share(it.finished_early, it.interviews),
                _share(it.skipped, it.shown),
            ]
            for it in models[:MOST_ROWS]
        ),
    )
    questions = [(it, counts.model) for counts in models for it in counts.questions]
    questions.sort(key=lambda pair: -pair[0].skipped - pair[0].finished_early)
    known = set(trained.items)
    rows = [
        [
            trained.title(it.item) if it.item in known else it.item[:40],
            model[:40],
            f"{it.shown:,}",
            _share(it.skipped, it.shown),
            _share(it.finished_early, it.shown),
        ]
        for it, model in questions[:MOST_ROWS]
        if it.skipped or it.finished_early
    ]
    if rows:
        say()
        print_table(["Question", "Model", "Shown", "Skipped", "Finished here"], rows, "ll")
    say()


def _share(count: int, total: int) -> str:
    return f"{count:,} ({count / max(total, 1):.0%})"
