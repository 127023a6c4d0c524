"""The flags that several commands share, and flags made from a Python function's options."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import Field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Argument, Option

from reticent.errors import ReticentError
from reticent.options import flag

if TYPE_CHECKING:
    from reticent.interview.settings import Settings


# Of `train` and `evaluate`, and of the commands that take a model
Available: TypeAlias = Annotated[
    str | None, Option(metavar="FILE", help="The only items that may be asked or recommended.")
]
Scheduler: TypeAlias = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Train on this Dask cluster, whose workers read Parquet."),
]

ModelFile: TypeAlias = Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")]

# Of `serve` and `export`
AllowExact: TypeAlias = Annotated[
    bool,
    Option(
        "--allow-exact",
        help="Take a model trained without --epsilon. Only for people who may see the data.",
    ),
]
Pictures: TypeAlias = Annotated[
    bool, Option("--pictures", help="Show the items' pictures. Their hosts learn what was asked.")
]
Wording: TypeAlias = Annotated[
    Path | None, Option(metavar="FILE", help="JSON with phrases that replace the page's own.")
]
Theme: TypeAlias = Annotated[
    Path | None, Option(metavar="FILE", help="CSS that is added to the page's own.")
]

# Of differential privacy
Delta: TypeAlias = Annotated[float, Option(help="The δ of the guarantee.")]
Ledger: TypeAlias = Annotated[
    str | None, Option(metavar="FILE", help="Pay ε and δ out of the budget in this file.")
]
Budget: TypeAlias = Annotated[
    float | None, Option(help="The total ε of a new ledger, fixed for good.")
]
DeltaBudget: TypeAlias = Annotated[
    float | None, Option(help="The total δ of a new ledger, or of one that has none.")
]
IncludeGuests: TypeAlias = Annotated[
    bool, Option("--include-guests", help="Keep guests, and protect each session as one user.")
]

# Of domains, straddlers and crowds
Width: TypeAlias = Annotated[
    int, Option(metavar="N", help="How many shared items make two users neighbours.")
]
MinCrowd: TypeAlias = Annotated[
    int, Option(metavar="N", help="A bridge with fewer straddlers than this exposes them.")
]
DomainColumn: TypeAlias = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="The items column that names domains.  [default: domain, shop or store; "
        "without one, domains are found from the ratings]",
    ),
]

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


def settings_of(flags: Mapping[str, Any], *left_out: str) -> "Settings":
    """Check a command's flags, except for `left_out`, which the command checks itself."""
    from reticent.interview.settings import Settings

    names = {name: split_commas(flags[name]) or None for name in ("attributes", "protect")}
    # A budget that applied to nothing would pass for protection.
    if flags["max_auc"] is not None and not names["protect"]:
        raise ReticentError("--max-auc limits the attributes in --protect. Name at least one.")
    return Settings.of({**flags, **names, **dict.fromkeys(left_out)})


def check_ledger_is_apart(ledger: str | None, *outputs: Path | None) -> None:
    """An output would replace the ledger, and with it the record of what was spent."""
    if ledger and any(output and output.resolve() == Path(ledger).resolve() for output in outputs):
        raise ReticentError(f"{ledger} is both the ledger and an output. Name two files.")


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
