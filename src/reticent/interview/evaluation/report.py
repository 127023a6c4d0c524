"""The page that `reticent evaluate -o` writes."""

from collections.abc import Sequence

from reticent.data.dataset import Source
from reticent.html.page import render_page
from reticent.interview.evaluation.frontier import frontier
from reticent.interview.evaluation.plots import EvaluationPlots
from reticent.interview.evaluation.results import Evaluation
from reticent.interview.methods import METHODS
from reticent.metrics.scores import ClassMetrics

CLASS_METRICS = {"precision": "Precision", "recall": "Recall", "f": "F", "accuracy": "Accuracy"}
NUMBER_METRICS = {"mae": "MAE", "rmse": "RMSE", "mape": "MAPE"}
MAX_LINES = 4


def render_evaluation(evaluation: Evaluation, sources: Sequence[Source] = ()) -> str:
    curves, choice = evaluation.curves(), evaluation.recommendation()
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
