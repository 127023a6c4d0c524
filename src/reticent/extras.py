"""Optional dependencies."""

from importlib.util import find_spec

from reticent.errors import ReticentError


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, with the command that installs the extra, unless all the modules are there."""
    if not all(find_spec(module) for module in modules):
        raise ReticentError(
            f"This needs the '{extra}' extra. In a clone of Reticent, run: "
            f'pip install ".[{extra}]" (or: uv sync --extra {extra})'
        )
