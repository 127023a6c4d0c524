"""The audit's attacks on an interview model."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reticent.attacks.membership import infer_membership
from reticent.attacks.outcome import attack_features
from reticent.attacks.transcripts import transcript_features
from reticent.data.cohort import ShardedDataset
from reticent.data.dataset import Dataset
from reticent.data.sensitive import SENSITIVE, with_sensitive_attribute
from reticent.errors import ReticentError
from reticent.interview.interviewer import Interviewer
from reticent.interview.model import Model, parts_of
from reticent.progress import stage
from reticent.workflows.auditing.context import AuditContext, SkippedError
from reticent.workflows.auditing.findings import Finding, auc_in_words
from reticent.workflows.fitting import fit, prepare

INTERVIEWED_USERS = 6500
SHADOW_USERS, SHADOW_RATINGS = 60_000, 3_000_000
TRANSCRIPTS_METHOD = (
    "Each user takes the interview, answering from their ratings. Attackers then learn from the "
    "questions and answers alone. The control is the same attack on shuffled labels."
)
MEMBERSHIP_METHOD = (
    "Nobody is known to be absent from the model's training data, so a shadow model is trained "
    "with its settings on a third of the users, and attacked in its place. The control shuffles "
    "who is a member."
)


def check_model(model: Model, data: Dataset) -> None:
    """A model of other data would ask about items that nobody here knows, and seem harmless."""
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


def transcripts(context: AuditContext) -> Iterator[Finding]:
    model: Model = context.targets["model"]
    if rules := parts_of(model).settings.sensitive:
        context = _with_sensitive(context, rules)
    chosen = context.attributes()
    labelled = np.any([attribute.labelled for attribute in chosen], axis=0)
    sample = context.sample(
        "The attack on transcripts", labelled, INTERVIEWED_USERS, SHADOW_RATINGS
    )
    outcomes = context.results["transcripts"] = {}
    with stage("Attacking the interview's transcripts"):
        features = transcript_features(model, sample)
        for secret in sample.attributes_named(attribute.name for attribute in chosen):
            if outcome := attack_features(features, secret, context.settings.seed)[0]:
                outcomes[secret.name] = outcome
    if not outcomes:
        raise SkippedError("No attribute has two classes with enough labelled users.")
    for name, outcome in outcomes.items():
        context.check_limit("max_auc", f"the AUC of {name} from transcripts", outcome)
        budget = f"--max-auc {min((0.5 + outcome.attack.value) / 2, 0.55):.3g}"
        yield Finding.of(
            outcome,
            leak=f"Interview answers give away {name}",
            clear=f"No attacker told {name} from interview answers",
            detail=auc_in_words(outcome, f"two users who differ in {name}"),
            remedy="Train under a leak budget.",
            command=f"reticent train DATA --protect {shlex.quote(name)} {budget} -o model.reticent",
        )


def membership(context: AuditContext) -> Iterator[Finding]:
    # A leak budget changes which questions are asked, not what the file stores about their users.
    settings = parts_of(context.targets["model"]).settings.but(protect=())
    needed = 3 * settings.min_users
    active = context.source.ratings.per_user() > 0
    if active.sum() < needed:
        raise SkippedError(f"Training a shadow of the model needs at least {needed} users.")

    def train(users: Dataset) -> Interviewer:
        try:
            return fit(prepare(ShardedDataset.of(users), settings), settings).interviewer
        except ReticentError as error:
            raise SkippedError(f"The model can't be trained again on this data. {error}") from None

    sample = context.sample("The membership attack", active, SHADOW_USERS, SHADOW_RATINGS)
    with stage("Attacking the model's file"):
        found = context.results["membership"] = infer_membership(
            sample, train, context.settings.seed
        )
    if found is None:
        raise SkippedError("There are too few users to score the attack on.")
    yield Finding.of(
        found.outcome,
        leak="The model's file shows who was in its training data",
        clear="No attacker told who was in the model's training data",
        detail=auc_in_words(found.outcome, "a member and an outsider")
        + f" While wrongly accusing 1% of outsiders, it finds {found.caught:.1%} of the members. "
        "The attacker must know their whole histories. This was measured on a shadow model of "
        f"{found.shadow_users:,} users, and a model of more users usually shows less.",
        remedy="Keep the model private: the interview's page, served or exported, contains it. "
        "Or train a tree on large groups, which recommends less well.",
        command="reticent train DATA --method fmf --min-group 200 -o model.reticent",
    )


def _with_sensitive(context: AuditContext, rules: tuple[str, ...]) -> AuditContext:
    """Having rated an item that the model treats as sensitive is one more secret."""
    try:
        source = with_sensitive_attribute(context.source, rules)
    except ReticentError as error:
        context.skipped[f"transcripts for {SENSITIVE}"] = str(error)
        return context
    return replace(context, release=replace(context.release, source=source))
