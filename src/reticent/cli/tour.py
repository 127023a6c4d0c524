"""The demo's four steps, as they are shown."""

from dataclasses import replace
from pathlib import Path

from reticent.cli.commands.protect import print_protection
from reticent.cli.output import print_table, say
from reticent.cli.score_tables import print_holdout
from reticent.cli.session_tables import print_outcome
from reticent.data.dataset import Dataset
from reticent.interview.model import Model
from reticent.report.audit import write_report
from reticent.workflows.audit import audit
from reticent.workflows.auditing.results import Audit
from reticent.workflows.demo import interview_fan
from reticent.workflows.protect import protect

GENERATED = "This data is generated. No person or title in it is real."
SECRETS = ["gender"]


def show_tour(data: Dataset, model: Model, folder: Path) -> None:
    data = replace(data, notes=(GENERATED, *data.notes))
    say("\n1. An interview for new users\n")
    if model.holdout:
        print_holdout(model.holdout)
    fan = interview_fan(model, data, loved="romance", hated="horror")
    favourite = model.title(fan.favourites[0])
    say(f"\nA fan picks romance, names {favourite} as a favourite, and answers:\n")
    answers = ([model.title(item), reply] for item, reply in fan.answers.items())
    print_table(["Question", "Answer"], answers, "ll")
    say()
    print_outcome(fan.recommend(5), fan, model.start())

    say("\n2. An audit of the ratings and the model\n")
    _report(audit(data, model=model, attributes=SECRETS), folder / "audit.html")

    say("\n3. A copy that is edited to tell less of gender\n")
    release = protect(data, hide=SECRETS)
    release.save(folder / "release.csv")
    print_protection(release)

    say("\n4. An audit of that copy\n")
    after = audit(release.data, source=data, key=release.key, attributes=SECRETS)
    _report(after, folder / "audit-after.html")


def _report(result: Audit, path: Path) -> None:
    write_report(result, path)
    findings = ([f.verdict, f.title, f"{f.figure} ({f.interval_text})"] for f in result.findings)
    print_table(["Verdict", "Finding", "Figure"], findings, "lll")
    if result.skipped:
        say(f"Not tested: {', '.join(result.skipped)}.")
    say(f"\nThe report is in {path}")
