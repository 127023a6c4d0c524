"""reticent train"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli import training_flags as flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, say
from reticent.errors import LimitError, ReticentError
from reticent.files import check_writable
from reticent.progress import stage

if TYPE_CHECKING:
    from reticent.interview.model import Model
    from reticent.workflows.settings import TrainSettings


@reads_data
def command(
    source: DataOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    method: Annotated[str, Option(help=f"One of {flags.METHODS}.")] = "mixture",
    questions: Annotated[
        int | None, Option(help="Screens. The default is 10, or 3 of several items, or a tree's 6.")
    ] = None,
    per_screen: flags.PerScreen = None,
    answers: flags.Answers = "thumbs",
    attributes: flags.Attributes = None,
    protect: flags.Protect = None,
    max_auc: Annotated[
        float | None, Option(help="The leak budget for --protect. The default is 0.55.")
    ] = None,
    sensitive: flags.Sensitive = None,
    available: flags.Available = None,
    user_vectors: Annotated[
        str | None, Option(metavar="FILE", help="Each user's vector in your own recommender.")
    ] = None,
    half_life: flags.HalfLife = None,
    loss: flags.Loss = "logistic",
    min_group: flags.MinGroup = 10,
    min_lift: Annotated[
        float | None,
        Option(help="Save nothing, and end with status 1, under this held-out lift: 0.1 is 10%."),
    ] = None,
    seed: flags.Seed = 0,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Train on this Dask cluster, whose workers read Parquet."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Train an interview, and say how it does on users that it has not seen."""
    flags.check_budget_has_target(max_auc, protect)
    check_writable(output, [*source.paths, *filter(None, (available, user_vectors))])

    from reticent.cli.score_tables import print_holdout
    from reticent.workflows.evaluation.results import without_users
    from reticent.workflows.evaluation.trial import users_needed
    from reticent.workflows.fitting import fit
    from reticent.workflows.holdout import check_min_lift, hold_out
    from reticent.workflows.settings import TrainSettings

    check_min_lift(min_lift)
    settings = TrainSettings.checked(
        method=method,
        questions=questions,
        per_screen=per_screen,
        answers=answers,
        attributes=flags.split_commas(attributes) or None,
        protect=flags.split_commas(protect),
        sensitive=sensitive or (),
        available=available,
        user_vectors=user_vectors,
        half_life=half_life,
        loss=loss,
        min_group=min_group,
        seed=seed,
        **({} if max_auc is None else {"max_auc": max_auc}),
    )
    result: dict[str, object] = dict.fromkeys(["model", "id", "coverage", "holdout"])
    try:
        if scheduler is not None:
            model = _on_cluster(scheduler, source, settings, min_lift)
        else:
            data = source.read()
            if min_lift is not None or len(data.users) >= users_needed(settings):
                holdout = hold_out(data, settings)
                result["holdout"] = without_users(holdout)
                if not json:
                    print_holdout(holdout)
                holdout.check(min_lift)
            with stage(f"Training on all {len(data.users):,} users"):
                model = fit(data, settings)
            if result["holdout"] is None:
                needed = users_needed(settings)
                note(f"Benefit and leak were not measured: that takes {needed} users.")
    except LimitError:
        note(f"Nothing was written to {output}.")
        if json:
            print_json(result)
        raise
    model.save(output)
    if json:
        print_json(result | {"model": str(output), "id": model.id, "coverage": model.coverage})
    else:
        users = "" if scheduler else f" {len(data.users):,}"
        say(f"Saved {output}, trained on all{users} users.")
        say(f"It can recommend {model.coverage:.0%} of the {len(model.items):,} items.")
        say(f"Try it with: reticent ask {shlex.quote(str(output))}")


def _on_cluster(
    address: str, source: DataOptions, settings: "TrainSettings", min_lift: float | None
) -> "Model":
    from reticent.execution.scheduler import connected
    from reticent.workflows.cluster import UNTESTED, fit_on_cluster, refuse_min_lift

    refuse_min_lift(min_lift)
    if len(source.data) > 1:
        raise ReticentError("--scheduler takes one table. Name its folder, or quote a pattern.")
    options = source.options()
    with connected(address) as client:
        model = fit_on_cluster(client, source.data[0], options, settings, note)
    note(UNTESTED)
    return model
