"""Interview the held-out users, and score the interview at several lengths."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from reticent.arrays import Array, Floats, Ints
from reticent.data.attribute import Attribute
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.variants import by_work
from reticent.interview.evaluation.ease import Ease
from reticent.interview.evaluation.split import Split
from reticent.interview.evaluation.user_scores import (
    OwnScores,
    PopularityBaseline,
    SessionScorer,
    UserScores,
)
from reticent.interview.model import Model, parts_of
from reticent.interview.opening import Openings, simulate_choices
from reticent.interview.options import Interview
from reticent.interview.parts import ModelParts
from reticent.interview.session import Session
from reticent.interview.settings import Settings
from reticent.interview.simulation import Round, model_rounds, session_rounds
from reticent.interview.transcripts import NO_ITEM, Transcripts
from reticent.metrics import metrics
from reticent.metrics.auc import MIN_CLASS, attribute_auc
from reticent.metrics.estimate import Bootstrap, Estimate
from reticent.metrics.leak import held_out_leak
from reticent.metrics.metrics import class_calibration, number_calibration
from reticent.metrics.scores import ClassMetrics, NumberMetrics, Score, advantage
from reticent.progress import stage
from reticent.threads import blocks, in_order, single_threaded_blas

BASELINE = "no questions"
# Bounds the sessions that are alive at a time.
USERS_PER_BLOCK = 2048
# (categories, favourites). Users name favourites from their own ratings, which flatters.
OPENINGS = ((3, 0), (3, 3))
# (new, training). After an opening no two users share an interview, so fewer are put through one.
OPENING_USERS = (3000, 2500)


class Evaluator:
    """Every interview meets the same users, ratings and resamples."""

    def __init__(self, split: Split, settings: Settings, ease: Ease | None = None) -> None:
        self._split = split
        self._settings = settings
        self._opening_split = split.sample(*OPENING_USERS)
        self._scorer = SessionScorer(split)
        self._users = Bootstrap(split.n_new, seed=settings.seed)
        self._ids = np.array(split.respondents.users.ids[: split.n_new], object)
        with stage("Scoring the baselines"), single_threaded_blas():
            (seen,), transcripts = self._observe(PopularityBaseline(split), [0])
            self._ease = ease or Ease(split)
            self._floor = self._per_user(seen)
            self.baseline = self._score(BASELINE, None, 0, seen, transcripts)

    def score(
        self,
        interview: Interview,
        lengths: Sequence[int],
        method: str,
        max_auc: float | None,
        own_scores: bool = False,
    ) -> list[Score]:
        """An interview that ends early keeps its last score at the greater lengths.

        With `own_scores`, items are ranked by the method alone, and not by the ranker.
        """
        records, transcripts = self._observe(interview, lengths, own_scores=own_scores)
        scores = []
        with stage("Attacking the transcripts", len(lengths)) as advance:
            for length, seen in zip(lengths, records, strict=True):
                scores.append(self._score(method, max_auc, length, seen, transcripts))
                advance()
        return [*scores[:-1], replace(scores[-1], ease_lift=self._ease_lift(transcripts))]

    def score_openings(
        self, interview: Interview, method: str, max_auc: float | None
    ) -> list[Score]:
        """The whole interview after each of OPENINGS, as far as the model offers them."""
        if (model := self._own(interview)) is None:
            return []
        if self._opening_split is not self._split:
            return self._for_openings.score_openings(interview, method, max_auc)
        data = self._split.respondents
        ratings = self._over_items_of(model, data.ratings)
        length = self._settings.questions
        catalogue = model.catalogue
        has_categories = bool(catalogue.offered)
        has_search = bool(len(catalogue.searchable))
        possible = {(picked * has_categories, named * has_search) for picked, named in OPENINGS}
        scores = []
        keys = user_keys(data.users)
        for counts in sorted(possible - {(0, 0)}):
            openings = simulate_choices(
                keys, ratings, model.schema, catalogue, counts, self._settings.seed
            )
            (alone, seen), transcripts = self._observe(interview, [0, length], openings)
            before, after = (self._users.mean(each.ndcg) for each in (alone, seen))
            score = replace(
                self._score(method, max_auc, length, seen, transcripts),
                categories=counts[0],
                favourites=counts[1],
                opening_lift=self._lift(alone.ndcg),
                questions_add=(after / before - 1).estimate(),
                ease_lift=self._ease_lift(transcripts),
            )
            scores.append(score)
        return scores

    @cached_property
    def _for_openings(self) -> "Evaluator":
        return Evaluator(self._opening_split, self._settings, self._ease)

    def _ease_lift(self, transcripts: Transcripts) -> Estimate | None:
        return self._lift(self._ease.ndcgs(self._split, transcripts))

    def _lift(self, ndcgs: Floats) -> Estimate | None:
        return (self._users.mean(ndcgs) / self._users.mean(self._floor["ndcg"]) - 1).estimate()

    def notes(self) -> list[str]:
        """What was sampled, and what could not be measured."""
        notes = list(self._split.notes)
        if (sample := self._opening_split) is not self._split:
            notes.append(
                f"Any opening is tested on {sample.n_new:,} new users, by attackers who learn from "
                f"{np.count_nonzero(~sample.is_new):,} training users."
            )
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
        self,
        interview: Interview,
        lengths: Sequence[int],
        openings: Openings | None = None,
        own_scores: bool = False,
    ) -> tuple[list[UserScores], Transcripts]:
        split = self._split
        records = {length: UserScores.empty(split.n_new, split.attributes) for length in lengths}
        # Only attackers need the transcripts of training users.
        users = np.arange(len(split.respondents.users) if split.attributes else split.n_new)
        pieces = [users[piece] for piece in blocks(len(users), USERS_PER_BLOCK)]

        def observe(block: Ints) -> Transcripts:
            for now, session_of in self._rounds(
                interview, block, max(lengths), openings, own_scores
            ):
                due = [records[length] for length in lengths if length == now.screens]
                self._record(now, session_of, block, due)
            # An interview that ended early keeps its last score.
            due = [records[length] for length in lengths if length > now.screens]
            self._record(now, session_of, block, due)
            return now.transcripts.take(now.groups)

        # Someone else's method may not be safe on threads.
        observed = in_order(observe, pieces) if self._own(interview) else map(observe, pieces)
        parts = []
        with single_threaded_blas(), stage("Interviewing users", len(pieces)) as advance:
            for part in observed:
                parts.append(part)
                advance()
        transcripts = Transcripts.stacked(parts)
        if (model := self._own(interview)) is not None and model.guarantee:
            rows = np.append(split.training.catalogue.work_rows(model.catalogue.items), NO_ITEM)
            favourites = rows[transcripts.favourites]
            transcripts = replace(transcripts, items=rows[transcripts.items], favourites=favourites)
        return list(records.values()), transcripts

    def _rounds(
        self,
        interview: Interview,
        users: Ints,
        screens: int,
        openings: Openings | None,
        own_scores: bool,
    ) -> Iterator[tuple[Round, Callable[[int], Any]]]:
        """Each round, with a way to get the session of any of its groups."""
        data = self._split.respondents.take_users(users)
        if (model := self._own(interview)) is None:
            for now, sessions in session_rounds(interview, data, self._settings.stars, screens):
                yield now, sessions.__getitem__
        else:  # in bulk, with a session only where one is scored
            ratings = self._over_items_of(model, data.ratings)
            theirs = openings and openings.take(users)
            for now in model_rounds(model, ratings, screens, theirs, data.scale):
                yield now, partial(_session, model, now.transcripts, own_scores)

    def _own(self, interview: Interview) -> ModelParts | None:
        """The parts of a model that was fitted on this split, exactly or privately."""
        if not isinstance(interview, Model):
            return None
        parts = parts_of(interview)
        is_private = parts.guarantee is not None and self._settings.epsilon is not None
        return (
            parts if is_private or parts.catalogue.items is self._split.respondents.items else None
        )

    def _over_items_of(self, model: ModelParts, ratings: Ratings) -> Ratings:
        """A private model has only the items that it may name, in an order of its own."""
        if not model.guarantee:
            return ratings
        rows = model.catalogue.work_rows(self._split.respondents.items)
        return by_work(ratings.keep(rows[ratings.items] >= 0), rows, model.schema.n_items)

    def _record(
        self, now: Round, session_of: Callable[[int], Any], users: Ints, due: Sequence[UserScores]
    ) -> None:
        for group, members in enumerate(now.members() if due else ()):
            if len(new := users[members][users[members] < self._split.n_new]):
                self._scorer.record(session_of(group), new, due)

    def _score(
        self,
        method: str,
        max_auc: float | None,
        length: int,
        seen: UserScores,
        transcripts: Transcripts,
    ) -> Score:
        split = self._split
        users = self._users
        seed = self._settings.seed
        answers = transcripts.features(split.respondents.scale, length)
        per_user = self._per_user(seen)
        over_baseline = advantage(users, per_user, self._floor)
        return Score(
            method=method,
            max_auc=max_auc,
            questions=length,
            items_asked=float(transcripts.asked(length)[: split.n_new].sum()) / split.n_new,
            ndcg=users.mean(seen.ndcg).estimate(),
            lift=over_baseline.lift,
            rmse=metrics.rmse(users, seen.squared_error, seen.predicted).estimate(),
            rmse_gain=over_baseline.rmse_gain,
            leaks={
                secret.name: held_out_leak(answers, secret, split.is_new, seed)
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

    def _per_user(self, seen: UserScores) -> Mapping[str, Array]:
        columns: dict[str, Array] = {"user": self._ids, "ndcg": seen.ndcg}
        columns |= {"squared_error": seen.squared_error, "predicted": seen.predicted}
        for attribute in self._split.attributes:
            parts = attribute.classes or ("mean", "std")
            for part, stated in zip(parts, seen.exposures[attribute.name].T, strict=True):
                columns[f"{attribute.name}:{part}"] = stated
        return columns


def _session(
    model: ModelParts, transcripts: Transcripts, own_scores: bool, row: int
) -> Session | OwnScores:
    session = Session(model, transcripts.evidence(row), model.catalogue.stock)
    return OwnScores(session) if own_scores else session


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
