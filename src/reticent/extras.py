"""Optional dependencies."""

import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from reticent.errors import ReticentError


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, with the command that installs the extra, unless all the modules are there."""
    if all(find_spec(module) for module in modules):
        return
    # Reticent is not in a package index, so the command names the extra's own packages.
    declared = (line.partition(";") for line in requires("reticent") or ())
    packages = [package for package, _, marker in declared if extra in shlex.split(marker)]
    command = shlex.join([sys.executable, "-m", "pip", "install", *packages])
    raise ReticentError(
        f"This needs the '{extra}' extra. Add it with:\n  {command}\n"
        f"In a clone that uv manages, run: uv sync --extra {extra}"
    )
