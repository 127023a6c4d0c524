"""reticent stats"""

import math
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, print_table, say

if TYPE_CHECKING:
    from reticent.privacy.private_statistics import NoisyAnswer, NoisyHistogram
    from reticent.privacy.queries.query import StatisticalQuery


@reads_data
def command(
    inputs: DataOptions,
    count: Annotated[bool, Option("--count", help="Count users.")] = False,
    sum: Annotated[str | None, Option(metavar="COLUMN", help="Add up a number over users.")] = None,
    avg: Annotated[str | None, Option(metavar="COLUMN", help="Average one over users.")] = None,
    bounds: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="The range that each user's number is clamped to."),
    ] = None,
    where: Annotated[
        str | None,
        Option(metavar="FILTER", help='Which users, as in "gender = F and rated(260)".'),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="A histogram: one answer for each bin of this.")
    ] = None,
    edges: Annotated[
        str | None, Option(metavar="18,30,50", help="The numbers between the bins of --by.")
    ] = None,
    classes: Annotated[
        str | None, Option(metavar="F,M", help="The values of --by that get a bin each.")
    ] = None,
    epsilon: Annotated[float, Option(help="What this query costs. More means less noise.")] = 0.1,
    budget: Annotated[
        float | None, Option(help="The total ε of a new ledger, fixed for good.  [default: 1]")
    ] = None,
    delta_budget: flags.DeltaBudget = None,
    ledger: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Where the budget is kept.  [default: ~/.local/state/reticent/ledger.sqlite]",
        ),
    ] = None,
    include_guests: flags.IncludeGuests = False,
    json: JsonFlag = False,
) -> None:
    """COUNT, SUM and AVG over users, under a differential-privacy budget."""
    from reticent.privacy.ledger import Ledger
    from reticent.privacy.stats import (
        build_bins,
        build_query,
        check_inputs,
        default_ledger,
        stats,
    )

    bins = build_bins(by, edges, classes)
    count = count or (bins is not None and sum is avg is None)
    query = build_query(count=count, sum=sum, avg=avg, bounds=bounds, where=where)
    check_inputs(
        [*inputs.data, inputs.users, inputs.items, inputs.link],
        thinned=max(inputs.min_item_ratings, inputs.min_user_ratings) > 1,
    )
    path = default_ledger() if ledger is None else ledger
    account = Ledger(path, budget=budget, delta_budget=delta_budget)
    is_new = not account.path.exists()
    read = partial(inputs.read, verbatim=True)
    answer = stats(
        read,
        query,
        bins,
        epsilon=epsilon,
        ledger=account,
        include_guests=include_guests,
        reading_flags=_stated_flags(inputs),
    )
    if is_new:
        note(f"Started the ledger {answer.ledger}, with a budget of ε = {answer.budget:g}.")
    if json:
        print_json(answer)
    else:
        _print(answer, query, by)


def _stated_flags(inputs: DataOptions) -> dict[str, object]:
    """The reading flags that were given, apart from those that only say where a file is."""
    return {
        flag.name: getattr(inputs, flag.name)
        for flag in fields(inputs)
        if flag.name not in ("data", "users", "items", "link")
        and getattr(inputs, flag.name) not in (flag.default, [], ())
    }


def _print(
    answer: "NoisyAnswer | NoisyHistogram", query: "StatisticalQuery", by: str | None
) -> None:
    from reticent.privacy.private_statistics import NoisyAnswer

    whole = query.statistic == "count"
    if isinstance(answer, NoisyAnswer):
        rows = [[answer.query, *_cells(answer.value, answer.interval, whole)]]
        print_table(["query", "answer", "95% interval"], rows)
    else:
        rows = [[one.bin, *_cells(one.value, one.interval, whole)] for one in answer.bins]
        print_table([str(by), str(query), "95% interval"], rows)
    cost = (
        "was answered before, so it is free" if answer.repeated else f"cost ε = {answer.epsilon:g}"
    )
    say(f"\nThis query {cost}. {answer.remaining:g} of the budget of {answer.budget:g} is left.")


def _cells(value: float, interval: tuple[float, float], whole: bool) -> list[str]:
    low, high = interval
    # Digits far finer than the noise would only mislead.
    places = max(0, 1 - math.floor(math.log10(high - low))) if high > low else 6
    places = 0 if whole else min(places, 12)
    answer, *ends = (f"{number:z,.{places}f}" for number in (value, low, high))
    return [answer, " to ".join(ends)]
