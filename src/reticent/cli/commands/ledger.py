"""reticent ledger"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from reticent.cli import privacy_flags as flags
from reticent.cli.output import JsonFlag, print_json, print_table, say

if TYPE_CHECKING:
    from reticent.privacy.ledger_file import PrivacyLoss


def command(
    file: Annotated[
        str | None, Argument(help="The ledger. The default is the one that `stats` uses.")
    ] = None,
    budget: flags.Budget = None,
    delta_budget: flags.DeltaBudget = None,
    json: JsonFlag = False,
) -> None:
    """List what a privacy budget was spent on and what is left, or start one."""
    from reticent.privacy.ledger import Ledger
    from reticent.privacy.stats import default_ledger

    ledger = Ledger(file or default_ledger(), budget=budget, delta_budget=delta_budget)
    statement = ledger.statement() if budget is delta_budget is None else ledger.set_budget()
    totals = {
        "budget": _numbers(statement.budget),
        "spent": _numbers(statement.spent),
        "remaining": _numbers(statement.budget - statement.spent),
    }
    charges = [
        {"time": charge.time, "purpose": charge.purpose, **_numbers(charge.cost)}
        for charge in statement.charges
    ]
    if json:
        print_json({"ledger": str(ledger.path), **totals, "charges": charges})
        return
    if charges:
        rows = [[one["time"], one["purpose"], *_cells(one)] for one in charges]
        print_table(["time (UTC)", "spent on", "ε", "δ"], rows, align="ll")
        say()
    print_table(["", "ε", "δ"], [[name, *_cells(amounts)] for name, amounts in totals.items()])


def _numbers(loss: "PrivacyLoss") -> dict[str, object]:
    return {"epsilon": float(loss.epsilon), "delta": float(loss.delta)}


def _cells(amounts: dict[str, object]) -> list[str]:
    return [f"{amounts[name]:.12g}" for name in ("epsilon", "delta")]
