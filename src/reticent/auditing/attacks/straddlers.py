"""Count the few people who link two domains."""

from collections.abc import Iterator, Sequence

import numpy as np

from reticent.arrays import Floats
from reticent.auditing.context import Attack, AuditContext
from reticent.auditing.findings import CUT_BRIDGES, Finding, ResultTable
from reticent.metrics.outcome import Outcome
from reticent.progress import stage
from reticent.straddlers.bridges import Straddler, find_straddlers

NAMED_BRIDGES = 3


def run(context: AuditContext) -> Iterator[Finding]:
    with stage("Looking for straddlers"):
        found = find_straddlers(context.crossings)
    crowd = found.min_crowd
    exposed = found.straddlers
    smallest = min((bridge.crowd for bridge in found.bridges), default=None)
    context.results.update(straddlers=exposed, smallest_crowd=smallest)
    context.risks["straddler_crowd"] = _smallest_crowds(context, exposed)
    context.add_limit("min_crowd", "the smallest crowd of straddlers", smallest, bool(exposed))
    if found.too_small:
        context.notes.append(
            f"Domains with under {crowd} users at home were not checked for straddlers: "
            f"{len(found.too_small):,}."
        )

    people = len({straddler.user for straddler in exposed})
    who = "One person bridges" if people == 1 else f"{people:,} people bridge"
    yield Finding.of(
        Outcome.of_count(people, len(context.data.users)),
        leak=f"{who} domains in a small crowd",
        clear="No straddler is exposed",
        harm="can have their ratings revealed by recommendations, as so few link two domains",
        detail=_detail(exposed, crowd),
        remedy="Cut the small bridges from what you release.",
        advice=CUT_BRIDGES,
        evidence=_tables(exposed, crowd) if exposed else (),
    )


def _smallest_crowds(context: AuditContext, exposed: Sequence[Straddler]) -> Floats:
    """Per user of the source, the smallest crowd that exposes them, or NaN."""
    crowds = np.full(len(context.source.users), np.nan)
    for straddler in exposed:
        owner = context.release.owners[context.data.users.row(straddler.user)]
        if owner >= 0:
            crowds[owner] = np.fmin(crowds[owner], straddler.crowd)
    return crowds


def _detail(exposed: Sequence[Straddler], crowd: int) -> str:
    if not exposed:
        return f"Nobody links two domains in a crowd of fewer than {crowd}."
    pairs = sorted({_bridge(straddler) for straddler in exposed})
    if len(pairs) > NAMED_BRIDGES:
        pairs[NAMED_BRIDGES:] = ["and others"]
    smallest = min(straddler.crowd for straddler in exposed)
    return (
        f"Fewer than {crowd} users link {'; '.join(pairs)}. The smallest crowd is {smallest}. A "
        "recommendation that crosses between those domains rests on their ratings alone, and so "
        "reveals them."
    )


def _tables(exposed: Sequence[Straddler], crowd: int) -> list[ResultTable]:
    bridges = {_bridge(straddler): straddler.crowd for straddler in exposed}
    users = [(one.user, _bridge(one), one.width, one.crowd) for one in exposed]
    return [
        ResultTable(
            f"Bridges with a crowd under {crowd}", ["Domains", "Crowd"], [*bridges.items()], ","
        ),
        ResultTable(
            "Exposed users", ["User", "Domains", "Width", "Crowd"], users, ",", names_users=True
        ),
    ]


def _bridge(straddler: Straddler) -> str:
    return " and ".join(straddler.domains)


ATTACK = Attack(
    run,
    method="A straddler has ratings in two domains, and enough items in common with someone who is "
    "at home in one of them. Their crowd is everyone who straddles the same pair. This is an exact "
    "count of the people in small crowds.",
    limit="min_crowd",
)
