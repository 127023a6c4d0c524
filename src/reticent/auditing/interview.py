"""The audit's attacks on an interview model."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from reticent.auditing.attacks.membership import infer_membership
from reticent.auditing.attacks.transcripts import observe_interviews
from reticent.auditing.attributes import attack_attributes
from reticent.auditing.context import AuditContext, SkippedError
from reticent.auditing.findings import Finding, auc_in_words
from reticent.data.dataset import Dataset
from reticent.data.sensitive import SENSITIVE, with_sensitive_attribute
from reticent.data.train_set import ShardedDataset
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.interview.fitting import prepare
from reticent.interview.model import Model, load, parts_of
from reticent.interview.parts import ModelParts
from reticent.interview.train import fit
from reticent.metrics.attackers import ALL_ATTACKERS
from reticent.metrics.outcome import Outcome
from reticent.privacy.guarantee import Guarantee
from reticent.progress import stage

INTERVIEWED_USERS = 6500
SHADOW_USERS, SHADOW_RATINGS = 60_000, 3_000_000
FIRST_EPSILON = 8
TRANSCRIPTS_METHOD = (
    "Each user takes the interview, answering from their ratings. If it has an opening, they take "
    "it again after picking categories and naming favourites, and the higher figure counts. "
    "Attackers learn from the transcripts alone. The control shuffles the labels."
)
MEMBERSHIP_METHOD = (
    "Nobody is known to be absent from the model's training data, so a shadow model is trained "
    "with its settings on a third of the users, and attacked in its place. The control shuffles "
    "who is a member."
)


def read_model(given: Model | PathLike, context: AuditContext) -> Model:
    """A model of other data would ask about items that nobody here knows, and seem harmless."""
    if not isinstance(given, Model | str | os.PathLike):
        raise ReticentError(
            f"model can't be {given!r:.60}. Give a Reticent model, or its file. To "
            "audit your own recommender, give recommendations= its lists, or a function from "
            "a user's id to item ids."
        )
    model, data = given if isinstance(given, Model) else load(given), context.source
    known = data.ratings.per_item()[data.items.rows(set(model.items) & set(data.items))].sum()
    if known < len(data.ratings) / 100:
        raise ReticentError(
            f"The model's items (such as {model.items[0]!r}) are not those of the data (such as "
            f"{data.items[0]!r}). Audit a model with the data that it was trained on."
        )
    theirs, ours = parts_of(model).schema.scale, data.scale
    if parts_of(model).settings.stars and not theirs.low <= ours.low <= ours.high <= theirs.high:
        raise ReticentError(
            f"The model takes ratings from {theirs.low:g} to {theirs.high:g}, and the data has "
            f"{ours.low:g} to {ours.high:g}. Audit a model with the data that it was trained on."
        )
    return model


def guarantee_note(guarantee: Guarantee) -> str:
    return (
        f"The model's file states a guarantee. {guarantee} No attacker can tell who was in its "
        f"training data with an AUC above {guarantee.max_auc:.2f}. It does not cover what a new "
        "user's answers give away."
    )


def transcripts(context: AuditContext) -> Iterator[Finding]:
    model: Model = context.targets["model"]
    if rules := parts_of(model).settings.sensitive:
        context = _with_sensitive(context, rules)
    among = context.labelled()
    sample = context.sample("The attack on transcripts", among, INTERVIEWED_USERS, SHADOW_RATINGS)
    with stage("Interviewing the users"):
        observations = list(observe_interviews(model, sample, context.settings.seed))
    yield from attack_attributes(
        context,
        "transcripts",
        "interview answers",
        sample,
        among,
        observations,
        remedy="Train under a leak budget.",
        command=partial(_train_within_budget, model),
    )


def membership(context: AuditContext) -> Iterator[Finding]:
    # A leak budget changes which questions are asked, not what the file stores about their users.
    parts = parts_of(context.targets["model"])
    settings, guarantee = parts.settings.replace(protect=()), parts.guarantee
    needed = 3 * settings.min_users
    active = context.source.ratings.per_user() > 0
    if active.sum() < needed:
        raise SkippedError(f"Training a shadow of the model needs at least {needed} users.")

    def train(users: Dataset) -> ModelParts:
        try:
            return fit(prepare(ShardedDataset.of(users), settings), settings)
        except ReticentError as error:
            raise SkippedError(f"The model can't be trained again on this data. {error}") from None

    sample = context.sample("The membership attack", active, SHADOW_USERS, SHADOW_RATINGS)
    with stage("Attacking the model's file"):
        found = context.results["membership"] = infer_membership(
            sample, train, context.settings.seed, {**ALL_ATTACKERS, **context.added_attackers}
        )
    if found is None:
        raise SkippedError("There are too few users to score the attack on.")
    context.check_limit("max_membership", "the AUC of membership", found.outcome)
    epsilon = guarantee.epsilon / 2 if guarantee else FIRST_EPSILON
    yield Finding.of(
        found.outcome,
        leak="The model's file shows who was in its training data",
        clear="No attacker told who was in the model's training data",
        detail=auc_in_words(found.outcome, "a member and an outsider")
        + " The attacker must know their whole histories. This was measured on a shadow model of "
        f"{found.shadow_users:,} users, and a model of more users usually shows less."
        + (
            f" The model's guarantee holds any attacker to {guarantee.max_auc:.2f}."
            if guarantee
            else ""
        ),
        remedy="The interview's page contains the model. Train with differential privacy, which "
        "needs many users, or keep the model behind the API.",
        population=found.shadow_users,
        command=f"reticent train DATA --epsilon {epsilon:g} -o model.reticent",
    )


def _train_within_budget(model: Model, name: str, outcome: Outcome) -> str:
    budget = f"--max-auc {min((0.5 + outcome.attack.value) / 2, 0.55):.3g}"
    if model.guarantee:  # following the advice must not lose it
        budget += f" --epsilon {model.guarantee.epsilon:g}"
    return f"reticent train DATA --protect {shlex.quote(name)} {budget} -o model.reticent"


def _with_sensitive(context: AuditContext, rules: tuple[str, ...]) -> AuditContext:
    """Having rated an item that the model treats as sensitive is one more secret."""
    try:
        source = with_sensitive_attribute(context.source, rules)
    except ReticentError as error:
        context.skipped[f"transcripts for {SENSITIVE}"] = str(error)
        return context
    return replace(context, release=replace(context.release, source=source))
