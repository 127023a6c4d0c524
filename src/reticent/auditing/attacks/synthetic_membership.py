"""Tell from a synthetic copy whether a person was among the users behind it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler

from reticent.arrays import Floats
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import SYNTHESIZE, Finding, auc_in_words
from reticent.auditing.synthetic import NEEDS_CONTROL, Nearest, SyntheticComparison
from reticent.data.attribute import Attribute
from reticent.metrics.attackers import ALL_ATTACKERS
from reticent.metrics.auc import MIN_CLASS
from reticent.metrics.leak import cross_predict
from reticent.metrics.linear_models import user_sums
from reticent.metrics.outcome import Outcome
from reticent.progress import stage

BAND_EDGES = (1, 5, 25)
"""Items are cut into bands by their other raters, since one person moves a rare item most."""


def run(context: AuditContext) -> Iterator[Finding]:
    comparison = context.comparison
    assert comparison
    members = comparison.members
    outsiders = comparison.outsiders
    if outsiders is None:
        raise SkippedError(
            f"{NEEDS_CONTROL} Without them, nothing can be concluded about whether the copy shows "
            "who was behind it."
        )
    sides = members, outsiders
    is_member = np.repeat([1.0, 0.0], [len(side.records) for side in sides])
    secret = Attribute("membership", is_member, ("outsider", "member"))
    features = [_features(comparison, side) for side in sides]
    without_copy, from_copy = map(np.vstack, zip(*features, strict=True))
    with stage("Telling the copy's users from the control"):
        attack, control = (
            cross_predict(
                sp.csr_array(StandardScaler().fit_transform(known)),
                secret,
                seed=context.settings.seed,
                attackers={**ALL_ATTACKERS, **context.added_attackers},
            )
            for known in (np.hstack([without_copy, from_copy]), without_copy)
        )
    if attack is None or control is None:
        raise SkippedError(f"The source and the control each need at least {MIN_CLASS} users.")
    lengths = np.concatenate([side.users.ratings.per_user() for side in sides])
    outcome = Outcome.of_predictions(attack, control.auc, lengths, ["member"])
    detail = (
        f"{auc_in_words(outcome, 'a user behind the copy and one of the control')} The attacker "
        "must know their whole histories."
    )
    if control.auc.low > outcome.baseline:
        outcome = replace(outcome, held_out_control=True)
        detail += (
            f" It gets {control.auc.value:.0%} without the copy, so the control may differ from "
            "the source. Draw it at random from the same users."
        )
    context.check_limit("max_membership", "the AUC of membership from the copy", outcome)
    yield Finding.of(
        outcome,
        leak="The copy shows who was in its source",
        clear="No attacker told who was in the copy's source",
        harm="can be shown to be behind the copy, by someone who knows their history",
        detail=detail,
        remedy="Make the copy with a guarantee, or with a smaller ε.",
        advice=SYNTHESIZE,
        population=len(comparison.source.users),
    )


def _features(comparison: SyntheticComparison, targets: Nearest) -> tuple[Floats, Floats]:
    """What is known of each target from the other real users, and what the copy adds."""
    ratings = targets.users.ratings
    raters = comparison.raters
    copy = comparison.copy.ratings
    # Per rating of a target: the item's other real raters, and how many more the copy suggests.
    others = raters[ratings.items] - 1
    suggested = copy.per_item()[ratings.items] * raters.sum() / len(copy)
    excess = np.log((suggested + 1) / (others + 1))
    bands = np.searchsorted(BAND_EDGES, others, side="right")
    lengths = ratings.per_user()
    without_copy = [np.log(lengths), *targets.in_source.T]
    from_copy = [*targets.in_copy.T, targets.in_copy[:, 0] - targets.in_source[:, 0]]
    for band in range(len(BAND_EDGES) + 1):
        count = user_sums(ratings, (bands == band).astype(np.float32))
        without_copy.append(count / lengths)
        from_copy.append(user_sums(ratings, excess * (bands == band)) / np.sqrt(count + 1))
    return np.column_stack(without_copy), np.column_stack(from_copy)


ATTACK = Attack(
    run,
    method="Attackers learn to tell the users behind the copy from the control, by how near the "
    "copy's records come to a history and by how common its items are in the copy. They also know "
    "the other real users' histories. The control is the same attack without the copy.",
    limit="max_membership",
    synthetic=True,
)
