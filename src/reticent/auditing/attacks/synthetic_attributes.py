"""Learn from a synthetic copy to guess attributes, and see if that works best on its own users."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from reticent.arrays import Floats
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import SYNTHESIZE, Finding, ResultTable
from reticent.auditing.synthetic import NEEDS_CONTROL, Nearest, SyntheticComparison, joined
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.metrics.auc import MIN_CLASS, as_classes, attribute_auc
from reticent.metrics.outcome import Outcome
from reticent.progress import stage
from reticent.threads import single_threaded_blas

MOST_RECORDS = 6000


def run(context: AuditContext) -> Iterator[Finding]:
    comparison = context.comparison
    assert comparison
    if not comparison.copy.attributes:
        raise SkippedError("The copy has no attributes. If it does, give --synthetic-users.")
    outsiders = comparison.outsiders
    if outsiders is None:
        raise SkippedError(
            f"{NEEDS_CONTROL} Without them, what the copy tells of its own users can't be told "
            "from what is true of people in general."
        )
    for attribute in context.attributes():
        name = attribute.name
        with stage(f"Inferring {name} from the copy"):
            outcomes = dict(_attack(comparison, outsiders, name))
        if not outcomes:
            context.skipped[f"{name} from the copy"] = (
                "The source, the copy and the control must each have it, in two classes of "
                f"{MIN_CLASS} users. See --synthetic-users and --control-users."
            )
            continue
        worst = max(outcomes.values(), key=lambda each: each.attack.low - each.control.high)
        yield Finding.of(
            worst,
            secret=name,
            leak=f"The copy gives away its own users' {name}",
            clear=f"The copy tells {name} no better for its own users than for the control",
            detail=f"Attackers who learn from the copy guess the {name} of the users behind it at "
            f"AUC {worst.attack.value:.2f}, and that of the control at {worst.control.value:.2f}. "
            "Only the gap is a leak. The rest is true of people in general, and any useful copy "
            "teaches it.",
            remedy="Make the copy with a guarantee, or leave this column out of it.",
            advice=SYNTHESIZE,
            population=int(attribute.labelled.sum()),
            evidence=[
                ResultTable(
                    "The AUC of each attacker",
                    ["Attacker", "Its own users", "The control"],
                    [[attacker, each.attack, each.control] for attacker, each in outcomes.items()],
                )
            ],
        )


def _attack(
    comparison: SyntheticComparison, outsiders: Nearest, name: str
) -> Iterator[tuple[str, Outcome]]:
    members = comparison.members
    attribute = joined(name, members.users, outsiders.users, comparison.copy)
    if attribute is None:
        return
    attribute = as_classes(attribute)
    real = len(members.records) + len(outsiders.records)
    sides = np.split(np.arange(len(attribute.values)), [len(members.records), real])
    classes = np.arange(len(attribute.classes))
    sizes = [(attribute.values[side, None] == classes).sum(axis=0) for side in sides]
    scored = classes[np.min(sizes, axis=0) >= MIN_CLASS]
    if len(scored) < 2:
        return
    values = np.where(np.isin(attribute.values, scored), attribute.values, np.nan)
    own, control, made_up = (replace(attribute, values=values[side]) for side in sides)

    records = np.concatenate([members.records, outsiders.records])
    cosines = np.concatenate([members.in_copy[:, 0], outsiders.in_copy[:, 0]])
    targets = Ratings.stacked([members.users.ratings, outsiders.users.ratings])
    guesses = {
        "nearest record": (made_up.values[records, None] == classes) * cosines[:, None],
        "linear": _linear_guesses(comparison, made_up, targets),
    }
    for attacker, guessed in guesses.items():
        on_own = attribute_auc(own, guessed[sides[0]])
        on_control = attribute_auc(control, guessed[sides[1]])
        assert on_own, "two classes were counted"
        assert on_control
        trials = int(min(own.labelled.sum(), control.labelled.sum()))
        yield attacker, Outcome(on_own, on_control, 0.5, trials, "auc", held_out_control=True)


def _linear_guesses(
    comparison: SyntheticComparison, made_up: Attribute, targets: Ratings
) -> Floats:
    labelled = np.flatnonzero(made_up.labelled)
    rows = np.random.default_rng(comparison.seed).permutation(labelled)[:MOST_RECORDS]
    histories = comparison.vectors(comparison.copy.ratings.take_users(rows))
    columns = np.unique(histories.indices)
    with single_threaded_blas(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        classifier = LogisticRegression(C=3)
        classifier.fit(histories[:, columns], made_up.values[rows].astype(int))
    guesses = np.zeros((targets.n_users, len(made_up.classes)))
    features = comparison.vectors(targets)[:, columns]
    guesses[:, classifier.classes_] = classifier.predict_proba(features)
    return guesses


ATTACK = Attack(
    run,
    method="One attacker takes the attribute of the copy's nearest record, and one fits a logistic "
    "regression on the copy. Both then guess for real users. The control is real users whom the "
    "copy never saw, and the attacker with the widest gap is reported.",
    synthetic=True,
)
