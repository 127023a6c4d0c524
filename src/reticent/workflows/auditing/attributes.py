"""The audit's attack on attributes, from users' histories."""

import shlex
from collections.abc import Iterator

from reticent.attacks.attributes import AttributeAttack, Inference
from reticent.measures.leak import MIN_CLASS
from reticent.progress import stage
from reticent.workflows.auditing.context import AuditContext, varies
from reticent.workflows.auditing.findings import Curves, Finding, ResultTable, auc_in_words

METHOD = (
    "Attackers learn from some users' histories and labels, and guess the labels of the others. "
    "The control is the same attack on shuffled labels."
)


def run(context: AuditContext) -> Iterator[Finding]:
    if context.settings.attributes is None:
        for name, reason in context.source.left_out.items():
            context.skipped[f"attribute {name}"] = f"The column was left out, as {reason}."
    inferences = context.results["attributes"] = {}
    for attribute in context.attributes():
        name = attribute.name
        with stage(f"Inferring {name}"):
            attack = AttributeAttack(context.release, attribute, context.settings.seed)
            leak = attack.leak()
            inference = attack.inference(leak)
        if inference is None:
            context.skipped[f"attribute {name}"] = (
                f"It needs two classes with at least {MIN_CLASS} labelled users each."
                if varies(attribute)
                else "It has the same value for everyone, so there is nothing to infer."
            )
            continue
        inferences[name] = inference
        context.risks[f"{name}_confidence"] = attack.confidence(leak)
        context.note_sample(f"Inference of {name}", len(attack.users), attack.candidates)
        context.check_limit("max_auc", f"the AUC of {name} from histories", inference.outcome)
        sides = f" ({' or '.join(inference.classes)})" if len(inference.classes) == 2 else ""
        yield Finding.of(
            inference.outcome,
            leak=f"Histories give away {name}",
            clear=f"No attacker told {name} from histories",
            detail=auc_in_words(inference.outcome, f"two users who differ in {name}{sides}"),
            remedy=f"Release a copy that hides {name}.",
            command=f"reticent protect DATA --hide {shlex.quote(name)} -o release.csv",
            evidence=list(_evidence(name, inference)),
        )


def _evidence(name: str, inference: Inference) -> Iterator[ResultTable | Curves]:
    if len(inference.by_ratings) > 1:
        yield Curves(
            f"What a few random ratings of a user give away about {name}.",
            "Ratings seen per user",
            "AUC",
            {"A few ratings": inference.by_ratings},
            {"The whole history": inference.auc, "A blind guess": 0.5},
        )
    yield ResultTable("Each attacker alone", ["Attacker", "AUC"], [*inference.by_attacker.items()])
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
