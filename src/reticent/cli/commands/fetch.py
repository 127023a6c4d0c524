"""`reticent fetch`."""

import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.output import JsonFlag, print_json, say


def command(
    name: Annotated[str, typer.Argument(help="ml-100k or ml-1m.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the zip.")
    ] = Path(),
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Download from here, not from GroupLens.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Download MovieLens, check its hash and show its licence."""
    from reticent.reading.fetch import fetch

    fetched = fetch(name, output=output, mirror=mirror)
    if json:
        print_json(fetched)
        return
    say(f"{'Saved' if fetched.downloaded else 'Found'} {fetched.path}. Its SHA-256 is right.\n")
    say(textwrap.fill(fetched.licence, 80))
    say(f"\nNext: reticent inspect {shlex.quote(fetched.path)}")
