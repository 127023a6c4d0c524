"""reticent evaluate"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from reticent.cli import training_flags as flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json
from reticent.files import check_writable


@reads_data
def command(
    source: DataOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PAGE", help="Also write an HTML page.")
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--methods",
            "--method",
            metavar="NAME,...",
            help=f"Any of {flags.METHODS}. The default is all that suit the data.",
        ),
    ] = None,
    questions: Annotated[
        list[str] | None,
        Option(metavar="N,...", help="The longest interview, or a list of the lengths to score."),
    ] = None,
    per_screen: flags.PerScreen = None,
    answers: flags.Answers = "thumbs",
    attributes: flags.Attributes = None,
    protect: flags.Protect = None,
    max_auc: Annotated[
        list[str] | None,
        Option(metavar="AUC,...", help="The leak budgets for --protect. The default is 0.55."),
    ] = None,
    sensitive: flags.Sensitive = None,
    available: flags.Available = None,
    half_life: flags.HalfLife = None,
    loss: flags.Loss = "logistic",
    min_group: flags.MinGroup = 10,
    split: Annotated[str, Option(help="random, or time to test on the newest users.")] = "random",
    max_users: Annotated[
        int | None, Option(help="The most new users to interview. The default is 3,000 to 30,000.")
    ] = None,
    seed: flags.Seed = 0,
    json: JsonFlag = False,
) -> None:
    """Compare methods by number of questions, on benefit and on leak."""
    flags.check_budget_has_target(max_auc, protect)
    if output:
        check_writable(output, [*source.paths, *filter(None, [available])])

    from reticent.cli.score_tables import print_evaluation
    from reticent.workflows.evaluate import evaluate
    from reticent.workflows.evaluation.results import without_users

    # Numbers go on as text, to be checked where the Python arguments are.
    lengths = flags.split_commas(questions)
    stated: dict[str, Any] = {
        "methods": flags.split_commas(methods),
        "questions": lengths[0] if len(lengths) == 1 else lengths,
        "attributes": flags.split_commas(attributes),
        "protect": flags.split_commas(protect),
        "max_auc": flags.split_commas(max_auc),
        "sensitive": sensitive,
    }
    data = source.read()
    evaluation = evaluate(
        data,
        per_screen=per_screen,
        answers=answers,
        available=available,
        half_life=half_life,
        loss=loss,
        min_group=min_group,
        split=split,
        max_users=max_users,
        seed=seed,
        **{name: value for name, value in stated.items() if value},
    )
    if json:
        frontier = [(s.method, s.max_auc, s.questions) for s in evaluation.frontier()]
        points = [dict(zip(("method", "max_auc", "questions"), p, strict=True)) for p in frontier]
        print_json(without_users(evaluation) | {"frontier": points})
    else:
        print_evaluation(evaluation)
    if output:
        from reticent.report.evaluation import render_evaluation
        from reticent.report.page import write_page

        write_page(output, render_evaluation(evaluation, data.sources))
        note(f"Wrote {output}")
