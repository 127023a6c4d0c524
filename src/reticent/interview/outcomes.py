"""Learn from the interviews that real people shared: where they left, and how they answer."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import logsumexp

from reticent.arrays import Floats
from reticent.errors import ReticentError
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.kernels.answers import Reporting, answer_chances
from reticent.interview.parts import ModelParts
from reticent.ranking.evidence import Evidence, Kind, parse_reply
from reticent.reading.outcomes import SharedOutcome
from reticent.threads import single_threaded_blas

MIN_OUTCOMES = 30
MAX_OUTCOMES = 10_000


@dataclass(frozen=True)
class QuestionCounts:
    item: str
    shown: int
    skipped: int
    finished_early: int
    """How many people stopped with this question open."""


@dataclass(frozen=True)
class ModelCounts:
    model: str
    interviews: int
    finished_early: int
    shown: int
    skipped: int
    questions: list[QuestionCounts]
    """Those that lost most answers come first."""


def count_drop_outs(outcomes: Sequence[SharedOutcome]) -> list[ModelCounts]:
    """Skips and early finishes, by model and by question. The most used model comes first."""
    by_model = defaultdict(list)
    for outcome in outcomes:
        by_model[outcome.model].append(outcome)
    return sorted(map(_counts, by_model.values()), key=lambda counts: -counts.interviews)


def _counts(outcomes: list[SharedOutcome]) -> ModelCounts:
    left = Counter(item for it in outcomes for item in it.abandoned)
    shown = Counter(item for it in outcomes for item in it.answers) + left
    skipped = Counter(
        item for it in outcomes for item, said in it.answers.items() if said == "skip"
    )
    questions = [QuestionCounts(item, shown[item], skipped[item], left[item]) for item in shown]
    questions.sort(key=lambda question: -question.skipped - question.finished_early)
    early = sum(bool(outcome.abandoned) for outcome in outcomes)
    return ModelCounts(
        outcomes[0].model, len(outcomes), early, shown.total(), skipped.total(), questions
    )


def learn_from(parts: ModelParts, outcomes: Sequence[SharedOutcome]) -> ModelParts:
    """Recalibrate on the latest outcomes, or say why not."""
    log = logging.getLogger("reticent")
    people = [_evidence(parts, outcome) for outcome in outcomes[-MAX_OUTCOMES:]]
    people = [person for person in people if person.answers]
    if not isinstance(parts.interviewer, Mixture):
        obstacle = "only the mixture can be recalibrated"
    elif parts.settings.protect:
        obstacle = "that would change the questions whose leak --protect has measured"
    elif len(people) < MIN_OUTCOMES:
        obstacle = f"{len(people)} of them answer its items, and it takes {MIN_OUTCOMES}"
    else:
        with single_threaded_blas():
            mixture = recalibrated(parts.interviewer, people)
        seen = 1 - 0.8**mixture.config.seen_exponent
        odds = mixture.config.like_odds
        log.warning(
            f"Recalibrated on {len(people):,} interviews. A 20% chance of having seen an item is "
            f"now {seen:.0%}, and a 50% chance of then liking it is {odds / (1 + odds):.0%}."
        )
        return replace(parts, interviewer=mixture)
    log.warning(f"The interviews did not change the model: {obstacle}.")
    return parts


def _evidence(parts: ModelParts, outcome: SharedOutcome) -> Evidence:
    """What still fits the model, which may be newer than the outcome."""
    catalogue = parts.catalogue
    answers = {}
    for item, reply in outcome.answers.items():
        with suppress(ReticentError):
            if reply != "skip":
                answers[catalogue.row(item)] = parse_reply(reply, parts.schema.scale)
    favourites = {row for row in catalogue.rows(outcome.favourites).tolist() if row >= 0}
    picked = [at for at, name in enumerate(catalogue.categories) if name in outcome.categories]
    return Evidence(answers, {}, tuple(sorted(favourites)), tuple(picked)).by_work(catalogue.works)


def recalibrated(mixture: Mixture, people: Sequence[Evidence]) -> Mixture:
    """The mixture whose `seen_exponent` and `like_odds` make these people's answers likeliest.

    People have seen more than they rated, so the chances learnt from ratings are off.
    Which questions were asked depends only on earlier answers, so it drops out of the likelihood.
    """
    observed = [mixture.observations(person.by_item) for person in people]
    users = np.repeat(np.arange(len(people)), [each.items.size for each in observed])
    items, columns = np.unique(np.hstack([each.items[0] for each in observed]), return_inverse=True)
    columns = columns + len(items) * np.hstack([each.kinds[0] for each in observed])
    given = sp.csr_array(
        (np.ones(len(users)), (users, columns)), (len(people), Kind.SKIP * len(items))
    )
    openings = (mixture.opening.prior_of_one(it.favourites, it.categories) for it in people)
    priors = np.vstack([prior.log_weights for prior in openings])
    _, disliked, liked = np.hstack([mixture.likelihood.chances_of(item) for item in items])

    def loss(logs: Floats) -> float:
        seen_exponent, like_odds = np.exp(logs).tolist()
        how = Reporting(seen_exponent=seen_exponent, like_odds=like_odds)
        corrected = answer_chances(disliked, liked, how)
        log_chances = np.log(corrected).reshape(-1, priors.shape[1])
        # The standard normal prior keeps both factors near 1 where the answers say little.
        return float(logs @ logs / 2 - logsumexp(priors + given @ log_chances, axis=1).sum())

    best = minimize(loss, np.zeros(2), method="L-BFGS-B", bounds=[(-2.5, 2.5)] * 2, tol=1e-7)
    seen_exponent, like_odds = np.exp(best.x).round(3).tolist()
    config = mixture.config.model_copy(
        update={"seen_exponent": seen_exponent, "like_odds": like_odds}
    )
    return Mixture(mixture.parameters, mixture.schema, mixture.settings, config)
