"""The most useful interview that keeps every attacker under a leak budget.

The attackers are those retrained on the transcripts, and the model's own predictor, which every
visitor downloads. Each question is penalized for what it tells, and the lowest penalty that holds
is searched for. Those questions were picked with the same labels that test them, which flatters
them. So the search keeps a margin, and its result is confirmed on users whose labels had no part
in the choice. The opening then gets whatever is left of the budget.
"""

import logging
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from math import hypot
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from reticent.arrays import Floats
from reticent.data.attribute import Attribute
from reticent.data.catalogue import Catalogue
from reticent.data.train_set import Shard, TrainSet
from reticent.errors import LimitError, ReticentError
from reticent.interview.interviewer import Interviewer, implementation_of
from reticent.interview.opening import USUAL_CHOICES, Openings, simulate_choices
from reticent.interview.settings import Settings
from reticent.interview.simulation import simulate
from reticent.interview.targets import category_information
from reticent.interview.transcripts import Transcripts
from reticent.metrics.attackers import ALL_ATTACKERS, LINEAR, Attacker
from reticent.metrics.auc import MIN_CLASS, attribute_auc
from reticent.metrics.estimate import Z_95, Estimate
from reticent.metrics.leak import cross_predict
from reticent.progress import stage

PENALTIES = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
# Most budgets need a high penalty, which leaves few candidates and so is quick to simulate.
FIRST_PENALTY = 8.0
# Here the gain only breaks ties, so the questions are the least telling that there are.
LAST_PENALTY = 1000.0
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

    def draft(self, labelled: TrainSet, penalty: float) -> Interviewer:
        """Learns from the labels of these users alone. Its exposure need not be calibrated."""

    def fit(self, penalty: float) -> Interviewer: ...


class _Test(NamedTuple):
    users: TrainSet
    interviewer: Interviewer
    choices: Catalogue | None = None
    """What the users choose their opening from, if they give one."""
    asks: bool = True


class _WorstLeak(NamedTuple):
    auc: Estimate
    attribute: str


def fit_within_budget(
    trainer: PenalizedTrainer, train_set: TrainSet, catalogue: Catalogue, settings: Settings
) -> tuple[Interviewer, Catalogue]:
    """The interview, and the catalogue with as much of its opening as fits."""
    max_auc = settings.max_auc
    with stage("Searching for questions that keep the secret") as advance:
        search = _Search(trainer, train_set, settings, advance)
        penalty, (auc, name) = search.confirmed_penalty()
        choices = replace(catalogue, offered=(), searchable=catalogue.searchable[:0])
        # A private model's made-up users give away far less in an opening than real ones do.
        can_confirm = settings.epsilon is None
        if can_confirm and auc.value - 0.5 <= search.room(auc) and search.holds(penalty):
            choices = search.widest_opening(penalty, catalogue) or choices
    if auc.high - auc.value > max_auc - 0.5:
        logging.getLogger("reticent").warning(
            f"The leak of {name} measures {auc:.3f}, so these users are too few to confirm a "
            f"budget of {max_auc:g}."
        )
    return trainer.fit(penalty), choices


class _Search:
    """Measures the leak of drafts of the interview. No draft or leak is worked out twice."""

    def __init__(
        self,
        trainer: PenalizedTrainer,
        train_set: TrainSet,
        settings: Settings,
        advance: Callable[[], object],
    ) -> None:
        self._train_set = train_set
        self._settings = settings
        self._advance = advance
        self._sampled = MOST_SIMULATED / train_set.count_users()
        self._everyone = self._sample(train_set)
        self._draft = cache(trainer.draft)
        self._leaks: dict[tuple[float, Catalogue | None, bool], Estimate] = {}

    def confirmed_penalty(self) -> tuple[float, _WorstLeak]:
        """The lowest penalty that holds when each half of the users tests the other's draft."""
        settings = self._settings
        lowest = _lowest(self.holds)
        if lowest == len(PENALTIES) - 1:
            # The leak has a floor inside the margin, so the highest penalties would buy nothing.
            lowest = _lowest(lambda penalty: self._leak(penalty).value <= settings.max_auc)
        first = self._train_set.part(*HALF, settings.seed)
        second = self._train_set.without_part(*HALF, settings.seed)
        for penalty in (*PENALTIES[lowest:], LAST_PENALTY):
            by_first = self._draft(first, penalty)
            by_second = self._draft(second, penalty)
            crossed = [_Test(self._sample(first), by_second), _Test(self._sample(second), by_first)]
            worst = _worst(crossed, settings, ALL_ATTACKERS)
            if worst.auc.low <= settings.max_auc:
                return penalty, worst
        raise LimitError(
            f"Even with the least telling questions, an attacker tells {worst.attribute} with an "
            f"AUC of {worst.auc:.3f}, over --max-auc {settings.max_auc:g}. "
            "Ask fewer questions, or raise the budget."
        )

    def widest_opening(self, penalty: float, whole: Catalogue) -> Catalogue | None:
        information = category_information(self._everyone, self._settings.protect)
        widening = _openings_to_try(whole, information)
        likely = list(takewhile(partial(self._may_hold, penalty), widening))
        return next((choices for choices in reversed(likely) if self.holds(penalty, choices)), None)

    def holds(self, penalty: float, choices: Catalogue | None = None) -> bool:
        auc = self._leak(penalty, choices)
        return auc.value - 0.5 <= self.room(auc)

    def room(self, auc: Estimate) -> float:
        """How far over 0.5 a figure with this much noise may lie."""
        budget = self._settings.max_auc - 0.5
        standard_error = (auc.high - auc.value) / Z_95
        return budget - min(standard_error, WIDEST_MARGIN * budget)

    def _may_hold(self, penalty: float, choices: Catalogue) -> bool:
        """Quicker, with no interviews. On the probit scale, independent leaks add like vectors."""
        questions = self._leak(penalty)
        opening = self._leak(penalty, choices, asks=False)
        together = ndtr(hypot(ndtri(questions.value), ndtri(opening.value)))
        return bool(together - 0.5 <= self.room(questions))

    def _leak(
        self, penalty: float, choices: Catalogue | None = None, asks: bool = True
    ) -> Estimate:
        key = penalty, choices, asks
        if key not in self._leaks:
            self._advance()
            test = _Test(self._everyone, self._draft(self._train_set, penalty), choices, asks)
            self._leaks[key] = _worst([test], self._settings, LINEAR).auc
        return self._leaks[key]

    def _sample(self, users: TrainSet) -> TrainSet:
        return users.part(0, self._sampled, "judges", self._settings.seed)


