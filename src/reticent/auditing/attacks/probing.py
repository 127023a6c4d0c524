"""Find the people on a small bridge from outside, through a recommender."""

from collections.abc import Iterator

from reticent.auditing.context import Attack, AuditContext
from reticent.auditing.findings import CUT_BRIDGES, Finding
from reticent.metrics.outcome import Outcome
from reticent.straddlers.probing import probing_outcome

TITLE = "Made-up accounts can find the people on a bridge"


def run(context: AuditContext) -> Iterator[Finding]:
    outcome = probing_outcome(context.crossings)
    context.results["probing"] = outcome
    if outcome is None:
        yield Finding.of(
            Outcome.of_count(0, len(context.data.users)),
            leak=TITLE,
            clear="There is no small bridge for made-up accounts to find",
            detail="No small crowd joins two domains.",
        )
        return
    yield Finding.of(
        outcome,
        leak=TITLE,
        clear="Probing found nobody on a small bridge",
        harm="on small bridges could be found through a recommender, by made-up accounts",
        detail="This applies if a neighbour recommender runs on this data with no guard. By "
        "rating one domain and watching what came from another, made-up accounts learned items "
        f"that describe {outcome.attack.value:.0%} of the people on small bridges.",
        remedy="Cut the small bridges from what you release. In your own service, filter "
        "recommendations with reticent.Guard, as reticent recommend does.",
        advice=CUT_BRIDGES,
        hypothetical=True,
    )


ATTACK = Attack(
    run,
    method="Made-up accounts rate one domain, and watch what a neighbour recommender brings from "
    "another. The control scores what they learn against everyone who is not on a small bridge.",
)
