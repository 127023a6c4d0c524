"""The flags of differential privacy that several commands share."""

from pathlib import Path
from typing import Annotated, TypeAlias

from typer import Option

from reticent.errors import ReticentError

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


def check_ledger_is_apart(ledger: str | None, *outputs: Path | None) -> None:
    """An output would replace the ledger, and with it the record of what was spent."""
    if ledger and any(output and output.resolve() == Path(ledger).resolve() for output in outputs):
        raise ReticentError(f"{ledger} is both the ledger and an output. Name two files.")
