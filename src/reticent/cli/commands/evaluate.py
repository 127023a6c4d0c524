"""reticent evaluate"""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json
from reticent.files import check_writable
from reticent.interview.methods import METHODS
from reticent.interview.options import MAX_AUC, EvaluateArguments

if TYPE_CHECKING:
    from reticent.metrics.scores import Score


@reads_data
@flags.takes_flags(fields(EvaluateArguments))
def command(
    inputs: DataOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PAGE", help="Also write an HTML page.")
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--methods",
            "--method",
            metavar="NAME,...",
            help=f"Any of {', '.join(METHODS)}. The default is all that suit the data.",
        ),
    ] = None,
    questions: Annotated[
        list[str] | None,
        Option(metavar="N,...", help="The longest interview, or a list of the lengths to score."),
    ] = None,
    max_auc: Annotated[
        list[str] | None,
        Option(metavar="AUC,...", help=f"Leak budgets for --protect. The default is {MAX_AUC}."),
    ] = None,
    scheduler: flags.Scheduler = None,
    json: JsonFlag = False,
    **options: Any,
) -> None:
    """Compare methods by number of questions, on benefit and on leak."""
    settings = flags.settings_of({**options, "max_auc": max_auc}, "max_auc")
    if output:
        check_writable(output, [*inputs.paths, *filter(None, [options["available"]])])

    from reticent.cli.score_tables import print_evaluation
    from reticent.interview.evaluation.evaluate import compare
    from reticent.metrics.scores import without_users

    # Numbers go on as text, to be checked where the Python arguments are.
    lengths = flags.split_commas(questions)
    budgets = flags.split_commas(max_auc) or None
    longest_or_all = lengths[0] if len(lengths) == 1 else lengths or None
    contenders = flags.split_commas(methods) or None
    with inputs.sharded(scheduler) as ratings:
        evaluation = compare(
            ratings,
            settings,
            contenders,
            longest_or_all,
            budgets,
            options["split"],
            options["max_users"],
        )
    if json:
        choice = evaluation.recommendation()
        extras = {
            "frontier": [_identity(score) for score in evaluation.frontier()],
            "recommendation": {**vars(choice), "score": choice.score and _identity(choice.score)},
        }
        print_json(without_users(evaluation) | extras)
    else:
        print_evaluation(evaluation)
    if output:
        from reticent.html.page import write_page
        from reticent.interview.evaluation.report import render_evaluation

        write_page(output, render_evaluation(evaluation, ratings.data.sources))
        note(f"Wrote {output}")


def _identity(score: "Score") -> dict[str, object]:
    return {"method": score.method, "max_auc": score.max_auc, "questions": score.questions}
