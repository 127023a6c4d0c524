"""reticent ask"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reticent.cli import training_flags as flags
from reticent.cli.output import JsonFlag, note, print_json, say


def command(
    model: Annotated[Path, Argument(help="A file that `reticent train` wrote.")],
    count: Annotated[int, Option("-n", min=0, help="How many recommendations.")] = 10,
    available: flags.Available = None,
    json: JsonFlag = False,
) -> None:
    """Take the interview in the terminal."""
    from reticent.cli.dialogue import Dialogue
    from reticent.cli.session_tables import print_outcome
    from reticent.interview.model import load, parts_of

    interview, items = load(model), None
    if available is not None:
        from reticent.data.reading import read_item_list

        items = read_item_list(available)
    parts, start = parts_of(interview), interview.start(available=items)
    session = Dialogue(parts.settings, parts.schema.scale, note if json else say).run(start)
    if json:
        print_json(
            {
                "answers": session.answers,
                "recommendations": session.recommend(count),
                "exposure": session.exposure(),
                "vector": session.vector,
            }
        )
    else:
        say()
        print_outcome(session, start, count)
