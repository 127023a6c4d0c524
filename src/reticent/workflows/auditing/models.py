"""The sections that attack an interview model."""

from dataclasses import replace

import numpy as np

from reticent.attacks.eavesdropping import eavesdrop
from reticent.attacks.membership import Membership, infer_membership
from reticent.attacks.outcome import Outcome
from reticent.data.dataset import Dataset
from reticent.data.sensitive import SENSITIVE, with_sensitive_attribute
from reticent.errors import ReticentError
from reticent.interview.method import Interviewer
from reticent.interview.model import Model, parts_of
from reticent.progress import stage
from reticent.workflows.auditing.examination import Examination, SkippedError
from reticent.workflows.fitting import MIN_USERS, fit
from reticent.workflows.settings import TrainSettings

INTERVIEWED_USERS = 6500
SHADOW_USERS, SHADOW_RATINGS = 60_000, 3_000_000


def check_model(model: Model, data: Dataset) -> None:
    """A model of other data would ask about items that nobody here knows, and seem harmless."""
    known = data.ratings.per_item()[data.items.rows(set(model.items) & set(data.items))].sum()
    if known < len(data.ratings) / 100:
        raise ReticentError(
            f"The model's items (such as {model.items[0]!r}) are not those of the data (such as "
            f"{data.items[0]!r}). Audit a model with the data that it was trained on."
        )
    theirs, ours = parts_of(model).outline.scale, data.scale
    if parts_of(model).outline.stars and not theirs.low <= ours.low <= ours.high <= theirs.high:
        raise ReticentError(
            f"The model takes ratings from {theirs.low:g} to {theirs.high:g}, and the data has "
            f"{ours.low:g} to {ours.high:g}. Audit a model with the data that it was trained on."
        )


def attack_transcripts(exam: Examination) -> dict[str, Outcome]:
    model = _model(exam)
    if rules := parts_of(model).recipe.sensitive:
        exam = _with_sensitive(exam, rules)
    chosen = exam.attributes()
    labelled = np.any([attribute.labelled for attribute in chosen], axis=0)
    sample = exam.sample("The attack on transcripts", labelled, INTERVIEWED_USERS, SHADOW_RATINGS)
    attributes = sample.attributes_named(attribute.name for attribute in chosen)
    with stage("Attacking the interview's transcripts"):
        outcomes = eavesdrop(model, sample, attributes, exam.settings.seed)
    if not outcomes:
        raise SkippedError("No attribute has two classes with enough labelled users.")
    return outcomes


def attack_membership(exam: Examination) -> Membership:
    recipe = parts_of(_model(exam)).recipe
    needed = 3 * max(MIN_USERS, 2 * recipe.min_group)
    active = exam.source.ratings.per_user() > 0
    if active.sum() < needed:
        raise SkippedError(f"Training a shadow of the model needs at least {needed} users.")
    # A leak budget changes which questions are asked, not what the file stores about their users.
    settings = TrainSettings(**{**recipe.model_dump(), "protect": ()})

    def train(users: Dataset) -> Interviewer:
        try:
            return parts_of(fit(users, settings)).interviewer
        except ReticentError as error:
            raise SkippedError(f"The model can't be trained again on this data. {error}") from None

    sample = exam.sample("The membership attack", active, SHADOW_USERS, SHADOW_RATINGS)
    with stage("Attacking the model's file"):
        membership = infer_membership(sample, train, exam.settings.seed)
    if membership is None:
        raise SkippedError("There are too few users to score the attack on.")
    return membership


def _model(exam: Examination) -> Model:
    if exam.model is None:
        raise SkippedError("There is no interview to attack. Give one with --model.")
    return exam.model


def _with_sensitive(exam: Examination, rules: tuple[str, ...]) -> Examination:
    """Having rated an item that the model treats as sensitive is one more secret."""
    try:
        source = with_sensitive_attribute(exam.source, rules)
    except ReticentError as error:
        exam.skipped[f"transcripts for {SENSITIVE}"] = str(error)
        return exam
    return replace(exam, release=replace(exam.release, source=source))
