"""The audit's attacks on the people who bridge two domains."""

import shlex
from collections.abc import Iterator, Sequence

import numpy as np

from reticent.auditing.context import AuditContext, SkippedError
from reticent.auditing.findings import Finding, ResultTable
from reticent.auditing.settings import AuditSettings
from reticent.metrics.estimate import Estimate
from reticent.metrics.outcome import Outcome
from reticent.progress import stage
from reticent.straddlers.bridges import Straddler, find_straddlers
from reticent.straddlers.crossings import WIDTH
from reticent.straddlers.probing import probing_outcome

METHOD = (
    "A straddler has ratings in two domains, and enough items in common with someone who is at "
    "home in one of them. Their crowd is everyone who straddles the same pair. This is an exact "
    "count of the people in small crowds."
)
PROBING_METHOD = (
    "Made-up accounts rate one domain, and watch what a neighbour recommender brings from another. "
    "The control scores what they learn against everyone who is not on a small bridge."
)


def count(context: AuditContext) -> Iterator[Finding]:
    with stage("Looking for straddlers"):
        found = find_straddlers(context.crossings)
    crowd, exposed = found.min_crowd, found.straddlers
    smallest = min((bridge.crowd for bridge in found.bridges), default=None)
    context.results.update(straddlers=exposed, smallest_crowd=smallest)
    context.add_limit("min_crowd", "the smallest crowd of straddlers", smallest, bool(exposed))
    if found.too_small:
        context.notes.append(
            f"Domains with under {crowd} users at home were not checked for straddlers: "
            f"{len(found.too_small):,}."
        )
    crowds = context.risks["straddler_crowd"] = np.full(len(context.source.users), np.nan)
    for straddler in reversed(exposed):
        if (owner := context.release.owners[context.data.users.row(straddler.user)]) >= 0:
            crowds[owner] = straddler.crowd

    people, users = len({straddler.user for straddler in exposed}), len(context.data.users)
    pairs = sorted({" and ".join(straddler.domains) for straddler in exposed})
    who = "One person bridges" if people == 1 else f"{people:,} people bridge"
    yield Finding.of(
        Outcome(Estimate(people, people, people), Estimate(0, 0, 0), 0.0, users, "count"),
        leak=f"{who} domains in a small crowd",
        clear="No straddler is exposed",
        detail=f"Fewer than {crowd} users link {'; '.join(pairs[:3])}"
        f"{'; and others' * (len(pairs) > 3)}. The smallest crowd is {smallest}. A recommendation "
        "that crosses between those domains rests on their ratings alone, and so reveals them."
        if exposed
        else f"Nobody links two domains in a crowd of fewer than {crowd}.",
        remedy="Cut the small bridges from what you release.",
        command=f"reticent protect DATA {_flags(context.settings)} -o release.csv",
        evidence=_tables(exposed, crowd) if exposed else (),
    )


def probe(context: AuditContext) -> Iterator[Finding]:
    outcome = context.results["probing"] = probing_outcome(context.crossings)
    if outcome is None:
        raise SkippedError("No small crowd joins two domains, so there is no bridge to find.")
    yield Finding.of(
        outcome,
        leak="Made-up accounts can find the people on a bridge",
        clear="Probing found nobody on a small bridge",
        detail="This applies if a neighbour recommender runs on this data with no guard. By "
        "rating one domain and watching what came from another, made-up accounts learned items "
        f"that describe {outcome.attack.value:.0%} of the people on small bridges.",
        remedy="Filter recommendations with reticent.Guard, as reticent recommend does.",
        command="reticent recommend DATA --user ID",
    )


def _flags(settings: AuditSettings) -> str:
    """So that `protect` sees the bridges that the audit saw."""
    words = ["--min-crowd", str(settings.crowd)]
    if settings.domain_column:
        words += "--domain-column", settings.domain_column
    if settings.width != WIDTH:
        words += "--width", str(settings.width)
    return shlex.join(words)


def _tables(exposed: Sequence[Straddler], crowd: int) -> list[ResultTable]:
    users = [(one.user, " and ".join(one.domains), one.width, one.crowd) for one in exposed]
    bridges = {domains: size for _, domains, _, size in users}
    header = ["User", "Domains", "Width", "Crowd"]
    return [
        ResultTable(f"Bridges with a crowd under {crowd}", header[1::2], [*bridges.items()], ","),
        ResultTable("Exposed users", header, users, ",", names_users=True),
    ]
