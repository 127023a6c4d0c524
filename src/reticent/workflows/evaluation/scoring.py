"""Put an interview through a trial, and score it at several lengths."""

from collections.abc import Mapping, Sequence

import numpy as np

from reticent.arrays import Array, Floats, Sparse
from reticent.data.attribute import Attribute
from reticent.execution.threads import repeatable
from reticent.interview.catalogue import Catalogue
from reticent.interview.simulation import Interview, Transcripts, simulate
from reticent.measures import metrics
from reticent.measures.auc import attribute_auc
from reticent.measures.bootstrap import Bootstrap
from reticent.measures.calibration import class_calibration, number_calibration
from reticent.measures.leak import MIN_CLASS, measure_leak
from reticent.progress import stage
from reticent.workflows.evaluation.baseline import NoQuestions
from reticent.workflows.evaluation.observations import Examiner, Observations
from reticent.workflows.evaluation.results import ClassGuess, NumberGuess, Score, advantage
from reticent.workflows.evaluation.trial import Trial
from reticent.workflows.fitting import attributes_for, available_items
from reticent.workflows.settings import TrainSettings

BASELINE = "no questions"


class Judge:
    """Every interview meets the same users, ratings and resamples."""

    def __init__(self, trial: Trial, settings: TrainSettings) -> None:
        training = trial.training
        available = available_items(Catalogue.of(training), settings)
        available = np.ones(len(training.items), bool) if available is None else available
        self._trial, self._settings = trial, settings
        self._examiner = Examiner(trial, available)
        self._users = Bootstrap(trial.n_new, seed=settings.seed)
        self._ids = np.array(trial.respondents.users.ids[: trial.n_new], object)
        nothing = NoQuestions(training, attributes_for(training, settings), available)
        with stage("Scoring the baselines"):
            (seen,), transcripts = self._observe(nothing, [0])
            self._floor = self._per_user(seen)
            self.baseline = self._score(BASELINE, None, 0, seen, transcripts.matrix())

    def score(
        self, interview: Interview, lengths: Sequence[int], method: str, max_auc: float | None
    ) -> list[Score]:
        """An interview that ends early keeps its last score at the greater lengths."""
        records, transcripts = self._observe(interview, lengths)
        scores = []
        with stage("Attacking the transcripts", len(lengths)) as advance:
            for length, seen in zip(lengths, records, strict=True):
                scores.append(
                    self._score(method, max_auc, length, seen, transcripts.matrix(length))
                )
                advance()
        return scores

    def notes(self) -> list[str]:
        """What was sampled, and what could not be measured."""
        notes = list(self._trial.notes)
        if not self._trial.attributes:
            notes.append("The leak was not measured, as there are no attributes. Give --users.")
        notes += [
            f"The leak of {name} was not measured: it needs two classes with {MIN_CLASS} labelled "
            "users each, among both the new and the training users."
            for name, leak in self.baseline.leaks.items()
            if leak is None
        ]
        if self.baseline.lift is None:
            notes.append("Lift was not measured, as the popularity list hit no hidden liked item.")
        return notes

    def _observe(
        self, interview: Interview, lengths: Sequence[int]
    ) -> tuple[list[Observations], Transcripts]:
        trial, stars = self._trial, self._settings.answers == "stars"
        data = trial.respondents
        if not trial.attributes:  # then no attacker needs the training users' transcripts
            data = data.take_users(np.arange(trial.n_new))
        records = {length: Observations.empty(trial.n_new, trial.attributes) for length in lengths}
        transcripts = Transcripts(data)
        with repeatable(), stage("Interviewing users", len(data.users)) as advance:
            for step in simulate(interview, data, stars=stars, screens=max(lengths)):
                transcripts.record(step)
                reach = max(lengths) if step.last else step.screens
                due = [records[length] for length in lengths if step.screens <= length <= reach]
                if due and step.users[0] < trial.n_new:
                    self._examiner.examine(step.session, step.users[step.users < trial.n_new], due)
                for _ in range(len(step.users) * step.last):
                    advance()
        return list(records.values()), transcripts

    def _score(
        self, method: str, max_auc: float | None, length: int, seen: Observations, answers: Sparse
    ) -> Score:
        trial, users, seed = self._trial, self._users, self._settings.seed
        per_user = self._per_user(seen)
        over_baseline = advantage(users, per_user, self._floor)
        return Score(
            method=method,
            max_auc=max_auc,
            questions=length,
            items_asked=float(answers[: trial.n_new].sum()) / trial.n_new,
            ndcg=users.mean(seen.ndcg).estimate(),
            lift=over_baseline.lift,
            rmse=metrics.rmse(users, seen.squared_error, seen.predicted).estimate(),
            rmse_gain=over_baseline.rmse_gain,
            leaks={
                secret.name: measure_leak(answers, secret, seed=seed, held_out=trial.is_new).auc
                for secret in trial.attributes
            },
            guesses={
                secret.name: _guess(users, secret.take(trial.is_new), seen.exposures[secret.name])
                for secret in trial.attributes
                if np.isfinite(seen.exposures[secret.name]).all()
            },
            per_user=per_user,
        )

    def _per_user(self, seen: Observations) -> Mapping[str, Array]:
        columns: dict[str, Array] = {"user": self._ids, "ndcg": seen.ndcg}
        columns |= {"squared_error": seen.squared_error, "predicted": seen.predicted}
        for attribute in self._trial.attributes:
            parts = attribute.classes or ("mean", "std")
            for part, stated in zip(parts, seen.exposures[attribute.name].T, strict=True):
                columns[f"{attribute.name}:{part}"] = stated
        return columns


def _guess(users: Bootstrap, attribute: Attribute, stated: Floats) -> ClassGuess | NumberGuess:
    truth = attribute.values
    if attribute.numeric:
        means, stds = stated.T
        errors = metrics.number_errors(users, truth, means)
        return NumberGuess(
            auc=attribute_auc(attribute, means),
            mae=errors.mae.estimate(),
            rmse=errors.rmse.estimate(),
            mape=errors.mape.estimate(),
            calibration=number_calibration(truth, means, stds),
        )
    detection = metrics.class_detection(users, truth, metrics.most_raised(stated))
    return ClassGuess(
        auc=attribute_auc(attribute, stated),
        accuracy=metrics.accuracy(users, truth, stated.argmax(axis=1)).estimate(),
        precision=detection.precision.estimate(),
        recall=detection.recall.estimate(),
        f=detection.f.estimate(),
        calibration=class_calibration(truth, stated),
    )
