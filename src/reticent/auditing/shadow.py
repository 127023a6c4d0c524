"""What the attacks on a model's file share: training a shadow of the model, and the cure."""

from dataclasses import replace

from reticent.auditing.context import SkippedError
from reticent.auditing.findings import Mitigation
from reticent.data.dataset import Dataset
from reticent.data.train_set import ShardedDataset
from reticent.errors import ReticentError
from reticent.interview.fitting import fit_exact, prepare
from reticent.interview.parts import ModelParts
from reticent.interview.private.training import fit_privately
from reticent.interview.retraining import SUGGESTED_EPSILON
from reticent.interview.settings import Settings
from reticent.metrics.outcome import Outcome

TOLERATED_SIZE = 0.2
"""A private model leaks a little by design, and training it again costs more of the budget."""


def train_shadow(users: Dataset, settings: Settings) -> ModelParts:
    """A leak budget changes which questions are asked, not what is stored, so it is left out."""
    settings = settings.replace(protect=())
    sharded = ShardedDataset.of(users)
    try:
        if settings.epsilon is not None:
            return fit_privately(sharded, settings)
        return fit_exact(prepare(sharded, settings), settings)
    except ReticentError:  # its message may quote the data
        raise SkippedError(
            f"A shadow of the model can't be trained on {len(users.users):,} of these users."
        ) from None


def judged(outcome: Outcome, model: ModelParts) -> Outcome:
    """An exact model's file holds exact sums over people, so a failed attack never clears it."""
    return replace(outcome, can_clear=model.guarantee is not None)


def about_guarantee(model: ModelParts) -> str:
    if model.guarantee is None:
        return "The model is exact, so its file is as secret as the data, whatever this figure."
    return (
        "The model's guarantee holds any attacker to an AUC of "
        f"{model.guarantee.max_auc:.2f} in telling who was in its training data."
    )


def remedy(model: ModelParts) -> str:
    if model.guarantee:
        return "A smaller --epsilon lowers this, at a cost in the quality of the picks."
    return "Keep an exact model as secret as the data, and publish one trained with --epsilon."


def advice(outcome: Outcome, model: ModelParts) -> Mitigation | None:
    if model.guarantee is None:
        return Mitigation("train", epsilon=SUGGESTED_EPSILON)
    if outcome.size(outcome.attack.low) < TOLERATED_SIZE:
        return None
    return Mitigation("train", epsilon=model.guarantee.epsilon / 2)
