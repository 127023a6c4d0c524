"""The demo's later steps: an audit, a safer copy, and an audit of that."""

from dataclasses import replace
from pathlib import Path

from reticent.auditing.audit import audit
from reticent.auditing.report import write_report
from reticent.auditing.results import Audit
from reticent.cli.commands.protect import print_protection
from reticent.cli.output import print_table, say
from reticent.data.dataset import Dataset
from reticent.demo import GENERATED
from reticent.interview.model import Model
from reticent.release.protect import protect

SECRETS = ["gender"]


def show_audits(data: Dataset, model: Model, folder: Path) -> None:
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


def _report(result: Audit, path: Path) -> None:
    write_report(result, path)
    findings = ([f.verdict, f.title, f"{f.figure} ({f.interval_text})"] for f in result.findings)
    print_table(["Verdict", "Finding", "Figure"], findings, "lll")
    if result.skipped:
        say(f"Not tested: {', '.join(result.skipped)}.")
    say(f"\nThe report is in {path}")
