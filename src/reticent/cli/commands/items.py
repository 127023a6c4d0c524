"""`reticent items`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, print_json, printable, say
from reticent.errors import ReticentError, listing


@reads_data
def command(
    inputs: DataOptions,
    output: Annotated[Path, Option("-o", "--output", help="The new file, as .csv or .parquet.")],
    min_group: Annotated[int, Option(min=1, help="List only items with this many users.")] = 10,
    json: JsonFlag = False,
) -> None:
    """Draft an items file from the product names in a log, for you to check."""
    from reticent.data.draft import draft_items
    from reticent.data.writing import check_destinations, write_items

    check_destinations(output, None, inputs.paths)
    if output.exists():
        raise ReticentError(
            f"{output} exists, and may hold your edits. Remove it, or name another."
        )
    data = replace(inputs, merge_ids=True).read()  # as private training reads the ids
    draft = draft_items(data, min_group)
    write_items(output, draft.columns())
    rare = len(data.items) - len(draft.titles)
    if json:
        print_json(
            {"file": str(output), "items": len(draft.titles), "rare": rare, "fees": draft.fees}
        )
        return
    say(f"Saved {output} with {len(draft.titles):,} items.")
    if rare:
        say(f"It lacks {rare:,} that have under {min_group} users. Add those that you really sell.")
    if draft.fees:
        fees = listing((draft.titles[item] or item for item in draft.fees), 20)
        say(printable(f"These look like fees, and have yes in its column exclude: {fees}."))
    say(
        "Read it before you give it to --items. It was made from people's rows, and a private "
        "model takes it to be public: remove whatever is not in your public catalogue."
    )
