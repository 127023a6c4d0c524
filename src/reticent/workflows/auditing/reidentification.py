"""The audit's search for people's records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from reticent.attacks.known_facts import Knowledge
from reticent.attacks.reidentification import Match, Reidentifier
from reticent.progress import stage
from reticent.workflows.auditing.context import AuditContext, SkippedError
from reticent.workflows.auditing.findings import Curves, Finding, ResultTable

RISK_DRAWS = 5
METHOD = (
    "The attacker knows a few items that a person rated, as a colleague or a public profile might, "
    "and scores every record against them. A user is singled out when their own record fits better "
    "than anyone else's. Noisy knowledge is off by up to a rating step and 14 days, and one item "
    "in four is wrong. The control scores each match against another person."
)


def run(context: AuditContext) -> Iterator[Finding]:
    users = len(context.source.users)
    if users < 2:
        raise SkippedError("There is one user, and so nobody to be mistaken for.")
    with stage("Re-identifying users"):
        attacker = Reidentifier(context.release, context.settings.seed)
        matches = attacker.match_all()
        draws = [attacker.singled_out(draw) for draw in range(RISK_DRAWS)]
    risk = context.risks["singled_out"] = np.full(users, np.nan)
    risk[attacker.targets] = np.mean(draws, axis=0)
    context.note_sample("As its targets, re-identification", len(attacker.targets), users)
    [limited] = (match for match in matches if match.knowledge == attacker.limit_knowledge)
    context.results.update(unique=limited, reidentification=tuple(matches))
    context.check_limit("max_unique", "the share of users singled out", limited.unique)

    worst = max(matches, key=lambda match: match.unique.attack.value)
    shown = limited if limited.unique.found else worst
    share, most = shown.unique.attack.value, worst.unique.attack.value
    detail = (
        f"Someone who knows {_in_words(shown.knowledge)} finds the person's own record, and with "
        f"it their whole history, for {shown.unique.attack:.1%} of users. A blind guess finds one "
        f"in {users:,}."
    )
    if most - share > 0.01:
        detail += f" With {_in_words(worst.knowledge)}, it is {most:.1%}."
    limit = _next_limit(limited.unique.attack.value, context.settings.max_unique)
    yield Finding.of(
        shown.unique,
        leak=f"{shown.knowledge.items} known items single out {share:.1%} of users",
        clear="No user was singled out more often than by chance",
        detail=detail,
        remedy="New ids don't stop this. Thin and coarsen the histories, at a cost in usefulness.",
        command=f"reticent protect DATA --max-unique {limit:g} -o release.csv",
        evidence=list(_evidence(matches, limited.knowledge)),
    )


def _evidence(matches: Sequence[Match], limited: Knowledge) -> Iterator[ResultTable | Curves]:
    rows: dict[str, list[Match]] = defaultdict(list)
    for match in matches:
        kind = "Noisy" if match.knowledge.noisy else "Exact"
        rows[f"{kind} items {match.knowledge.details}"].append(match)
    for kind in "Exact", "Noisy":
        lines = {
            name: {match.knowledge.items: match.unique.attack for match in row}
            for name, row in rows.items()
            if name.startswith(kind)
        }
        caption = f"With {kind.lower()} knowledge."
        yield Curves(caption, "Items known", "Users singled out", lines, percent=True)
    counts = [f"{count} items" for count in sorted({match.knowledge.items for match in matches})]
    yield ResultTable(
        "Users singled out",
        ["Knowledge", *counts, "Claimed", "False claims"],
        [
            [name, *(match.unique.attack for match in row), row[-1].claimed, row[-1].false_claims]
            for name, row in rows.items()
        ],
        ".1%",
        f"--max-unique limits the figure for {_in_words(limited)}. The last two columns are for "
        f"{counts[-1]}. A match is claimed when it is right and leads the next by 1.5 standard "
        "deviations. A false claim is such a lead with the person's record taken out.",
    )


def _in_words(knowledge: Knowledge) -> str:
    details = "" if knowledge.details == "alone" else f" {knowledge.details}"
    return f"{knowledge.items} of a person's items{details}{', roughly' * knowledge.noisy}"


def _next_limit(share: float, stated: float | None) -> float:
    """A limit that would change something: the stated one if it is broken, or else a lower one."""
    return next((limit for limit in (stated or 1.0, 0.1, 0.01) if limit < share), 0.0)
