"""reticent ask"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reticent.cli import flags
from reticent.cli.output import JsonFlag, note, print_json, say


def command(
    model: Annotated[Path, Argument(help="A file that `reticent train` wrote.")],
    count: Annotated[int, Option("-n", min=0, help="How many recommendations.")] = 10,
    available: flags.Available = None,
    novelty: Annotated[float, Option(min=0, max=1, help="Prefer less popular picks.")] = 0.0,
    variety: Annotated[float, Option(min=0, max=1, help="Spread the picks over categories.")] = 0.0,
    json: JsonFlag = False,
) -> None:
    """Take the interview in the terminal."""
    from reticent.cli.dialogue import Dialogue, print_outcome
    from reticent.interview.model import load

    interview = load(model)
    items = None
    if available is not None:
        from reticent.reading.lists import read_item_list

        items = read_item_list(available)
    session = Dialogue(interview, note if json else say).run(items)
    picks = session.recommend(count, novelty=novelty, variety=variety)
    if json:
        print_json(
            {
                "categories": session.categories,
                "favourites": session.favourites,
                "answers": session.answers,
                "recommendations": [vars(pick) | {"because": pick.because} for pick in picks],
                "exposure": session.exposure(),
                "vector": session.vector,
            }
        )
    else:
        say()
        print_outcome(picks, session, interview.start())
