"""reticent ledger"""

import shlex
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reticent.cli import flags
from reticent.cli.output import JsonFlag, print_json, print_table, say

if TYPE_CHECKING:
    from reticent.privacy.composition import PrivacyLoss


def command(
    file: Annotated[
        str | None, Argument(help="The ledger. The default is the one that `stats` uses.")
    ] = None,
    budget: flags.Budget = None,
    delta_budget: flags.DeltaBudget = None,
    releases: Annotated[
        int | None,
        Option(min=1, max=1000, help="Give the ε and δ that each of so many releases may use."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """List what a privacy budget was spent on and what is left, start one, or plan it."""
    from reticent.privacy.ledger import Ledger, as_flags
    from reticent.privacy.stats import default_ledger

    ledger = Ledger(file or default_ledger(), budget=budget, delta_budget=delta_budget)
    starts = budget is not None or delta_budget is not None
    share = ledger.plan(releases) if releases and (starts or ledger.path.exists()) else None
    statement = ledger.set_budget() if starts else ledger.statement()
    totals = {
        "budget": _numbers(statement.budget),
        "spent": _numbers(statement.spent),
        "remaining": _numbers(statement.remaining),
    }
    charges = [
        {"time": charge.time, "purpose": charge.purpose, **_numbers(charge.cost.loss)}
        for charge in statement.charges
    ]
    if json:
        plan = {"releases": releases, **_numbers(share)} if share else None
        print_json({"ledger": str(ledger.path), **totals, "charges": charges, "plan": plan})
        return
    if charges:
        rows = [[one["time"], one["purpose"], *_cells(one)] for one in charges]
        print_table(["time (UTC)", "spent on", "ε", "δ"], rows, align="ll")
        say()
    print_table(["", "ε", "δ"], [[name, *_cells(amounts)] for name, amounts in totals.items()])
    if share:
        which = "One more release" if releases == 1 else f"Each of {releases} more releases"
        say(f"\n{which} may use {share}. Give `train` or `synthesize`:")
        say(f"  {as_flags(share)} --ledger {shlex.quote(str(file or ledger.path))}")
    elif any(charge.cost.rho for charge in statement.charges):
        say("\nReleases cost less together than their sum. --releases N shares out what is left.")


def _numbers(loss: "PrivacyLoss") -> dict[str, object]:
    return {"epsilon": float(loss.epsilon), "delta": float(loss.delta)}


def _cells(amounts: dict[str, object]) -> list[str]:
    return [f"{amounts[name]:.12g}" for name in ("epsilon", "delta")]