def _lowest(passes: Callable[[float], bool]) -> int:
    """The position of the lowest penalty that passes, or else of the last."""
    first = PENALTIES.index(FIRST_PENALTY)
    ends = (0, first) if passes(FIRST_PENALTY) else (first + 1, len(PENALTIES) - 1)
    return bisect_left(PENALTIES, True, *ends, key=passes)


def check_can_protect(method: str) -> None:
    if not hasattr(implementation_of(method), "PenalizedTrainer"):
        raise ReticentError(
            f"The method {method!r} can't protect an attribute. Use the mixture or a tree."
        )


def penalized_trainer(train_set: TrainSet, settings: Settings, config: Any) -> PenalizedTrainer:
    check_can_protect(settings.method)
    module: Any = implementation_of(settings.method)
    trainer: PenalizedTrainer = module.PenalizedTrainer(train_set, settings, config)
    return trainer


def _openings_to_try(whole: Catalogue, information: Floats) -> Iterator[Catalogue]:
    """The less telling half of the categories, all of them, and then search too.

    With fewer to choose from, people pick what they hardly care for, and their lists get worse.
    """
    least_telling = sorted(whole.offered, key=information.item)
    for count in sorted({len(least_telling) // 2, len(least_telling)} - {0, 1}):
        kept = tuple(category for category in whole.offered if category in least_telling[:count])
        yield replace(whole, offered=kept, searchable=whole.searchable[:0])
    yield whole


def _worst(
    tests: Sequence[_Test], settings: Settings, attackers: Mapping[str, Attacker]
) -> _WorstLeak:
    """The attribute that leaks most to any attacker, with its mean AUC over the tests."""
    retrained: dict[str, list[Estimate]] = {name: [] for name in settings.protect}
    own: dict[str, list[Estimate]] = {name: [] for name in settings.protect}
    for users, interviewer, choices, asks in tests:
        results = users.shards.gather(_interviewed, interviewer, choices, asks)
        transcripts, labels, guesses = zip(*results, strict=True)
        features = Transcripts.stacked(transcripts).features(users.scale)
        for name in settings.protect:
            values = np.concatenate([shard[name] for shard in labels])
            guess = np.concatenate([shard[name] for shard in guesses])
            secret = Attribute(name, values, users.attributes[name])
            leak = cross_predict(features, secret, seed=settings.seed, attackers=attackers, folds=3)
            own_auc = attribute_auc(secret, guess[:, 0] if secret.numeric else guess)
            if leak is None or own_auc is None:
                raise ReticentError(
                    f"There are too few labels to protect {name}. In each half of the users, "
                    f"it needs two classes of at least {MIN_CLASS} labelled users each."
                )
            retrained[name].append(leak.auc)
            own[name].append(own_auc)
    leaks = (_WorstLeak(_mean(aucs[name]), name) for aucs in (retrained, own) for name in aucs)
    return max(leaks, key=lambda leak: leak.auc.value)


def _interviewed(
    shard: Shard, interviewer: Interviewer, choices: Catalogue | None, asks: bool
) -> tuple[Transcripts, Mapping[str, Floats], Mapping[str, Floats]]:
    """The users' transcripts, their labels, and the model's own guesses at those."""
    openings = Openings.empty(len(shard.keys))
    settings = interviewer.settings
    if choices is not None:
        schema = interviewer.schema
        openings = simulate_choices(
            shard.keys, shard.ratings, schema, choices, USUAL_CHOICES, settings.seed
        )
    results = (
        simulate(interviewer, shard.ratings, openings)
        if asks
        else Transcripts.from_openings(openings)
    )
    return results, shard.labels, interviewer.attribute_guesses(results, settings.protect)


def _mean(aucs: Sequence[Estimate]) -> Estimate:
    value = sum(auc.value for auc in aucs) / len(aucs)
    margin = float(np.linalg.norm([auc.high - auc.value for auc in aucs])) / len(aucs)
    return Estimate(value, max(value - margin, 0.5), value + margin)
