"""reticent serve"""

import sys
from typing import Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.output import JsonFlag, note, print_json, say


def command(
    model: flags.ModelFile,
    host: Annotated[str, Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    workers: Annotated[int, Option(min=1, max=256, help="How many processes.")] = 1,
    available: flags.Available = None,
    exposure: Annotated[
        bool | None,
        Option(
            help="Return attribute guesses from the API too, or keep them out of the page too. "
            "By default only the page has them."
        ),
    ] = None,
    cors: Annotated[
        list[str] | None,
        Option(metavar="ORIGIN,...", help="Sites that may call the API and embed the page."),
    ] = None,
    page: Annotated[
        bool, Option(help="With --no-page there is the API alone, and no model to download.")
    ] = True,
    pictures: flags.Pictures = False,
    wording: flags.Wording = None,
    theme: flags.Theme = None,
    reload: Annotated[
        bool, Option("--reload", help="Follow changes to the model file and to --available.")
    ] = False,
    metrics: Annotated[
        bool, Option("--metrics", help="Offer Prometheus metrics at /metrics.")
    ] = False,
    allow_exact: flags.AllowExact = False,
    json: JsonFlag = False,
) -> None:
    """Serve the interview as a page, and as a JSON API for apps."""
    from reticent.interview.model import Model
    from reticent.service.notices import page_notices
    from reticent.service.server import serve

    def announce(url: str, loaded: Model) -> None:
        notices = page_notices(loaded, exposure=exposure is not False, wording=wording, page=page)
        for notice in notices:
            note(notice)
        if json:
            print_json({"url": url, "id": loaded.id})
        else:
            say(f"Serving {model} at {url} (Ctrl+C stops it)")
            say(f"The API is POST {url}v1/step, and {url}openapi.json describes it.")
        sys.stdout.flush()

    serve(
        model,
        host=host,
        port=port,
        workers=workers,
        reload=reload,
        metrics=metrics,
        announce=announce,
        available=available,
        exposure=exposure,
        cors=flags.split_commas(cors),
        pictures=pictures,
        wording=wording,
        theme=theme,
        page=page,
        allow_exact=allow_exact,
    )
