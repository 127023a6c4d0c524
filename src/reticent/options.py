"""Declare a function's many options once, as the fields of a dataclass.

Its keyword arguments, their documentation and the command's flags are all made from those.
"""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import field, fields
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

_Options = ParamSpec("_Options")
_Data = TypeVar("_Data", contravariant=True)
_Result = TypeVar("_Result", covariant=True)


def option(
    metavar: str | None, summary: str, details: str = "", default: Any = None, **metadata: object
) -> Any:
    """`--help` shows the summary, and the function's documentation adds the details."""
    texts = {"metavar": metavar, "summary": summary, "details": details}
    return field(default=default, metadata=texts | metadata)


def flag(name: str) -> str:
    """An argument's name on the command line."""
    return "--" + name.replace("_", "-")


def switch(summary: str, details: str = "", **metadata: object) -> Any:
    return option(None, summary, details, default=False, **metadata)


class WithOptions(Protocol[_Data, _Options, _Result]):
    def __call__(
        self, data: _Data, *args: _Options.args, **options: _Options.kwargs
    ) -> _Result: ...


def takes(
    arguments: Callable[_Options, Any],
) -> Callable[[Callable[Concatenate[_Data, ...], _Result]], WithOptions[_Data, _Options, _Result]]:
    """Spell `**options` out as a dataclass's fields, for type checkers, `help` and the manual."""

    def spelt_out(function: Any) -> Any:
        own = inspect.signature(function)
        options = inspect.signature(arguments).parameters.values()
        function.__signature__ = own.replace(parameters=[own.parameters["data"], *options])
        entries = "\n".join(
            f"{each.name}: {each.metadata['summary']} {each.metadata['details']}".rstrip()
            for each in fields(cast(Any, arguments))
        )
        documented = textwrap.indent(entries, " " * 4).lstrip()
        function.__doc__ = (inspect.getdoc(function) or "").replace("**options", documented)
        return function

    return spelt_out
