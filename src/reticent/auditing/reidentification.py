"""The audit's search for people's records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from reticent.auditing.attacks.known_facts import Knowledge
from reticent.auditing.attacks.reidentification import Match, Reidentifier, unique_share
from reticent.auditing.commands import SYNTHETIC_COPY, Advice
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import Curves, Finding, ResultTable
from reticent.metrics.release import Release
from reticent.progress import stage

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
    if set_aside := int(attacker.catch_alls.sum()):
        context.notes.append(
            f"Records that hold most of the catalogue, and so fit anyone, were set aside in "
            f"re-identification: {set_aside:,}."
        )

    # The headline always uses the limit's knowledge, so that audits of one source compare.
    worst = max(matches, key=lambda match: match.unique.attack.value)
    [alone] = (match for match in matches if match.knowledge == Knowledge(limited.knowledge.items))
    limit = _next_limit(limited.unique.attack.value, context.settings.max_unique)
    yield _finding(
        limited,
        users,
        list(_comparisons(context, limited, worst)),
        aside=f" (items alone: {alone.unique.attack.value:.1%})" * (alone is not limited),
        advice=Advice("protect", {"max_unique": limit}),
        evidence=list(_evidence(matches, limited.knowledge)),
    )
    if worst.unique.found and not limited.unique.found:
        yield _finding(worst, users, [])


def _finding(
    match: Match,
    users: int,
    comparisons: Sequence[str],
    aside: str = "",
    advice: Advice | None = None,
    evidence: Sequence[ResultTable | Curves] = (),
) -> Finding:
    knowledge, share = match.knowledge, match.unique.attack.value
    short = match.items_known < 0.95 * knowledge.items
    known = f"{'Up to ' * short}{knowledge.items} known item{'s' * (knowledge.items > 1)}"
    facts = f"{known} {knowledge.details}{', known roughly' * knowledge.noisy}"
    sentences = [
        f"Someone who knows {_in_words(knowledge)} finds the person's own record, and with it "
        f"their whole history, for {share:.1%} of users. A blind guess finds one in {users:,}.",
        *[f"Histories are short, so they know {match.items_known:.1f} items on average."] * short,
        *comparisons,
    ]
    return Finding.of(
        match.unique,
        leak=f"{facts} single{'s' * (knowledge.items == 1)} out {share:.1%} of users{aside}",
        clear=f"{facts}: no better than chance at finding a user",
        inconclusive=f"Not settled: how many users are singled out by {facts.lower()}",
        detail=" ".join(sentences),
        remedy="New ids don't stop this. Thinning the histories does, for this much knowledge and "
        f"at a cost in usefulness. {SYNTHETIC_COPY}",
        advice=advice,
        population=users,
        evidence=evidence,
    )


def _comparisons(context: AuditContext, limited: Match, worst: Match) -> Iterator[str]:
    """The headline beside more knowledge, and beside the same knowledge of the source."""
    if context.is_release:
        before = unique_share(Release.in_place(context.source), context.settings.seed)
        yield f"In the source, the same knowledge finds {before.attack.value:.1%}."
        if limited.knowledge.dates and context.data.ratings.times is None:
            yield "The release has no dates to match."
    if worst.unique.attack.value - limited.unique.attack.value > 0.01:
        yield f"Knowing {_in_words(worst.knowledge)} finds {worst.unique.attack.value:.1%}."


def _evidence(matches: Sequence[Match], limited: Knowledge) -> Iterator[ResultTable | Curves]:
    rows: dict[str, list[Match]] = defaultdict(list)
    for match in matches:
        kind = "Noisy" if match.knowledge.noisy else "Exact"
        rows[f"{kind} items {match.knowledge.details}"].append(match)
    sizes = sorted({match.knowledge.items for match in matches})
    for kind in ["Exact", "Noisy"] * (len(sizes) > 1):
        lines = {
            name: {match.knowledge.items: match.unique.attack for match in row}
            for name, row in rows.items()
            if name.startswith(kind)
        }
        caption = f"With {kind.lower()} knowledge."
        yield Curves(caption, "Items known", "Users singled out", lines, percent=True)
    counts = [f"{count} items" for count in sizes]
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


ATTACK = Attack(run, METHOD, limit="max_unique")
