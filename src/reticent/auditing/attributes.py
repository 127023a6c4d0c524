"""The audit's attacks on attributes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reticent.arrays import Mask
from reticent.auditing.attacks.attributes import AttributeAttack, Inference
from reticent.auditing.attacks.own_predictor import OWN_PREDICTOR
from reticent.auditing.commands import SYNTHETIC_COPY
from reticent.auditing.context import AuditContext
from reticent.auditing.findings import Curves, Finding, ResultTable, auc_in_words
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.metrics.leak import MIN_CLASS, Leak
from reticent.metrics.outcome import Observation, Outcome, attack_features
from reticent.progress import stage

METHOD = (
    "Attackers learn from some users' histories and labels, and guess the labels of the others. "
    "The control is the same attack on shuffled labels."
)


def run(context: AuditContext) -> Iterator[Finding]:
    chosen = context.attributes()
    for name, attribute in context.source.attributes.items():
        if attribute not in chosen:
            context.skipped[f"attribute {name}"] = "It was left out of --attributes."
    for name, reason in context.source.left_out.items():
        context.skipped[f"attribute {name}"] = f"The column was left out, as {reason}."
    inferences = context.results["attributes"] = {}
    for attribute in chosen:
        name, seed = attribute.name, context.settings.seed
        with stage(f"Inferring {name}"):
            attack = AttributeAttack(context.release, attribute, seed, context.added_attackers)
            leak = attack.leak()
            inference = attack.inference(leak)
        if inference is None:
            context.skipped[f"attribute {name}"] = _why_unmeasured(attribute)
            continue
        inferences[name] = inference
        context.risks[f"{name}_confidence"] = attack.confidence(leak)
        context.note_sample(f"Inference of {name}", len(attack.users), attack.candidates)
        context.check_limit("max_auc", f"the AUC of {name} from histories", inference.outcome)
        yield _finding(
            name,
            "histories",
            inference.outcome,
            leak,
            attack.candidates,
            remedy=f"No edit of real histories hides {name}. {SYNTHETIC_COPY}",
            command="reticent synthesize DATA --epsilon 8 -o copy.csv",
            evidence=list(_evidence(name, inference)),
        )


def attack_attributes(
    context: AuditContext,
    attack: str,
    origin: str,
    sample: Dataset,
    population: Mask,
    observations: Sequence[Observation],
    *,
    remedy: str,
    command: Callable[[str, Outcome], str] = lambda name, outcome: "",
) -> Iterator[Finding]:
    """Guess each attribute from what is observed of `sample`, and report the worst observation.

    `attack` is the field of `Audit` that gets the outcomes, and `origin` names what is observed.
    """
    outcomes = context.results[attack] = {}
    lengths, seed = sample.ratings.per_user(), context.settings.seed
    for attribute in context.attributes():
        name, [secret], tried = attribute.name, sample.attributes_named([attribute.name]), {}
        with stage(f"Inferring {name} from {origin}"):
            for seen in observations:
                own = {OWN_PREDICTOR: seen.predictors[name]} if name in seen.predictors else {}
                attackers = {**seen.attackers, **own, **context.added_attackers}
                outcome, leak = attack_features(seen.features, secret, lengths, attackers, seed)
                if outcome:
                    tried[seen.name] = outcome, leak
        if not tried:
            context.skipped[f"{attack} for {name}"] = _why_unmeasured(secret)
            continue
        outcome, leak = max(tried.values(), key=lambda pair: pair[0].attack.value)
        outcomes[name] = outcome
        context.check_limit("max_auc", f"the AUC of {name} from {attack}", outcome)
        people = int((population & attribute.labelled).sum())
        aucs = [(way, each.attack) for way, (each, _) in tried.items()]
        ways = " ".join(f"From {way}, the AUC is {auc:.2f}." for way, auc in aucs if len(aucs) > 1)
        yield _finding(name, origin, outcome, leak, people, remedy, command(name, outcome), ways)


def _finding(
    name: str,
    origin: str,
    outcome: Outcome,
    leak: Leak,
    population: int,
    remedy: str,
    command: str,
    remark: str = "",
    evidence: Sequence[ResultTable | Curves] = (),
) -> Finding:
    sides = f" ({' or '.join(leak.classes)})" if len(leak.classes) == 2 else ""
    pair = f"two users who differ in {name}{sides}"
    attackers = ResultTable("Each attacker alone", ["Attacker", "AUC"], [*leak.by_attacker.items()])
    return Finding.of(
        outcome,
        leak=f"{origin.capitalize()} give away {name}",
        clear=f"No attacker told {name} from {origin}",
        detail=f"{auc_in_words(outcome, pair)} {remark}".strip(),
        remedy=remedy,
        command=command,
        population=population,
        evidence=[attackers, *evidence],
    )


def _why_unmeasured(attribute: Attribute) -> str:
    if len(np.unique(attribute.values[attribute.labelled])) == 1:
        return "It has the same value for everyone, so there is nothing to infer."
    return f"It needs two classes with at least {MIN_CLASS} labelled users each."


def _evidence(name: str, inference: Inference) -> Iterator[ResultTable | Curves]:
    if len(inference.by_ratings) > 1:
        yield Curves(
            f"What a few random ratings of a user give away about {name}.",
            "Ratings seen per user",
            "AUC",
            {"A few ratings": inference.by_ratings},
            {"The whole history": inference.auc, "A blind guess": 0.5},
        )
    if inference.telling_items:
        yield ResultTable(
            f"The items that tell most about {name}",
            ["Item", "Points to", "Among its raters", "Among all users", "Raters"],
            [
                [item.title, item.points_to, item.share, item.usual, f"{item.raters:,}"]
                for item in inference.telling_items
            ],
            ".0%",
        )
