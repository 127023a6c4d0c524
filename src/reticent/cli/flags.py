"""Make a command's flags from the options that its Python function declares."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import Field
from typing import Annotated, Any

from typer import Option

from reticent.options import flag

_PYTHON_ONLY = ("client", "read_options")
# What the command line takes for each type of option. Any other is text.
_FLAG_TYPES = {
    "bool": bool,
    "int": int,
    "int | None": int | None,
    "float": float,
    "float | None": float | None,
    "tuple[float, float] | None": tuple[float, float] | None,
    "Sequence[str]": list[str] | None,
    "Sequence[str] | None": list[str] | None,
    "Mapping[str, float] | None": list[str] | None,
}


def flag_of(option: Field[Any]) -> inspect.Parameter:
    declared = Option(
        flag(option.name),
        help=option.metadata["summary"],
        metavar=option.metadata["metavar"],
        show_default=bool(option.default),
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if option.default == () else option.default,
        annotation=Annotated[_FLAG_TYPES.get(str(option.type), str | None), declared],
    )


def takes_flags(
    options: Iterable[Field[Any]], first: Sequence[str] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each option that it does not declare itself, in `**options`.

    `--help` starts with those named in `first`.
    """

    def with_flags(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()
        declared = {*_PYTHON_ONLY, *(parameter.name for parameter in own)}
        added = [flag_of(option) for option in options if option.name not in declared]
        by_name = {each.name: each.replace(kind=each.KEYWORD_ONLY) for each in [*own, *added]}
        order = dict.fromkeys([own[0].name, *first, *by_name])
        vars(command)["__signature__"] = inspect.Signature([by_name[name] for name in order])
        return command

    return with_flags


def split_commas(flags: list[str] | None) -> list[str]:
    """The values of a flag that may be repeated, or list several at once."""
    return [value.strip() for flag in flags or () for value in flag.split(",") if value.strip()]
