"""The sections that attack users' histories."""

import numpy as np

from reticent.attacks.attributes import AttributeAttack, Inference
from reticent.attacks.reidentification import Match, Reidentifier
from reticent.attacks.tracker_trials import MIN_SIZE, Tracking, track_users
from reticent.data.attribute import Attribute
from reticent.measures.leak import MIN_CLASS
from reticent.progress import stage
from reticent.workflows.auditing.examination import Examination, SkippedError

RISK_DRAWS = 5
TRACKED_USERS, TRACKED_RATINGS = 20_000, 1_500_000


def infer_attributes(exam: Examination) -> dict[str, Inference]:
    if exam.settings.attributes is None:
        for name, reason in exam.source.left_out.items():
            exam.skipped[f"attribute {name}"] = f"The column was left out, as {reason}."
    inferences = {}
    for attribute in exam.attributes():
        name = attribute.name
        with stage(f"Inferring {name}"):
            attack = AttributeAttack(exam.release, attribute, exam.settings.seed)
            leak = attack.leak()
            inference = attack.inference(leak)
        if inference is None:
            exam.skipped[f"attribute {name}"] = _why_unmeasured(attribute)
            continue
        inferences[name] = inference
        exam.risks[f"{name}_confidence"] = attack.confidence(leak)
        exam.note_sample(f"Inference of {name}", len(attack.users), attack.candidates)
    return inferences


def reidentify(exam: Examination) -> tuple[Match, tuple[Match, ...]]:
    """The match that --max-unique limits, and all matches."""
    users = len(exam.source.users)
    if users < 2:
        raise SkippedError("There is one user, and so nobody to be mistaken for.")
    with stage("Re-identifying users"):
        attacker = Reidentifier(exam.release, exam.settings.seed)
        matches = {match.knowledge: match for match in attacker.match_all()}
        risk = exam.risks["singled_out"] = np.full(users, np.nan)
        draws = [attacker.singled_out(draw) for draw in range(RISK_DRAWS)]
    risk[attacker.targets] = np.mean(draws, axis=0)
    exam.note_sample("As its targets, re-identification", len(attacker.targets), users)
    return matches[attacker.limit_knowledge], tuple(matches.values())


def run_trackers(exam: Examination) -> Tracking:
    """Against the attribute with the fewest classes, since each class takes its own queries."""
    if exam.is_release:
        raise SkippedError("Trackers attack a statistics service, and a release is not one.")
    varied = [attribute for attribute in exam.attributes() if _distinct(attribute) > 1]
    if not varied:
        raise SkippedError("No attribute differs between users.")
    secret = min(varied, key=lambda attribute: len(attribute.classes))
    usable = secret.labelled & (exam.source.ratings.per_user() > 0)
    if usable.sum() < 4 * MIN_SIZE:
        raise SkippedError(f"Trackers need at least {4 * MIN_SIZE} users with a known attribute.")
    sample = exam.sample(
        "The service that trackers attacked", usable, TRACKED_USERS, TRACKED_RATINGS
    )
    return track_users(sample, *sample.attributes_named([secret.name]))


def _why_unmeasured(attribute: Attribute) -> str:
    if _distinct(attribute) == 1:
        return "It has the same value for everyone, so there is nothing to infer."
    return f"It needs two classes with at least {MIN_CLASS} labelled users each."


def _distinct(attribute: Attribute) -> int:
    return len(np.unique(attribute.values[attribute.labelled]))
