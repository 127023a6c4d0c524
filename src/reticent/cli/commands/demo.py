"""reticent demo"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from reticent.cli.output import say


def command(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="A folder for the data and reports.")
    ] = Path("reticent-demo"),
    serve: Annotated[
        bool, Option("--serve", help="Serve the interview's page instead of running the audits.")
    ] = False,
    port: Annotated[int, Option(min=0, max=65535, help="The port for --serve.")] = 8000,
    quick: Annotated[bool, Option("--quick", help="Stop after the interview.")] = False,
) -> None:
    """Run the whole product on generated data, offline."""
    from reticent.cli.demo_interview import show_interview
    from reticent.demo import GENERATED, DemoFolder
    from reticent.interview.train import train

    data = DemoFolder(output).fill()
    say(f"{GENERATED} It has {len(data.ratings):,} ratings by {len(data.users):,} users.")
    model, path = train(data, holdout=not serve), output / "demo.reticent"
    model.save(path)
    if serve:
        from reticent.service.server import serve as serve_page

        serve_page(model, port=port, announce=lambda address, _: _open(address))
        return
    show_interview(data, model)
    if quick:
        say("\nWithout --quick, the demo goes on to audit the data and to write a safer copy.")
    else:
        from reticent.cli.demo_audits import show_audits

        show_audits(data, model, output)
    say(f"\nTake the interview yourself: reticent ask {shlex.quote(str(path))}")


def _open(address: str) -> None:
    import webbrowser
    from threading import Thread

    say(f"The interview is at {address} until you press Ctrl-C.")
    sys.stdout.flush()
    if sys.stdout.isatty():
        # Opening may wait for the browser, which waits for the server.
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
