"""What the attacks that infer users' attributes share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reticent.arrays import Mask, Sparse
from reticent.auditing.context import AuditContext
from reticent.auditing.findings import Finding, Mitigation, auc_in_words
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.metrics.attackers import Attacker
from reticent.metrics.auc import MIN_CLASS
from reticent.metrics.leak import FOLDS, CrossPredictions, cross_predict
from reticent.metrics.outcome import Outcome, shuffled_control
from reticent.progress import stage

OWN_PREDICTOR = "the model's own predictor"


@dataclass(frozen=True, eq=False)
class Observation:
    """Something that is seen of each user, other than their history, and who attacks it."""

    features: Sparse
    attackers: Mapping[str, Attacker]
    name: str = ""
    predictors: Mapping[str, Attacker] = field(default_factory=dict)
    """A model's own attacker, for each attribute that it has one for."""


def infer_attributes(
    context: AuditContext,
    observations: Sequence[Observation],
    *,
    attack: str,
    origin: str,
    sample: Dataset,
    population: Mask,
    remedy: str,
    advice: Callable[[str, Outcome], Mitigation | None] = lambda name, outcome: None,
) -> Iterator[Finding]:
    """Guess each attribute from what is observed of `sample`, and report the worst observation.

    `attack` is the field of `Audit` that gets the outcomes, and `origin` names what is observed.
    """
    context.results[attack] = {}
    for attribute in context.attributes():
        name = attribute.name
        [secret] = sample.attributes_named([name])
        with stage(f"Inferring {name} from {origin}"):
            attacked = list(_attack_each(context, observations, secret))
            if not attacked:
                context.skipped[f"{attack} for {name}"] = why_unmeasured(secret)
                continue
            seen, predictions = max(attacked, key=lambda pair: pair[1].auc.value)
            winner = {predictions.attacker: _attackers(context, seen, name)[predictions.attacker]}
            control = shuffled_control(seen.features, secret, winner, context.settings.seed, FOLDS)
        worst = Outcome.of_predictions(predictions, control, sample.ratings.per_user())
        context.results[attack][name] = worst
        context.check_limit("max_auc", f"the AUC of {name} from {attack}", worst)
        words = inference_in_words(name, origin, worst)
        if len(attacked) > 1:
            for seen, predictions in attacked:
                words["detail"] += f" From {seen.name}, the AUC is {predictions.auc:.2f}."
        yield Finding.of(
            worst,
            **words,
            remedy=remedy,
            advice=advice(name, worst),
            population=int((population & attribute.labelled).sum()),
        )


def inference_in_words(name: str, origin: str, outcome: Outcome) -> dict[str, Any]:
    """The arguments of `Finding.of` that describe inferring an attribute from `origin`."""
    pair = f"two users who differ in {name}"
    if len(outcome.classes) == 2:
        pair += f" ({' or '.join(outcome.classes)})"
    return {
        "secret": name,
        "leak": f"{origin.capitalize()} give away {name}",
        "clear": f"No attacker told {name} from {origin}",
        "harm": f"can have their {name} told from their {origin} with confidence",
        "detail": auc_in_words(outcome, pair),
    }


def why_unmeasured(attribute: Attribute) -> str:
    if len(np.unique(attribute.values[attribute.labelled])) == 1:
        return "It has the same value for everyone, so there is nothing to infer."
    return f"It needs two classes with at least {MIN_CLASS} labelled users each."


def _attack_each(
    context: AuditContext, observations: Sequence[Observation], secret: Attribute
) -> Iterator[tuple[Observation, CrossPredictions]]:
    seed = context.settings.seed
    for seen in observations:
        attackers = _attackers(context, seen, secret.name)
        if predictions := cross_predict(seen.features, secret, seed=seed, attackers=attackers):
            yield seen, predictions


def _attackers(context: AuditContext, seen: Observation, name: str) -> dict[str, Attacker]:
    own = {OWN_PREDICTOR: seen.predictors[name]} if name in seen.predictors else {}
    return {**seen.attackers, **own, **context.added_attackers}
