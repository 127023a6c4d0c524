"""The audit's attacks on a team's own recommender: its user vectors, and its top-N lists."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from reticent.arrays import Floats
from reticent.auditing.attacks.recommender_outputs import observe_lists, observe_vectors
from reticent.auditing.attributes import attack_attributes
from reticent.auditing.context import AuditContext
from reticent.auditing.findings import Finding
from reticent.errors import ReticentError
from reticent.progress import stage
from reticent.reading import Input, read_top_lists, read_vectors

Recommend: TypeAlias = Callable[[str], Iterable[str | int]]
Recommendations: TypeAlias = Input | Mapping[str, Iterable[str | int]] | Recommend

MOST_USERS, MOST_RATINGS = 20_000, 3_000_000
VECTORS_METHOD = (
    "Attackers learn from some users' vectors and labels, and guess the labels of the others from "
    "their vectors alone. The control is the same attack on shuffled labels."
)
LISTS_METHOD = (
    "Attackers guess a user's label from the items that are recommended to them. They learn from "
    "other users' lists, or from their histories. The control shuffles the labels."
)


def read_user_vectors(
    given: Input | Mapping[str, Sequence[float]], context: AuditContext
) -> Floats:
    if isinstance(given, np.ndarray):
        raise ReticentError(
            "An array does not say whose vectors it holds. Give dict(zip(user_ids, vectors))."
        )
    return read_vectors(given, context.source.users, "user")


def read_lists(given: Recommendations, context: AuditContext) -> dict[str, list[str]]:
    """Ids of other data are refused, since they would seem to give nothing away."""
    data = context.source
    if callable(given):
        everyone, seed = np.ones(len(data.users), bool), context.settings.seed
        labelled = [attribute.labelled for attribute in data.attributes.values()] or [everyone]
        rows = context.release.sample(np.any(labelled, axis=0), seed, MOST_USERS, MOST_RATINGS)
        context.note_sample("Asking the recommender", len(rows), len(everyone))
        users = data.users.take(rows)
        with stage("Asking the recommender"):
            given = {user: _ask(given, user) for user in users}
    lists = read_top_lists(given)
    items = list(dict.fromkeys(item for listed in lists.values() for item in listed))
    for role, ours, theirs in ("item", data.items, items), ("user", data.users, list(lists)):
        if not theirs:
            raise ReticentError("Every list of recommendations is empty.")
        if (ours.rows(theirs) >= 0).sum() < min(len(theirs), len(ours)) / 10:
            raise ReticentError(
                f"The {role}s of the recommendations (such as {theirs[0]!r:.60}) are not those of "
                f"the data (such as {ours[0]!r}). Give ids as the ratings have them."
            )
    return {user: listed for user, listed in lists.items() if listed}


def vectors(context: AuditContext) -> Iterator[Finding]:
    given = context.targets["user_vectors"]
    among = context.labelled() & ~np.isnan(given).any(axis=1)
    sample = context.sample("The attack on vectors", among, MOST_USERS)
    yield from attack_attributes(
        context,
        "vectors",
        "user vectors",
        sample,
        among,
        [observe_vectors(given[context.source.users.rows(sample.users)])],
        remedy="Guard the vectors as you would guard the attribute itself.",
    )


def lists(context: AuditContext) -> Iterator[Finding]:
    given = context.targets["recommendations"]
    among = context.labelled() & [user in given for user in context.source.users]
    sample = context.sample("The attack on recommendations", among, MOST_USERS, MOST_RATINGS)
    yield from attack_attributes(
        context,
        "recommendations",
        "recommendations",
        sample,
        among,
        [observe_lists([given[user] for user in sample.users], sample)],
        remedy="Whoever sees a person's list can learn this, so keep lists out of shared screens, "
        "emails and logs.",
    )


def _ask(recommend: Recommend, user: str) -> Iterable[str | int]:
    try:
        return recommend(user)
    except Exception as error:
        raise ReticentError(
            f"recommendations({user!r}) raised {error!r:.200}. It is given each user's id, as "
            "text, and must return their item ids."
        ) from error
