"""Infer attributes from what an eavesdropper on an interview sees: the opening and the answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from reticent.arrays import Floats, Sparse
from reticent.auditing.context import Attack, AuditContext
from reticent.auditing.findings import Finding, Mitigation
from reticent.auditing.inference import Observation, infer_attributes
from reticent.data.dataset import Dataset
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.sensitive import SENSITIVE, with_sensitive_attribute
from reticent.data.variants import by_work
from reticent.errors import ReticentError
from reticent.interview.interviewer import Interviewer
from reticent.interview.model import parts_of
from reticent.interview.opening import USUAL_CHOICES, Openings, simulate_choices
from reticent.interview.parts import ModelParts
from reticent.interview.settings import Settings
from reticent.interview.simulation import final, model_rounds
from reticent.interview.transcripts import Transcripts
from reticent.metrics.attackers import ALL_ATTACKERS, Attacker, Fold
from reticent.metrics.outcome import Outcome
from reticent.progress import stage

MOST_USERS = 3000
MOST_RATINGS = 3_000_000


def run(context: AuditContext) -> Iterator[Finding]:
    assert context.model
    parts = parts_of(context.model)
    if parts.settings.sensitive:
        context = _with_sensitive(context, parts.settings.sensitive)
    among = context.labelled()
    sample = context.sample("The attack on transcripts", among, MOST_USERS, MOST_RATINGS)
    with stage("Interviewing the users"):
        observations = list(_observe_interviews(parts, sample, context.settings.seed))
    yield from infer_attributes(
        context,
        observations,
        attack="transcripts",
        origin="interview answers",
        sample=sample,
        population=among,
        remedy="A leak budget (--protect and --max-auc) chooses questions that tell less.",
        advice=partial(_leak_budget, parts.settings),
    )


def _with_sensitive(context: AuditContext, rules: Sequence[str]) -> AuditContext:
    """Having rated an item that the model treats as sensitive is one more secret."""
    try:
        source = with_sensitive_attribute(context.source, rules)
    except ReticentError:  # its message lists cells of the data
        context.skipped[f"transcripts for {SENSITIVE}"] = (
            "The model's --sensitive rules don't fit this data. Give the --items that trained it."
        )
        return context
    return replace(context, release=replace(context.release, source=source))


def _observe_interviews(parts: ModelParts, data: Dataset, seed: int) -> Iterator[Observation]:
    """Each user takes the interview from their ratings: without its opening, and then with it."""
    ratings = _ratings_for(parts, data)
    openings: dict[str, Openings | None] = {"answers alone": None}
    if described := _describe_opening(parts):
        openings[f"answers after {described}"] = simulate_choices(
            user_keys(data.users), ratings, parts.schema, parts.catalogue, USUAL_CHOICES, seed
        )
    for name, opening in openings.items():
        heard = final(model_rounds(parts, ratings, parts.settings.length, opening, data.scale))
        predictors = _own_predictors(parts.interviewer, heard)
        yield Observation(heard.features(parts.schema.scale), ALL_ATTACKERS, name, predictors)


def _describe_opening(parts: ModelParts) -> str:
    categories, favourites = USUAL_CHOICES
    choices = []
    if parts.catalogue.offered:
        choices.append(f"up to {categories} categories")
    if len(parts.catalogue.searchable):
        choices.append(f"up to {favourites} favourites")
    return " and ".join(choices)


def _ratings_for(parts: ModelParts, data: Dataset) -> Ratings:
    """The data's ratings by the model's item rows, without the items that it lacks."""
    rows = parts.catalogue.items.rows(data.items)
    known = data.ratings.keep(rows[data.ratings.items] >= 0)
    shape = known.n_users, parts.schema.n_items
    ratings = Ratings.from_triples(known.users(), rows[known.items], known.values, shape)
    return by_work(ratings, parts.catalogue.works, parts.schema.n_items)


def _own_predictors(interviewer: Interviewer, heard: Transcripts) -> dict[str, Attacker]:
    """The model's guess of each attribute that it exposes, which every visitor downloads."""
    attributes = interviewer.schema.attributes
    attackers: dict[str, Attacker] = {}
    for name, guesses in interviewer.attribute_guesses(heard, list(attributes)).items():
        linear = np.log(guesses + 1e-9) if attributes[name] else guesses
        attackers[name] = partial(_from_guesses, StandardScaler().fit_transform(linear))
    return attackers


def _from_guesses(guesses: Floats, _: Sparse, fold: Fold) -> Floats:
    """The regression only maps the model's classes, or its number, to those that are scored."""
    return fold.fit_predict(LogisticRegression(solver="newton-cg"), guesses)


def _leak_budget(settings: Settings, name: str, outcome: Outcome) -> Mitigation | None:
    """None if the leak may be within the budget that the model has, or would get."""
    budget = settings.max_auc if settings.protect else Settings().max_auc
    if outcome.attack.low <= budget:
        return None
    if name in settings.protect:
        budget = round((0.5 + budget) / 2, 4)
    return Mitigation("train", protect=name, max_auc=budget)


ATTACK = Attack(
    run,
    method="Each user takes the interview, answering from their ratings. If it has an opening, "
    "they take it again after picking categories and naming favourites, and the higher figure "
    "counts. Attackers learn from the transcripts alone. The control shuffles the labels.",
    limit="max_auc",
    needs="model",
)
