"""A whole interview method, small enough to read in one go and to copy from.

It asks about the most liked items. For each answer, it has learnt how the users who gave it differ
from everyone else, in what they like and in their attributes. A belief adds those differences up.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel

from reticent.arrays import Array, Floats, Ints, Mask
from reticent.data.scale import Scale
from reticent.data.schema import Schema
from reticent.data.stored import as_stored, stored_floats, stored_ints
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.interviewer import Belief, Interviewer
from reticent.interview.settings import Settings
from reticent.interview.targets import Targets, target_spans
from reticent.ranking.evidence import Answer, Evidence, Kind

KINDS = (Kind.UNKNOWN, Kind.DISLIKE, Kind.LIKE)


class Config(BaseModel):
    prior_users: float = 10.0
    """Shrinks the effect of an answer that few users gave."""


def fit(train_set: TrainSet, settings: Settings, config: Config) -> Interviewer:
    likes, targets = train_set.shards.sum(_count_likes, train_set.scale), Targets.of(train_set)
    order = np.argsort(-likes, kind="stable")
    questions = order[train_set.askable[order]][: 4 * settings.length]
    users, sums = train_set.shards.sum(_sums_by_answer, questions, train_set.scale, targets)
    everyone = train_set.count_users()
    mean = np.r_[likes / everyone, np.zeros(len(targets.means))]
    arrays = {
        "questions": questions,
        "shares": users / everyone,
        "prior": np.r_[likes / everyone, targets.means],
        "effects": (sums - users[..., None] * mean) / (users[..., None] + config.prior_users),
        "spreads": targets.spreads,
    }
    return load(as_stored(arrays), train_set.schema, settings, config)


def load(
    arrays: Mapping[str, Array], schema: Schema, settings: Settings, config: Config
) -> Interviewer:
    """The `stored_` functions check shapes and ranges, since a file may be damaged."""
    questions = stored_ints(arrays, "questions", range(schema.n_items), None)
    n_targets = schema.n_targets
    width, shape = schema.n_items + n_targets, (len(questions), len(KINDS))
    return Toy(
        schema,
        settings,
        config,
        questions,
        stored_floats(arrays, "shares", *shape),
        stored_floats(arrays, "prior", width),
        stored_floats(arrays, "effects", *shape, width),
        stored_floats(arrays, "spreads", n_targets),
    )


# These two run on each shard, perhaps on another machine, and their results are added.
def _count_likes(shard: Shard, scale: Scale) -> Ints:
    return shard.ratings.keep(scale.liked(shard.ratings.values)).per_item()


def _sums_by_answer(
    shard: Shard, questions: Ints, scale: Scale, targets: Targets
) -> tuple[Floats, Floats]:
    """Per question and kind of answer: the users, and the sums of their likes and attributes."""
    ratings = shard.ratings
    kinds = ratings.matrix(Kind.DISLIKE + scale.liked(ratings.values).astype(int)).toarray()
    gave = (kinds[:, questions, None] == KINDS).astype(float)
    labelled, values = targets.counted(targets.rows(shard))
    deviations = (values - labelled * targets.base) * np.where(targets.numeric, targets.spreads, 1)
    return gave.sum(axis=0), np.einsum("uqk,uc->qkc", gave, np.c_[kinds == Kind.LIKE, deviations])


@dataclass
class Toy(Interviewer):
    schema: Schema
    settings: Settings
    config: Config
    questions: Ints
    shares: Floats
    prior: Floats
    """Each item's like rate, and then the attributes' means."""
    effects: Floats
    spreads: Floats

    def believe(self, evidence: Evidence) -> Belief:
        estimate = self.prior.copy()
        for at, item in enumerate(self.questions.tolist()):
            if item in evidence.by_item and evidence.by_item[item].kind in KINDS:
                estimate += self.effects[at, evidence.by_item[item].kind]
        return ToyBelief(self, estimate)

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        still_open = [
            item
            for item in self.questions.tolist()
            if item not in evidence.by_item and (available is None or available[item])
        ]
        return still_open[: self.settings.left_on_screen(len(evidence.answers))]

    def arrays(self) -> dict[str, Array]:
        names = "questions", "shares", "prior", "effects", "spreads"
        return as_stored({name: getattr(self, name) for name in names})

    def extended(self, schema: Schema) -> Interviewer:
        ends = np.full(schema.n_items - self.schema.n_items, self.schema.n_items)
        prior = np.insert(self.prior, ends, 0)
        effects = np.insert(self.effects, ends, 0, axis=2)
        return replace(self, schema=schema, prior=prior, effects=effects)


@dataclass
class ToyBelief(Belief):
    toy: Toy
    estimate: Floats

    def ratings(self, items: Ints) -> Floats:
        return np.full(len(items), self.toy.schema.scale.like_above)

    def scores(self) -> Floats:
        return self.estimate[: self.toy.schema.n_items].clip(0, 1)

    def exposure(self, attribute: str) -> Floats:
        schema = self.toy.schema
        span = target_spans(schema.attributes)[attribute]
        means = self.estimate[schema.n_items :][span]
        if not schema.attributes[attribute]:
            return np.r_[means, self.toy.spreads[span]]
        return means.clip(1e-6) / means.clip(1e-6).sum()

    def answer_probabilities(self, item: int) -> Mapping[Answer, float]:
        shares = self.toy.shares[self.toy.questions.tolist().index(item)]
        return {Answer(kind): float(shares[kind]) for kind in KINDS}
