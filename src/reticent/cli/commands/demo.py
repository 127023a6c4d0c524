"""reticent demo"""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli.output import print_table, say

if TYPE_CHECKING:
    from reticent.data.dataset import Dataset
    from reticent.interview.model import Model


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
    from reticent.demo import EPSILON, GENERATED, DemoFolder
    from reticent.interview.train import train

    data = DemoFolder(output).fill()
    say(f"{GENERATED} It has {len(data.ratings):,} ratings by {len(data.users):,} users.")
    model = train(data, epsilon=EPSILON, holdout=not serve)
    path = output / "demo.reticent"
    model.save(path)
    if serve:
        from reticent.service.server import serve as serve_page

        serve_page(path, port=port, announce=lambda address, _: _open(address))
        return
    _show_interview(data, model)
    if quick:
        say("\nWithout --quick, the demo goes on to audit the data and to write a safer copy.")
    else:
        from reticent.cli.demo_audits import show_audits

        show_audits(data, model, output)
    say(f"\nTake the interview yourself: reticent ask {shlex.quote(str(path))}")
    say(f"Write it as a web page: reticent export {shlex.quote(str(path))} -o site")


def _show_interview(data: "Dataset", model: "Model") -> None:
    from reticent.cli.dialogue import print_outcome
    from reticent.cli.score_tables import print_holdout
    from reticent.demo import interview_fan

    say(f"\n1. An interview for new users\n\n{model.guarantee}\n")
    if model.holdout:
        print_holdout(model.holdout)
    fan = interview_fan(model, data, loved="romance", hated="horror")
    favourite = model.title(fan.favourites[0])
    say(f"\nA fan picks romance, names {favourite} as a favourite, and answers:\n")
    answers = ([model.title(item), reply] for item, reply in fan.answers.items())
    print_table(["Question", "Answer"], answers, "ll")
    say()
    print_outcome(fan.recommend(5), fan, model.start())


def _open(address: str) -> None:
    import webbrowser
    from threading import Thread

    say(f"The interview is at {address} until you press Ctrl-C.")
    sys.stdout.flush()
    if sys.stdout.isatty():
        # Opening may wait for the browser, which waits for the server.
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
