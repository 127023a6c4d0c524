"""Look for real histories in a synthetic copy, by the distance to the closest record."""

from collections.abc import Iterator

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import SYNTHESIZE, Finding, ResultTable
from reticent.auditing.synthetic import Nearest
from reticent.metrics.estimate import proportion
from reticent.metrics.outcome import Outcome

DISTANCE_RATIO = 0.5
FEWEST_ITEMS = 5
"""A generator makes up shorter histories by chance, so they count only if most are short."""


def run(context: AuditContext) -> Iterator[Finding]:
    comparison = context.comparison
    assert comparison
    users = len(comparison.source.users)
    if users < 3:
        raise SkippedError("There are too few real users to compare a distance with.")
    members = comparison.members
    outsiders = comparison.outsiders
    context.note_sample("The attack on the copy", len(members.records), users)
    fewest = min(FEWEST_ITEMS, np.quantile(members.users.ratings.per_user(), 0.9, method="lower"))

    def stands_out(targets: Nearest, nearest: Floats, rival: Floats) -> Mask:
        long_enough = targets.users.ratings.per_user() >= fewest
        return np.asarray(long_enough & (1 - nearest < DISTANCE_RATIO * (1 - rival)))

    def copied(targets: Nearest) -> Mask:
        return stands_out(targets, targets.in_copy[:, 0], targets.in_source[:, 0])

    # Real users come that close to each other by chance, and more records give more chances.
    between_real = stands_out(members, *members.in_source.T)
    chance = min(between_real.mean() * len(comparison.copy.users) / users, 1.0)
    control = proportion(copied(outsiders) if outsiders else between_real)
    if outsiders:
        chance = min(chance, control.high)
    outcome = Outcome(
        attack=proportion(copied(members)),
        control=control,
        baseline=float(chance),
        trials=len(members.records),
        held_out_control=outsiders is not None and control.value > chance,
        can_clear=outsiders is not None,
    )
    context.check_limit("max_unique", "the share of users with a near copy", outcome)
    share = outcome.attack.value
    detail = (
        f"For {share:.1%} of the real users, a record of the copy is less than half as far from "
        f"their history as any other real user's is. Chance would give about {chance:.1%}"
    )
    if outsiders:
        detail += f", and the control has {control.value:.1%}."
    else:
        detail += (
            ". Without --control only near copies show, so this can't show that the copy is safe."
        )
    yield Finding.of(
        outcome,
        leak="The copy holds real people's histories",
        clear="The copy is no closer to its own users than to the control",
        inconclusive="Not settled: whether the copy is closer to its own users than to others",
        harm="have their history, or a near copy of it, among the made-up records",
        detail=detail,
        remedy="Treat this copy as real data, and make another with a guarantee.",
        advice=SYNTHESIZE,
        population=users,
        evidence=[_cosines(members, outsiders)],
    )


def _cosines(members: Nearest, outsiders: Nearest | None) -> ResultTable:
    cosines = {
        "Its own users, to the copy": members.in_copy,
        "Its own users, to each other": members.in_source,
    }
    if outsiders:
        cosines["The control, to the copy"] = outsiders.in_copy
    return ResultTable(
        "Similarity to the nearest record, where 1 is the same items",
        ["Between", "Median", "95th percentile"],
        [[name, *np.quantile(each[:, 0], [0.5, 0.95]).tolist()] for name, each in cosines.items()],
        ".2f",
    )


ATTACK = Attack(
    run,
    method="Each real history is compared with every record of the copy, by the cosine of their "
    "items, with rare items counting for more. The blind guess is how often real users come as "
    "close to each other. The control is real users whom the copy never saw or, without those, "
    "the source's users against each other.",
    limit="max_unique",
    synthetic=True,
)
