"""Tell from a model file whether a person was in its training data (Homer et al. 2008).

Nobody is known to be missing from the real model's data, so a shadow of it is attacked instead. The
users are cut in three: members, who train the shadow; outsiders, who train nothing; and the
attacker's own data, which trains a reference. A member is someone whose history the shadow fits
better than the reference does.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler

from reticent.arrays import Floats, Ints
from reticent.auditing.commands import FIRST_EPSILON, Advice
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import Finding, auc_in_words
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.data.train_set import ShardedDataset
from reticent.errors import ReticentError
from reticent.interview.fitting import prepare
from reticent.interview.interviewer import Belief
from reticent.interview.model import parts_of
from reticent.interview.parts import ModelParts
from reticent.interview.train import fit
from reticent.metrics.attackers import ALL_ATTACKERS, Attacker
from reticent.metrics.outcome import Outcome, attack_features
from reticent.progress import stage
from reticent.ranking.evidence import Answer, Evidence, Kind, parse_reply
from reticent.threads import single_threaded_blas

SHADOW_USERS = 60_000
SHADOW_RATINGS = 3_000_000
MOST_TARGETS = 800
POPULAR_ITEMS = 300
LONGEST_HISTORY = 1000


@dataclass(frozen=True)
class Membership:
    outcome: Outcome
    """The AUC of telling members from outsiders. The control shuffles who is which."""
    caught: float
    """The share of members found while wrongly accusing one outsider in a hundred, or 0 if
    there are fewer outsiders than that."""
    shadow_users: int


def run(context: AuditContext) -> Iterator[Finding]:
    # A leak budget changes which questions are asked, not what the file stores about their users.
    assert context.model
    parts = parts_of(context.model)
    settings, guarantee = parts.settings.replace(protect=()), parts.guarantee
    needed = 3 * settings.min_users
    active = context.source.ratings.per_user() > 0
    if active.sum() < needed:
        raise SkippedError(f"Training a shadow of the model needs at least {needed} users.")

    def train(users: Dataset) -> ModelParts:
        try:
            return fit(prepare(ShardedDataset.of(users), settings), settings)
        except ReticentError:
            raise SkippedError("The model can't be trained on a third of this data.") from None

    sample = context.sample("The membership attack", active, SHADOW_USERS, SHADOW_RATINGS)
    with stage("Attacking the model's file"):
        found = context.results["membership"] = infer_membership(
            sample, train, context.settings.seed, {**ALL_ATTACKERS, **context.added_attackers}
        )
    if found is None:
        raise SkippedError("There are too few users to score the attack on.")
    context.check_limit("max_membership", "the AUC of membership", found.outcome)
    epsilon = guarantee.epsilon / 2 if guarantee else FIRST_EPSILON
    yield Finding.of(
        found.outcome,
        leak="The model's file shows who was in its training data",
        clear="No attacker told who was in the model's training data",
        detail=auc_in_words(found.outcome, "a member and an outsider")
        + " The attacker must know their whole histories. This was measured on a shadow model of "
        f"{found.shadow_users:,} users, and a model of more users usually shows less."
        + (
            f" The model's guarantee holds any attacker to {guarantee.max_auc:.2f}."
            if guarantee
            else ""
        ),
        remedy="The interview's page contains the model. Train with differential privacy, which "
        "needs many users, or keep the model behind the API.",
        population=found.shadow_users,
        advice=Advice("train", {"epsilon": epsilon}),
    )


def infer_membership(
    data: Dataset,
    train: Callable[[Dataset], ModelParts],
    seed: int,
    attackers: Mapping[str, Attacker] = ALL_ATTACKERS,
) -> Membership | None:
    """The users must be in random order. None if they are too few to score."""
    members, outsiders, public = (np.arange(start, len(data.users), 3) for start in range(3))
    with stage("Training a shadow of the model"):
        shadow, reference = train(data.take_users(members)), train(data.take_users(public))
    targets = np.concatenate([members[:MOST_TARGETS], outsiders[:MOST_TARGETS]])
    raters = data.ratings.take_users(public).per_item()
    signals = _signals(data, targets, raters, [shadow, reference])
    features = sp.csr_array(StandardScaler().fit_transform(signals))

    is_member = np.isin(targets, members)
    secret = Attribute("membership", is_member.astype(float), ("outsider", "member"))
    lengths = data.ratings.per_user()[targets]
    outcome = attack_features(features, secret, lengths, attackers, seed, ["member"])
    if outcome is None:
        return None
    rate = outcome.tail and outcome.tail.true_positive_rate
    return Membership(outcome, rate.value if rate else 0.0, len(members))


def _signals(data: Dataset, targets: Ints, raters: Ints, models: Sequence[ModelParts]) -> Floats:
    """Per target, how the models differ on their history: before any answer, and given all."""
    # A private model chooses its own catalogue, so the two may know different items.
    rows = np.array([model.catalogue.work_rows(data.items) for model in models])
    shared = np.flatnonzero((rows >= 0).all(axis=0))
    ratings = data.ratings.matrix(data.ratings.values)[targets][:, shared]
    rows, raters = rows[:, shared], raters[shared]
    popular = np.argsort(-raters, kind="stable")[:POPULAR_ITEMS]
    unseen = dict.fromkeys(popular.tolist(), Answer(Kind.UNKNOWN))
    # A member moves a rare item's parameters most, but noise for privacy drowns those first.
    weights = (raters + 10.0) ** np.array([[-0.5], [0], [0.5]])
    priors = [model.interviewer.believe(Evidence()) for model in models]
    prior_scores = _scores(priors, rows)
    signals = []
    with (
        stage("Looking for members in the shadow", len(targets)) as advance,
        single_threaded_blas(),
    ):
        for start, stop in pairwise(ratings.indptr):
            items, values = ratings.indices[start:stop], ratings.data[start:stop]
            replies = [parse_reply(v, data.scale) for v in values[:LONGEST_HISTORY].tolist()]
            answers = unseen | dict(zip(items.tolist(), replies, strict=False))
            posteriors = [
                model.interviewer.believe(Evidence({int(own[i]): a for i, a in answers.items()}))
                for model, own in zip(models, rows, strict=True)
            ]
            liked = items[data.scale.liked(values)]
            signals.append(
                np.r_[
                    _by_ratings(priors, rows[:, items], values, weights[:, items]),
                    _by_ratings(posteriors, rows[:, items], values, weights[:, items]),
                    _by_likes(prior_scores, liked, weights),
                    _by_likes(_scores(posteriors, rows), liked, weights),
                    np.log1p(len(items)),
                ]
            )
            advance()
    return np.array(signals)


def _scores(beliefs: Sequence[Belief], rows: Ints) -> Floats:
    return np.array([belief.scores()[own] for belief, own in zip(beliefs, rows, strict=True)])


def _by_ratings(beliefs: Sequence[Belief], rows: Ints, values: Floats, weights: Floats) -> Floats:
    """Whether the shadow's predictions depart from the reference's towards the true ratings."""
    shadow, reference = (belief.ratings(own) for belief, own in zip(beliefs, rows, strict=True))
    residuals = values - (shadow + reference) / 2
    residuals -= residuals.sum() / max(len(values), 1)
    return _z_scores(weights * residuals * (shadow - reference))


def _by_likes(scores: Floats, liked: Ints, weights: Floats) -> Floats:
    """Whether the shadow raises the liked items more than the others, or alone ranks them."""
    ranked = scores > 0
    both = ranked[0] & ranked[1]
    shadow, reference = np.where(both, scores, 1)
    log_ratios = np.log(shadow / reference)
    expected = both * (shadow + reference)
    residuals = -expected * both[liked].sum() / max(expected.sum(), 1e-12)
    residuals[liked] += 1
    only_one = ranked[:1, liked].astype(float) - ranked[1:, liked]
    terms = weights * residuals * log_ratios, log_ratios[None, liked], only_one
    return np.concatenate([_z_scores(each) for each in terms])


def _z_scores(terms: Floats) -> Floats:
    """Each row's sum over its own spread, so that long and short histories compare."""
    return np.asarray(terms.sum(axis=1) / np.sqrt(np.square(terms).sum(axis=1) + 1e-12))


ATTACK = Attack(
    run,
    method="A shadow model is trained with the model's settings on a third of the users, and "
    "attacked in its place. The control shuffles who is a member.",
    limit="max_membership",
    needs="model",
)
