"""The flags that `serve` and `export` share."""

from pathlib import Path
from typing import Annotated, TypeAlias

from typer import Argument, Option

ModelFile: TypeAlias = Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")]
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
