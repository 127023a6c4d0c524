"""The page that `reticent evaluate -o` writes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reticent.data.dataset import Source
from reticent.measures.estimate import Estimate
from reticent.measures.scores import ClassMetrics, Score
from reticent.report.page import render_page
from reticent.report.plots import COLOURS, INK, MARKERS, MUTED, add_legend, canvas, to_svg
from reticent.workflows.evaluation.results import Evaluation

CLASS_METRICS = {"precision": "Precision", "recall": "Recall", "f": "F", "accuracy": "Accuracy"}
NUMBER_METRICS = {"mae": "MAE", "rmse": "RMSE", "mape": "MAPE"}
BUDGET_DASHES = ((5, 2), (1, 1.5), (5, 2, 1, 2), (9, 2))


def render_evaluation(evaluation: Evaluation, sources: Sequence[Source] = ()) -> str:
    curves = evaluation.curves()
    finals = [curve[-1] for curve in curves.values()]
    best = max(finals, key=lambda score: score.lift.value if score.lift else float("-inf"))
    return render_page(
        "evaluation.html",
        evaluation=evaluation,
        sources=sources,
        curves=curves,
        finals=finals,
        best=best,
        measured=[name for name, leak in evaluation.baseline.leaks.items() if leak],
        plots=Plots(evaluation),
        metrics_of=lambda guess: (
            CLASS_METRICS if isinstance(guess, ClassMetrics) else NUMBER_METRICS
        ),
    )


@dataclass(frozen=True)
class Plots:
    """A method keeps its colour and marker in every plot, and a budget keeps its dashes."""

    evaluation: Evaluation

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

    def trade_off(self, attribute: str, metric: str, name: str) -> Markup:
        with canvas() as axes:
            for curve in self.evaluation.curves().values():
                pairs = [(score.leaks[attribute], getattr(score, metric)) for score in curve]
                points = [(x.value, y.value) for x, y in pairs if x and y]
                axes.plot(*zip(*points, strict=True), **self._style(curve[0]))
            if metric == "lift":
                axes.yaxis.set_major_formatter(_percent)
                self._ring_frontier(axes, attribute)
            axes.set(xlabel=f"Attacker's AUC: {attribute}", ylabel=name)
            add_legend(axes)
            return to_svg(axes, f"{name} against the leak of {attribute}")

    def calibration(self, attribute: str) -> Markup:
        with canvas() as axes:
            axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, label="calibrated")
            for *_, score in self.evaluation.curves().values():
                if attribute in score.guesses:
                    claims = score.guesses[attribute].calibration
                    stated, true = [c.stated for c in claims], [c.observed.value for c in claims]
                    axes.plot(stated, true, **self._style(score))
            axes.xaxis.set_major_formatter(_percent)
            axes.yaxis.set_major_formatter(_percent)
            axes.set(xlabel="Stated", ylabel="True")
            add_legend(axes)
            return to_svg(axes, f"Calibration of the exposure of {attribute}")

    def _by_length(
        self, figure: Callable[[Score], Estimate | None], name: str, percent: bool = False
    ) -> Markup:
        with canvas() as axes:
            for curve in self.evaluation.curves().values():
                points = [(s.questions, found.value) for s in curve if (found := figure(s))]
                axes.plot(*zip(*points, strict=True), **self._style(curve[0]))
            if floor := figure(self.evaluation.baseline):
                axes.axhline(floor.value, color=MUTED, linewidth=0.8, label="no questions")
            if percent:
                axes.yaxis.set_major_formatter(_percent)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set(xlabel="Questions", ylabel=name)
            add_legend(axes)
            return to_svg(axes, f"{name} by number of questions")

    def _ring_frontier(self, axes: Axes, attribute: str) -> None:
        points = {
            (leak.value, score.lift.value): str(score.questions)
            for score in self.evaluation.frontier(attribute)
            if (leak := score.leaks[attribute]) and score.lift
        }
        leaks, lifts = [leak for leak, _ in points], [lift for _, lift in points]
        axes.plot(leaks, lifts, "o", color=INK, label="frontier", ms=9, fillstyle="none", mew=0.8)
        for point, questions in points.items():
            axes.annotate(questions, point, (-5, 4), textcoords="offset points", ha="right", size=8)

    def _style(self, score: Score) -> dict[str, Any]:
        scores = self.evaluation.scores
        index = list(dict.fromkeys(other.method for other in scores)).index(score.method)
        style = {
            "label": score.label,
            "color": COLOURS[index % len(COLOURS)],
            "marker": MARKERS[index % len(MARKERS)],
        }
        if score.max_auc is None:
            return style
        budgets = sorted({other.max_auc for other in scores if other.max_auc}, reverse=True)
        dashes = BUDGET_DASHES[budgets.index(score.max_auc) % len(BUDGET_DASHES)]
        return {**style, "dashes": dashes, "markerfacecolor": "white"}


def _percent(share: float, position: float) -> str:
    return f"{round(100 * share, 3):zg}%"
