"""reticent advise"""

from typing import Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, print_json, print_table, say
from reticent.straddlers.defaults import MIN_CROWD, WIDTH


@reads_data
def command(
    inputs: DataOptions,
    user: Annotated[str, Option(metavar="ID", help="Who is about to rate.")],
    item: Annotated[str, Option(metavar="ID", help="What they are about to rate.")],
    width: flags.Width = WIDTH,
    min_crowd: flags.MinCrowd = MIN_CROWD,
    domain_column: flags.DomainColumn = None,
    json: JsonFlag = False,
) -> None:
    """What one more rating would add in benefit, and whether it would expose its author."""
    from reticent.straddlers.guard import Guard

    guard = Guard(inputs.read(), width=width, min_crowd=min_crowd, domain_column=domain_column)
    advice = guard.advise(user, item)
    if json:
        print_json(advice)
        return
    say(
        f"Benefit goes from {advice.benefit_before:.2f} to {advice.benefit_after:.2f}, "
        f"and the items within reach change by {advice.items_gained:+,}.\n"
    )
    if advice.bridges:
        print_table(
            ["bridge", "straddles now", "would straddle", "width now", "width then", "crowd"],
            [
                [
                    " + ".join(bridge.domains),
                    "yes" if bridge.straddles_before else "no",
                    "yes" if bridge.straddles_after else "no",
                    bridge.width_before,
                    bridge.width_after,
                    f"{bridge.crowd:,}" if bridge.crowd else f"under {min_crowd}",
                ]
                for bridge in advice.bridges
            ],
        )
        say()
    if advice.exposed:
        say(f"With this rating the user is exposed: one of fewer than {min_crowd} on a bridge.")
    else:
        say("This rating puts the user on no small bridge.")
