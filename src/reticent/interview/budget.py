"""The most useful interview whose transcripts keep a retrained attacker under a leak budget.

Each question is penalized for what it tells, and the lowest penalty that holds is searched for.
Those questions were picked with the same labels that test them, which flatters them. So the search
keeps a margin, and its result is confirmed on users whose labels had no part in the choice.
"""

import logging
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from reticent.arrays import Floats
from reticent.data.attribute import Attribute
from reticent.data.cohort import Cohort, Shard
from reticent.errors import LimitError, ReticentError
from reticent.interview.interviewer import Interviewer
from reticent.interview.methods import METHODS
from reticent.interview.settings import Settings
from reticent.interview.simulation import simulate
from reticent.interview.transcripts import Transcripts
from reticent.measures.attackers import ALL_ATTACKERS, LINEAR, Attacker
from reticent.measures.estimate import Z_95, Estimate
from reticent.measures.leak import measure_leak
from reticent.progress import stage

PENALTIES = (0.0, *(2 ** (step / 2) for step in range(-4, 11)))
MOST_SIMULATED = 16_000
# The margin takes at most this share of the budget, or small data would rule every interview out.
WIDEST_MARGIN = 0.5
HALF = (0.0, 0.5, "budget")


class PenalizedTrainer(Protocol):
    """Trains a method whose questions avoid the attributes in `settings.protect`.

    It is made from the arguments of the method's `fit`. A question scores

        gain / best gain - penalty × information / most information

    with the maxima over the candidates. So 0 ignores the leak, and 1 weighs it as much as the gain.
    """

    def draft(self, labelled: Cohort, penalty: float) -> Interviewer:
        """Good enough to ask the questions. It uses the labels of these users alone."""

    def fit(self, penalty: float) -> Interviewer: ...


def fit_within_budget(cohort: Cohort, settings: Settings, config: Any) -> Interviewer:
    trainer, max_auc, seed = _trainer(cohort, settings, config), settings.max_auc, settings.seed
    halves = cohort.part(*HALF, seed), cohort.without_part(*HALF, seed)
    sampled = MOST_SIMULATED / cohort.count_users()
    everyone, first, second = (
        users.part(0, sampled, "judges", seed) for users in (cohort, *halves)
    )

    def holds(penalty: float) -> bool:
        advance()
        auc, _ = _worst_leak([(everyone, trainer.draft(cohort, penalty))], settings, LINEAR)
        standard_error = (auc.high - auc.value) / Z_95
        return auc.value + min(standard_error, WIDEST_MARGIN * (max_auc - 0.5)) <= max_auc

    def held_out_leak(penalty: float) -> tuple[Estimate, str]:
        advance()
        by_first, by_second = (trainer.draft(half, penalty) for half in halves)
        return _worst_leak([(first, by_second), (second, by_first)], settings, ALL_ATTACKERS)

    with stage("Searching for questions that keep the secret") as advance:
        for penalty in PENALTIES[bisect_left(PENALTIES[:-1], True, key=holds) :]:
            auc, name = held_out_leak(penalty)
            if auc.low <= max_auc:
                break
        else:
            raise LimitError(
                f"Even with the least telling questions, an attacker tells {name} with an AUC of "
                f"{auc:.3f}, over --max-auc {max_auc:g}. Ask fewer questions, or raise the budget."
            )
    if auc.high - auc.value > max_auc - 0.5:
        logging.getLogger("reticent").warning(
            f"The leak of {name} measures {auc:.3f}, so these users are too few to confirm a "
            f"budget of {max_auc:g}."
        )
    return trainer.fit(penalty)


def _trainer(cohort: Cohort, settings: Settings, config: Any) -> PenalizedTrainer:
    module = METHODS[settings.method].implementation
    if not hasattr(module, "PenalizedTrainer"):
        raise ReticentError(
            f"The method {settings.method!r} can't protect an attribute. Use the mixture or a tree."
        )
    trainer: PenalizedTrainer = module.PenalizedTrainer(cohort, settings, config)
    return trainer


def _worst_leak(
    groups: Sequence[tuple[Cohort, Interviewer]],
    settings: Settings,
    attackers: Mapping[str, Attacker],
) -> tuple[Estimate, str]:
    """The attribute that leaks most, with its mean AUC over groups that each have an interview."""
    aucs: dict[str, list[Estimate]] = {name: [] for name in settings.protect}
    for cohort, interviewer in groups:
        transcripts, labels = zip(*cohort.shards.gather(_interviewed, interviewer), strict=True)
        features = Transcripts.stacked(transcripts).features(cohort.scale)
        for name in settings.protect:
            values = np.concatenate([shard[name] for shard in labels])
            secret = Attribute(name, values, cohort.attributes[name])
            leak = measure_leak(features, secret, seed=settings.seed, attackers=attackers)
            if leak.auc is None:
                raise ReticentError(
                    f"There are too few labels to protect {name}. In each half of the users, "
                    f"{leak.reason}."
                )
            aucs[name].append(leak.auc)
    return max(((_mean(each), name) for name, each in aucs.items()), key=lambda leak: leak[0].value)


def _interviewed(
    shard: Shard, interviewer: Interviewer
) -> tuple[Transcripts, Mapping[str, Floats]]:
    return simulate(interviewer, shard.ratings), shard.labels


def _mean(aucs: Sequence[Estimate]) -> Estimate:
    value = sum(auc.value for auc in aucs) / len(aucs)
    margin = float(np.linalg.norm([auc.high - auc.value for auc in aucs])) / len(aucs)
    return Estimate(value, max(value - margin, 0.5), value + margin)
