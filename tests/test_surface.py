"""Today's public surface, listed so that it grows only on purpose.

`python tests/test_surface.py` rewrites the list. `tests/released` checks that nothing is lost.
"""

import inspect
import json
import subprocess
import sys
from pathlib import Path

from typer.main import get_command

import reticent
from reticent.cli.app import build_app

LISTED = Path(__file__).parent / "fixtures" / "surface.json"


def surface():
    """The arguments of each public callable, and the flags of each command."""
    found = {}
    for name in reticent.__all__:
        public = getattr(reticent, name)
        members = vars(public).items() if inspect.isclass(public) else ()
        named = {name: public} | {f"{name}.{m}": v for m, v in members if not m.startswith("_")}
        for path, member in named.items():
            takes = inspect.isfunction(member) or member is reticent.Guard
            found[path] = list(inspect.signature(member).parameters) if takes else []
    for name, command in get_command(build_app()).commands.items():
        flags = (flag for each in command.params for flag in (*each.opts, *each.secondary_opts))
        found[f"reticent {name}"] = sorted(flag for flag in flags if flag.startswith("-"))
    return found


def test_the_public_surface_is_the_listed_one():
    assert surface() == json.loads(LISTED.read_text())


def test_help_does_not_wait_for_numerical_libraries():
    program = "import sys, reticent.cli.app as app; app.build_app(); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "duckdb", "pydantic"} & set(run.stdout.split())


if __name__ == "__main__":
    rows = (f"  {json.dumps(name)}: {json.dumps(takes)}" for name, takes in surface().items())
    LISTED.write_text("{\n" + ",\n".join(rows) + "\n}\n")
