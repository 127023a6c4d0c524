"""reticent train"""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli import privacy_flags
from reticent.cli import training_flags as flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, say
from reticent.errors import LimitError
from reticent.files import check_writable

if TYPE_CHECKING:
    from reticent.interview.model import Model
    from reticent.metrics.scores import Holdout


@reads_data
def command(
    source: DataOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    method: Annotated[str, Option(help=f"One of {flags.METHOD_NAMES}.")] = "mixture",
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
    item_vectors: Annotated[
        str | None, Option(metavar="FILE", help="Your own vector for each item, to place new ones.")
    ] = None,
    category_column: flags.CategoryColumn = None,
    variant_column: flags.VariantColumn = None,
    stop_early: flags.StopEarly = None,
    interviews: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="JSON Lines of the outcomes that people shared, to learn from."
        ),
    ] = None,
    half_life: flags.HalfLife = None,
    loss: flags.Loss = "logistic",
    min_group: flags.MinGroup = 10,
    holdout: Annotated[bool, Option(help="First test the interview on held-out users.")] = True,
    min_lift: Annotated[
        float | None,
        Option(help="Save nothing, and end with status 1, under this held-out lift: 0.1 is 10%."),
    ] = None,
    seed: flags.Seed = 0,
    epsilon: Annotated[
        float | None, Option(help="Make the model differentially private, with this ε.")
    ] = None,
    delta: privacy_flags.Delta = 1e-6,
    include_guests: privacy_flags.IncludeGuests = False,
    ledger: privacy_flags.Ledger = None,
    budget: privacy_flags.Budget = None,
    delta_budget: privacy_flags.DeltaBudget = None,
    scheduler: flags.Scheduler = None,
    json: JsonFlag = False,
) -> None:
    """Train an interview, and say how it does on users that it has not seen."""
    settings = flags.settings_of(locals())
    privacy_flags.check_ledger_is_apart(ledger, output)
    source = source if epsilon is None else replace(source, merge_ids=True)
    side_files = [it for it in (available, user_vectors, item_vectors, interviews) if it]
    check_writable(output, [*source.paths, *side_files])

    from reticent.cli.score_tables import print_drop_outs, print_holdout
    from reticent.interview.outcomes import count_drop_outs
    from reticent.interview.rulings import check_rulings
    from reticent.interview.train import train_model
    from reticent.metrics.scores import without_users
    from reticent.reading.outcomes import read_outcomes

    check_rulings(settings)  # before any file is read
    result: dict[str, object] = dict.fromkeys(["model", "id", "coverage", "guarantee", "holdout"])
    if interviews:
        settings = settings.replace(interviews=read_outcomes(interviews))
        result["interviews"] = drop_outs = count_drop_outs(settings.interviews)

    def report(tested: "Holdout") -> None:
        result["holdout"] = without_users(tested)
        if not json:
            print_holdout(tested)

    try:
        with flags.read_shards(source, scheduler) as ratings:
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
        say(_describe_opening(model))
        say(f"Try it with: reticent ask {shlex.quote(str(output))}")


def _describe_opening(model: "Model") -> str:
    from reticent.interview.model import parts_of

    parts = parts_of(model)
    search = "a search" if len(parts.catalogue.searchable) else "no search"
    within = "Within the leak budget, its" if parts.settings.protect else "Its"
    count = len(model.categories) or "no"
    return f"{within} opening offers {count} categories and {search} for favourites."
