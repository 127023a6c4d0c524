"""reticent train"""

import shlex
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, say
from reticent.errors import LimitError
from reticent.files import check_writable
from reticent.interview.options import MAX_AUC, TrainOptions

if TYPE_CHECKING:
    from reticent.interview.model import Model
    from reticent.metrics.scores import Holdout

_MAIN_FLAGS = ("output", "method", "questions", "per_screen", "epsilon", "protect", "max_auc")


@reads_data
@flags.takes_flags(fields(TrainOptions), first=_MAIN_FLAGS)
def command(
    inputs: DataOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    max_auc: Annotated[
        float | None, Option(help=f"The leak budget for --protect. The default is {MAX_AUC}.")
    ] = None,
    holdout: Annotated[bool, Option(help="First test the interview on held-out users.")] = True,
    scheduler: flags.Scheduler = None,
    json: JsonFlag = False,
    **options: Any,
) -> None:
    """Train an interview, and say how it does on users that it has not seen."""
    settings = flags.settings_of({**options, "max_auc": max_auc, "holdout": holdout})
    flags.check_ledger_is_apart(options["ledger"], output)
    if settings.epsilon is not None:
        inputs = replace(inputs, merge_ids=True)
    interviews = options["interviews"]
    side_files = [
        options["available"],
        options["user_vectors"],
        options["item_vectors"],
        interviews,
    ]
    check_writable(output, [*inputs.paths, *filter(None, side_files)])

    from reticent.cli.score_tables import print_drop_outs, print_holdout
    from reticent.interview.outcomes import count_drop_outs
    from reticent.interview.private.flags import check_private_flags
    from reticent.interview.train import train_model
    from reticent.metrics.scores import without_users
    from reticent.reading.outcomes import read_outcomes

    check_private_flags(settings)  # before any file is read
    result: dict[str, object] = dict.fromkeys(["model", "id", "coverage", "guarantee", "holdout"])
    if interviews:
        outcomes = read_outcomes(interviews)
        settings = settings.replace(interviews=outcomes)
        result["interviews"] = drop_outs = count_drop_outs(outcomes)

    def report(tested: "Holdout") -> None:
        result["holdout"] = without_users(tested)
        if not json:
            print_holdout(tested)

    try:
        with inputs.sharded(scheduler) as ratings:
            model = train_model(ratings, settings, report)
    except LimitError:
        note(f"Nothing was written to {output}.")
        if json:
            print_json(result)
        raise
    model.save(output)
    if json:
        result |= {"model": str(output), "id": model.id, "coverage": model.coverage}
        print_json(result | {"guarantee": model.guarantee})
    else:
        if interviews:
            print_drop_outs(drop_outs, model)
        if model.guarantee:
            say(f"Saved {output}. {model.guarantee}")
        else:
            say(f"Saved {output}, trained on all {len(ratings.data.users):,} users.")
        say(f"It can recommend {model.coverage:.0%} of the {len(model.items):,} items.")
        if variants := _describe_variants(model):
            say(variants)
        say(_describe_opening(model))
        say(f"Try it with: reticent ask {shlex.quote(str(output))}")


def _describe_variants(model: "Model") -> str | None:
    from reticent.interview.model import parts_of

    works = parts_of(model).catalogue.works
    if works is None:
        return None
    merged = len(works) - len(set(works.tolist()))
    return f"Items merged into others as variants: {merged:,}. `reticent inspect` shows which."


def _describe_opening(model: "Model") -> str:
    from reticent.interview.model import parts_of

    parts = parts_of(model)
    search = "a search" if len(parts.catalogue.searchable) else "no search"
    within = "Within the leak budget, its" if parts.settings.protect else "Its"
    count = len(model.categories) or "no"
    return f"{within} opening offers {count} categories and {search} for favourites."
