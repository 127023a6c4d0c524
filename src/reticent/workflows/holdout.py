"""How an interview does on users that it was not trained on."""

import math
from dataclasses import dataclass

from reticent.data.dataset import Dataset
from reticent.errors import LimitError, ReticentError
from reticent.progress import stage
from reticent.workflows.evaluation.results import Advantage, Score
from reticent.workflows.evaluation.scoring import Judge
from reticent.workflows.evaluation.trial import set_up_trial
from reticent.workflows.fitting import fit
from reticent.workflows.settings import TrainSettings


@dataclass(frozen=True, eq=False)
class Holdout:
    new_users: int
    protect: tuple[str, ...]
    baseline: Score
    score: Score
    unprotected: Score | None
    """The same interview without `protect`, if there is any."""
    protection: Advantage | None
    """The protected interview against the unprotected one, so a cost is negative."""
    notes: tuple[str, ...]

    def check(self, min_lift: float | None) -> None:
        """Raise LimitError if the interview is too weak, or clearly over its leak budget."""
        lift, budget = self.score.lift, self.score.max_auc
        if min_lift is not None and (lift is None or lift.value < min_lift):
            found = "could not be measured" if lift is None else f"is {lift:.3f}"
            raise LimitError(
                f"The lift over a popularity list {found}, and --min-lift asks for {min_lift:g}. "
                "Ask more questions, train on more ratings, or lower --min-lift."
            )
        for name in self.protect:
            if budget and (leak := self.score.leaks[name]) and leak.low > budget:
                raise LimitError(
                    f"On held-out users an attacker tells {name} with an AUC of {leak:.3f}, which "
                    f"is clearly over --max-auc {budget:g}. Ask fewer questions, or raise it."
                )


def check_min_lift(min_lift: float | None) -> None:
    """Before the slow work. No lift is below NaN, so that would pass anything."""
    if min_lift is not None and not (isinstance(min_lift, int | float) and math.isfinite(min_lift)):
        raise ReticentError(f"min_lift (--min-lift) can't be {min_lift!r}. Give 0.1 for 10%.")


def hold_out(data: Dataset, settings: TrainSettings) -> Holdout:
    """Train on 80% of the users, and interview the rest."""
    trial = set_up_trial(data, settings)
    judge, length = Judge(trial, settings), settings.length(data.scale)[0]

    def score(description: str, settings: TrainSettings) -> Score:
        with stage(description):
            budget = settings.max_auc if settings.protect else None
            return judge.score(fit(trial.training, settings), [length], settings.method, budget)[0]

    scored, unprotected = score("Testing on held-out users", settings), None
    if settings.protect:
        unprotected = score("Testing without protection", trial.unprotected(settings))
    return Holdout(
        new_users=trial.n_new,
        protect=trial.protected(settings),
        baseline=judge.baseline,
        score=scored,
        unprotected=unprotected,
        protection=scored.against(unprotected) if unprotected else None,
        notes=tuple(judge.notes()),
    )
