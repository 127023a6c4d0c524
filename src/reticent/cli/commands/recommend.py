"""reticent recommend"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, print_table, printable, say
from reticent.straddlers.defaults import MIN_CROWD, WIDTH

if TYPE_CHECKING:
    from reticent.straddlers.recommend import ExplainedItem


@reads_data
def command(
    inputs: DataOptions,
    user: Annotated[str, Option(metavar="ID", help="Who asks.")],
    method: Annotated[
        str, Option(metavar="NAME", help="majority, likeminds or horting.")
    ] = "majority",
    top: Annotated[int, Option("--top", "-n", metavar="N", help="How many items.")] = 10,
    guard: Annotated[bool, Option(help="Withhold what would give a straddler away.")] = True,
    width: flags.Width = WIDTH,
    min_crowd: flags.MinCrowd = MIN_CROWD,
    domain_column: flags.DomainColumn = None,
    json: JsonFlag = False,
) -> None:
    """Neighbour recommendations with explanations, guarded by default."""
    from reticent.straddlers.recommend import recommend

    result, withheld = recommend(
        inputs.read(),
        user,
        method=method,
        top=top,
        width=width,
        guard=guard,
        min_crowd=min_crowd,
        domain_column=domain_column,
    )
    if json:
        print_json(result)
    elif result.recommendations:
        print_table(
            ["item", "title", "predicted", "supporters", "benefit", "path (width)"],
            [_row(entry, min_crowd) for entry in result.recommendations],
            "llrrrl",
        )
    else:
        say(f"No neighbour at width {width} likes anything new. A lower --width reaches further.")
    for entry in withheld:
        bridge = " to ".join(entry.domains)
        note(
            printable(
                f"For the operator only: withheld {entry.title}. People needed to carry it "
                f"from {bridge}: {entry.people_needed} more."
            )
        )


def _row(entry: "ExplainedItem", min_crowd: int) -> list[str]:
    hops = zip(entry.path, entry.widths, strict=True)
    return [
        entry.item,
        entry.title,
        "-" if entry.predicted is None else f"{entry.predicted:.1f}",
        f"{entry.supporters:,}" if entry.supporters else f"under {min_crowd}",
        f"{entry.benefit:.1f}",
        " > ".join(f"{person or 'someone'} ({width})" for person, width in hops),
    ]
