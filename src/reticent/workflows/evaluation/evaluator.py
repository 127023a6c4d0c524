"""Interview the held-out users, and score the interview at several lengths."""

from collections.abc import Mapping, Sequence

import numpy as np

from reticent.arrays import Array, Floats, Ints
from reticent.data.attribute import Attribute
from reticent.execution.threads import blocks, repeatable
from reticent.interview.model import Model, parts_of
from reticent.interview.settings import Settings
from reticent.interview.simulation import Interview, session_rounds, simulate
from reticent.interview.transcripts import Transcripts
from reticent.measures import metrics
from reticent.measures.auc import attribute_auc
from reticent.measures.bootstrap import Bootstrap
from reticent.measures.calibration import class_calibration, number_calibration
from reticent.measures.leak import MIN_CLASS, measure_leak
from reticent.measures.scores import ClassMetrics, NumberMetrics, Score, advantage
from reticent.progress import stage
from reticent.workflows.evaluation.baseline import PopularityBaseline
from reticent.workflows.evaluation.observations import Observations, SessionScorer
from reticent.workflows.evaluation.split import Split

BASELINE = "no questions"
# Bounds the sessions that are alive at a time.
USERS_PER_BLOCK = 2048


class Evaluator:
    """Every interview meets the same users, ratings and resamples."""

    def __init__(self, split: Split, settings: Settings) -> None:
        self._split, self._settings = split, settings
        self._scorer = SessionScorer(split)
        self._users = Bootstrap(split.n_new, seed=settings.seed)
        self._ids = np.array(split.respondents.users.ids[: split.n_new], object)
        with stage("Scoring the baselines"):
            (seen,), transcripts = self._observe(PopularityBaseline(split), [0])
            self._floor = self._per_user(seen)
            self.baseline = self._score(BASELINE, None, 0, seen, transcripts)

    def score(
        self, interview: Interview, lengths: Sequence[int], method: str, max_auc: float | None
    ) -> list[Score]:
        """An interview that ends early keeps its last score at the greater lengths."""
        records, transcripts = self._observe(interview, lengths)
        scores = []
        with stage("Attacking the transcripts", len(lengths)) as advance:
            for length, seen in zip(lengths, records, strict=True):
                scores.append(self._score(method, max_auc, length, seen, transcripts))
                advance()
        return scores

    def notes(self) -> list[str]:
        """What was sampled, and what could not be measured."""
        notes = list(self._split.notes)
        if not self._split.attributes:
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
        split, parts = self._split, []
        records = {length: Observations.empty(split.n_new, split.attributes) for length in lengths}
        # Only attackers need the training users' transcripts, and a model gives those in bulk.
        total = len(split.respondents.users) if split.attributes else split.n_new
        ours = (
            isinstance(interview, Model)
            and parts_of(interview).catalogue is split.training.catalogue
        )
        in_sessions = blocks(split.n_new if ours else total, USERS_PER_BLOCK)
        with repeatable(), stage("Interviewing users", len(in_sessions)) as advance:
            for block in in_sessions:
                parts.append(self._interview(interview, np.arange(total)[block], records))
                advance()
            if ours and isinstance(interview, Model):
                others = split.respondents.ratings.take_users(np.arange(split.n_new, total))
                model = parts_of(interview)
                parts.append(simulate(model.interviewer, others, model.catalogue.available))
        return list(records.values()), Transcripts.stacked(parts)

    def _interview(
        self, interview: Interview, users: Ints, records: Mapping[int, Observations]
    ) -> Transcripts:
        """Take these users through real sessions, and record the new ones at each length."""
        data, n_new = self._split.respondents.take_users(users), self._split.n_new

        def record(lengths: Sequence[int]) -> None:
            for session, members in zip(sessions, now.members(), strict=True):
                if lengths and users[members[0]] < n_new:
                    new = users[members][users[members] < n_new]
                    self._scorer.record(session, new, [records[length] for length in lengths])

        for now, sessions in session_rounds(interview, data, self._settings.stars, max(records)):  # noqa: B007
            record([length for length in records if length == now.screens])
        record([length for length in records if length > now.screens])
        return now.transcripts.take(now.groups)

    def _score(
        self,
        method: str,
        max_auc: float | None,
        length: int,
        seen: Observations,
        transcripts: Transcripts,
    ) -> Score:
        split, users, seed = self._split, self._users, self._settings.seed
        answers = transcripts.features(split.respondents.scale, length)
        per_user = self._per_user(seen)
        over_baseline = advantage(users, per_user, self._floor)
        return Score(
            method=method,
            max_auc=max_auc,
            questions=length,
            items_asked=float(answers[: split.n_new].sum()) / split.n_new,
            ndcg=users.mean(seen.ndcg).estimate(),
            lift=over_baseline.lift,
            rmse=metrics.rmse(users, seen.squared_error, seen.predicted).estimate(),
            rmse_gain=over_baseline.rmse_gain,
            leaks={
                secret.name: measure_leak(answers, secret, seed=seed, held_out=split.is_new).auc
                for secret in split.attributes
            },
            guesses={
                secret.name: _guess_metrics(
                    users, secret.take(split.is_new), seen.exposures[secret.name]
                )
                for secret in split.attributes
                if np.isfinite(seen.exposures[secret.name]).all()
            },
            per_user=per_user,
        )

    def _per_user(self, seen: Observations) -> Mapping[str, Array]:
        columns: dict[str, Array] = {"user": self._ids, "ndcg": seen.ndcg}
        columns |= {"squared_error": seen.squared_error, "predicted": seen.predicted}
        for attribute in self._split.attributes:
            parts = attribute.classes or ("mean", "std")
            for part, stated in zip(parts, seen.exposures[attribute.name].T, strict=True):
                columns[f"{attribute.name}:{part}"] = stated
        return columns


def _guess_metrics(
    users: Bootstrap, attribute: Attribute, stated: Floats
) -> ClassMetrics | NumberMetrics:
    truth = attribute.values
    if attribute.numeric:
        means, stds = stated.T
        errors = metrics.number_errors(users, truth, means)
        return NumberMetrics(
            auc=attribute_auc(attribute, means),
            mae=errors.mae.estimate(),
            rmse=errors.rmse.estimate(),
            mape=errors.mape.estimate(),
            calibration=number_calibration(truth, means, stds),
        )
    detection = metrics.class_detection(users, truth, metrics.most_raised(stated))
    return ClassMetrics(
        auc=attribute_auc(attribute, stated),
        accuracy=metrics.accuracy(users, truth, stated.argmax(axis=1)).estimate(),
        precision=detection.precision.estimate(),
        recall=detection.recall.estimate(),
        f=detection.f.estimate(),
        calibration=class_calibration(truth, stated),
    )
