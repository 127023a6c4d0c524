"""An evaluation as an HTML page, with its plots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reticent.data.dataset import Provenance
from reticent.html.page import render_page
from reticent.html.plots import COLOURS, MUTED, Series, add_legend, canvas, draw_series, to_svg
from reticent.interview.evaluation.results import Evaluation, TradeOff, frontier, trade_offs
from reticent.interview.methods import METHODS
from reticent.metrics.estimate import Estimate
from reticent.metrics.scores import ClassMetrics, Score

CLASS_METRICS = {"precision": "Precision", "recall": "Recall", "f": "F", "accuracy": "Accuracy"}
NUMBER_METRICS = {"mae": "MAE", "rmse": "RMSE", "mape": "MAPE"}
MAX_LINES = 4


def render_evaluation(evaluation: Evaluation, sources: Sequence[Provenance] = ()) -> str:
    curves = evaluation.curves()
    choice = evaluation.recommendation()
    finals = [curve[-1] for curve in curves.values()]
    finals.sort(key=lambda score: -score.ndcg.value if score.ndcg else 0)
    best = curves[choice.score.label][-1] if choice.score else finals[0]
    plotted = [best, *(score for score in finals if score is not best)][:MAX_LINES]
    measured = [name for name, leak in evaluation.baseline.leaks.items() if leak]
    traded = [name for name in measured if name in (evaluation.protect or measured)]
    return render_page(
        "interview/evaluation/templates/evaluation.html",
        evaluation=evaluation,
        sources=sources,
        choice=choice,
        curves=curves,
        finals=finals,
        best=best,
        plotted=plotted,
        openings=[score for score in evaluation.openings if score.label == best.label],
        methods=METHODS,
        measured=measured,
        traded=traded,
        frontier=frontier(evaluation.scores, traded),
        plots=EvaluationPlots(evaluation, [curves[score.label] for score in plotted]),
        metrics_of=lambda guess: (
            CLASS_METRICS if isinstance(guess, ClassMetrics) else NUMBER_METRICS
        ),
    )


@dataclass(frozen=True)
class EvaluationPlots:
    evaluation: Evaluation
    curves: Sequence[Sequence[Score]]
    """The few that get a line, since more would tangle. Each keeps its colour in every plot."""

    def benefit(self, metric: str, name: str) -> Markup:
        return self._by_length(lambda score: getattr(score, metric), name, metric == "lift")

    def leak(self, attribute: str) -> Markup:
        return self._by_length(lambda score: score.leaks[attribute], f"Attacker's AUC: {attribute}")

    def guess(self, attribute: str, metric: str, name: str) -> Markup:
        return self._by_length(
            lambda score: getattr(score.guesses.get(attribute), metric, None),
            f"{name}: {attribute}",
            percent=metric in ("mape", "accuracy"),
        )

    def trade_off(
        self, attributes: Sequence[str], frontier: Sequence[TradeOff], metric: str, name: str
    ) -> Markup:
        """A dot for every method and length, and the frontier's points with their intervals."""
        with canvas() as axes:
            points = trade_offs(self.evaluation.scores, attributes)
            dots = [(p.leak.value, y.value) for p in points if (y := getattr(p.score, metric))]
            axes.plot(*zip(*dots, strict=True), ".", color=MUTED, alpha=0.5)
            axes.axhline(0, color=MUTED, linewidth=0.8)
            axes.axvline(0.5, color=MUTED, linewidth=0.8)
            for number, point in enumerate(frontier, 1):
                if benefit := getattr(point.score, metric):
                    _ring(axes, point.leak, benefit, str(number))
            if metric == "lift":
                axes.yaxis.set_major_formatter(_percent)
            axes.set(xlabel="Leak (attacker's AUC)", ylabel=name)
            return to_svg(axes, f"{name} against the leak")

    def calibration(self, attribute: str) -> Markup:
        with canvas() as axes:
            for index, (*_, score) in enumerate(self.curves):
                if attribute in score.guesses:
                    bins = score.guesses[attribute].calibration
                    stated = [b.stated for b in bins]
                    true = [b.observed.value for b in bins]
                    draw_series(axes, Series(score.label, stated, true), index)
            axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, label="calibrated")
            axes.xaxis.set_major_formatter(_percent)
            axes.yaxis.set_major_formatter(_percent)
            axes.set(xlabel="Stated", ylabel="True")
            add_legend(axes)
            return to_svg(axes, f"Calibration of the exposure of {attribute}")

    def _by_length(
        self, figure: Callable[[Score], Estimate | None], name: str, percent: bool = False
    ) -> Markup:
        """Only the first curve shows its interval."""
        with canvas() as axes:
            for index, curve in enumerate(self.curves):
                found = {s.questions: value for s in curve if (value := figure(s))}
                values = [value.value if index else value for value in found.values()]
                draw_series(axes, Series(curve[0].label, list(found), values), index)
            if floor := figure(self.evaluation.baseline):
                axes.axhline(floor.value, color=MUTED, linewidth=0.8, label="no questions")
            if percent:
                axes.yaxis.set_major_formatter(_percent)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set(xlabel=self.evaluation.unit.capitalize(), ylabel=name)
            add_legend(axes)
            return to_svg(axes, f"{name} by number of {self.evaluation.unit}")


def _ring(axes: Axes, x: Estimate, y: Estimate, label: str) -> None:
    axes.hlines(y.value, x.low, x.high, COLOURS[0], linewidth=1)
    axes.vlines(x.value, y.low, y.high, COLOURS[0], linewidth=1)
    axes.plot(x.value, y.value, "o", color=COLOURS[0], markersize=10, fillstyle="none")
    axes.annotate(label, (x.value, y.value), (-15, 6), textcoords="offset points", weight="bold")


def _percent(share: float, position: float) -> str:
    return f"{round(100 * share, 3):zg}%"
