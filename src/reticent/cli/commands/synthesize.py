"""reticent synthesize"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, print_table, say
from reticent.errors import ReticentError


@reads_data
def command(
    inputs: DataOptions,
    output: Annotated[Path, Option("-o", "--output", help="The copy, as .csv or .parquet.")],
    epsilon: Annotated[float, Option(help="The ε of the guarantee. Less means more noise.")],
    delta: flags.Delta = 1e-6,
    size: Annotated[int | None, Option(help="How many users to make up.")] = None,
    users_output: Annotated[
        Path | None, Option(metavar="FILE", help="Also make up their attributes, and write those.")
    ] = None,
    attributes: Annotated[
        list[str] | None, Option(metavar="NAME,...", help="The columns of --users-output.")
    ] = None,
    include_guests: flags.IncludeGuests = False,
    ledger: flags.Ledger = None,
    budget: flags.Budget = None,
    delta_budget: flags.DeltaBudget = None,
    holdout: Annotated[bool, Option(help="Measure what such a copy is worth.")] = True,
    json: JsonFlag = False,
) -> None:
    """Write a log of made-up users, under differential privacy."""
    from reticent.data.writing import check_destinations
    from reticent.privacy.spending import OPERATOR_ONLY
    from reticent.privacy.synthesis.synthesize import synthesize

    check_destinations(output, users_output, inputs.paths)
    flags.check_ledger_is_apart(ledger, output, users_output)
    if attributes and not users_output:
        raise ReticentError("--attributes names the columns of --users-output. Give that too.")
    copy = synthesize(
        replace(inputs, merge_ids=True).read(),
        epsilon=epsilon,
        delta=delta,
        size=size,
        attributes=(flags.split_commas(attributes) or None) if users_output else (),
        include_guests=include_guests,
        ledger=ledger,
        budget=budget,
        delta_budget=delta_budget,
        holdout=holdout,
    )
    copy.save(output, users_output=users_output)
    users = len(copy.data.users)
    ratings = len(copy.data.ratings)
    if copy.holdout:
        note(OPERATOR_ONLY)
    if json:
        result = {"copy": str(output), "users": users, "ratings": ratings}
        print_json(result | {"guarantee": copy.guarantee, "holdout": copy.holdout})
        return
    say(f"Saved {output}: {ratings:,} ratings by {users:,} made-up users.")
    say(str(copy.guarantee))
    if copy.holdout:
        ndcg = copy.holdout.ndcg
        say(f"\nTop tens for {copy.holdout.users:,} held-out real users, with 95% intervals:\n")
        rows = [
            ["Popularity in the real data", f"{ndcg.baseline:.3f}"],
            ["EASE fitted on the real data", f"{ndcg.source:.3f}"],
            ["EASE fitted on a copy", f"{ndcg.release:.3f}"],
        ]
        print_table(["Ranked by", "NDCG@10"], rows)
        say(f"\nA copy keeps {ndcg.ratio:.0%} of the real data's NDCG.")
