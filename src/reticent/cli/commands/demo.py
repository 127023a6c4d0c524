"""reticent demo"""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli.output import print_table, say

if TYPE_CHECKING:
    from reticent.auditing.results import Audit
    from reticent.data.dataset import Dataset
    from reticent.interview.model import Model

SECRETS = ["gender"]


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
        _show_audits(data, model, output)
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


def _show_audits(data: "Dataset", model: "Model", folder: Path) -> None:
    from reticent.auditing.audit import audit
    from reticent.cli.commands.protect import print_protection
    from reticent.demo import GENERATED
    from reticent.release.protect import protect

    data = replace(data, notes=(GENERATED, *data.notes))
    say("\n2. An audit of the ratings and the model\n")
    _report(audit(data, model=model, attributes=SECRETS), folder / "audit.html")

    say("\n3. A copy in which fewer people can be singled out\n")
    release = protect(data)
    release.save(folder / "release.csv")
    print_protection(release)

    say("\n4. An audit of that copy\n")
    after = audit(release.data, source=data, key=release.key, attributes=SECRETS)
    _report(after, folder / "audit-after.html")


def _report(result: "Audit", path: Path) -> None:
    from reticent.auditing.report import write_report

    write_report(result, path)
    findings = ([f.verdict, f.title, f.measurement] for f in result.findings)
    print_table(["Verdict", "Finding", "Figure"], findings, "lll")
    if result.skipped:
        say(f"Not tested: {', '.join(result.skipped)}.")
    say(f"\nThe report is in {path}")


def _open(address: str) -> None:
    import webbrowser
    from threading import Thread

    say(f"The interview is at {address} until you press Ctrl-C.")
    sys.stdout.flush()
    if sys.stdout.isatty():
        # Opening may wait for the browser, which waits for the server.
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
