"""Tell from a model file whether a person was in its training data (Homer et al. 2008).

Nobody is known to be missing from the real model's data, so a shadow of it is attacked instead. The
users are cut in three: members, who train the shadow; outsiders, who train nothing; and the
attacker's own data, which trains a reference. A member is someone whose history the shadow fits
better than the reference does.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler

from reticent.arrays import Floats, Ints
from reticent.attacks.outcome import Outcome, attack_features
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.execution.threads import repeatable
from reticent.interview.evidence import Answer, Evidence, Kind, parse_reply
from reticent.interview.interviewer import Belief, Interviewer
from reticent.measures.attackers import ALL_ATTACKERS, Attacker
from reticent.progress import stage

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


def infer_membership(
    data: Dataset,
    train: Callable[[Dataset], Interviewer],
    seed: int,
    attackers: Mapping[str, Attacker] = ALL_ATTACKERS,
) -> Membership | None:
    """The users must be in random order. None if they are too few to score."""
    members, outsiders, public = (np.arange(start, len(data.users), 3) for start in range(3))
    with stage("Training a shadow of the model"):
        shadow, reference = train(data.take_users(members)), train(data.take_users(public))
    targets = np.concatenate([members[:MOST_TARGETS], outsiders[:MOST_TARGETS]])
    popular = np.argsort(-data.ratings.take_users(public).per_item(), kind="stable")
    signals = _signals(data, targets, popular[:POPULAR_ITEMS], shadow, reference)
    features = sp.csr_array(StandardScaler().fit_transform(signals))

    is_member = np.isin(targets, members)
    secret = Attribute("membership", is_member.astype(float), ("outsider", "member"))
    lengths = data.ratings.per_user()[targets]
    outcome, _ = attack_features(features, secret, lengths, attackers, seed, ["member"])
    if outcome is None:
        return None
    rate = outcome.tail and outcome.tail.true_positive_rate
    return Membership(outcome, rate.value if rate else 0.0, len(members))


def _signals(
    data: Dataset, targets: Ints, popular: Ints, shadow: Interviewer, reference: Interviewer
) -> Floats:
    """Per target, how the models differ on their history: before any answer, and given all."""
    ratings = data.ratings
    unseen = dict.fromkeys(popular.tolist(), Answer(Kind.UNKNOWN))
    priors = shadow.believe(Evidence()), reference.believe(Evidence())
    rows = []
    with stage("Looking for members in the shadow", len(targets)) as advance, repeatable():
        for user in targets.tolist():
            items = ratings.items[ratings.span(user)][:LONGEST_HISTORY]
            values = ratings.values[ratings.span(user)][:LONGEST_HISTORY]
            replies = (parse_reply(value, data.scale) for value in values.tolist())
            answers = unseen | dict(zip(items.tolist(), replies, strict=True))
            posteriors = shadow.believe(Evidence(answers)), reference.believe(Evidence(answers))
            liked = items[data.scale.liked(values)]
            rows.append([_compare(*pair, items, values, liked) for pair in (priors, posteriors)])
            advance()
    return np.reshape(rows, (len(targets), -1))


def _compare(shadow: Belief, reference: Belief, items: Ints, values: Floats, liked: Ints) -> Floats:
    """Each sum is divided by its own spread, so that long and short histories compare."""
    predicted, expected = shadow.ratings(items), reference.ratings(items)
    residuals = values - expected
    alignments = (residuals - residuals.mean()) * (predicted - expected)
    chances = [np.maximum(belief.scores()[liked], 0) for belief in (shadow, reference)]
    ranked = (chances[0] > 0).astype(float) - (chances[1] > 0)
    both = (chances[0] > 0) & (chances[1] > 0)
    log_ratios = np.log(chances[0][both] / chances[1][both])
    scores = [
        terms.sum() / np.sqrt(terms @ terms + 1e-12) for terms in (alignments, log_ratios, ranked)
    ]
    return np.array([*scores, np.log(len(items))])
