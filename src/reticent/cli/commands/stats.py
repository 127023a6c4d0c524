"""reticent stats"""

import math
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, print_table, say

if TYPE_CHECKING:
    from reticent.defences.private_statistics import NoisyAnswer


@reads_data
def command(
    source: DataOptions,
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
    epsilon: Annotated[float, Option(help="What this query costs. More means less noise.")] = 0.1,
    budget: Annotated[
        float | None, Option(help="The total ε of a new ledger, fixed for good.  [default: 1]")
    ] = None,
    ledger: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Where the budget is kept.  [default: ~/.local/state/reticent/ledger.sqlite]",
        ),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """COUNT, SUM and AVG over users, under a differential-privacy budget."""
    from reticent.workflows.stats import build_query, check_inputs, stats

    query = build_query(count=count, sum=sum, avg=avg, bounds=bounds, where=where)
    check_inputs(
        [*source.data, source.users, source.items, source.link],
        thinned=max(source.min_item_ratings, source.min_user_ratings) > 1,
    )
    answer = stats(
        lambda: source.read(verbatim=True), query, epsilon=epsilon, budget=budget, ledger=ledger
    )
    if answer.spent == answer.epsilon and not answer.repeated:
        note(f"Started the ledger {answer.ledger}, with a budget of ε = {answer.budget:g}.")
    if json:
        print_json(answer)
    else:
        _print(answer)


def _print(answer: "NoisyAnswer") -> None:
    low, high = answer.interval
    # Digits far finer than the noise would only mislead.
    places = max(0, 1 - math.floor(math.log10(high - low))) if high > low else 6
    places = 0 if answer.query.startswith("COUNT") else min(places, 12)
    value, *ends = (f"{number:z,.{places}f}" for number in (answer.value, low, high))
    print_table(["query", "answer", "95% interval"], [[answer.query, value, " to ".join(ends)]])
    cost = (
        "was answered before, so it is free" if answer.repeated else f"cost ε = {answer.epsilon:g}"
    )
    say(f"\nThis query {cost}. {answer.remaining:g} of the budget of {answer.budget:g} is left.")
