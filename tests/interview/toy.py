"""A whole interview method, kept as small as the contract allows.

It asks about the most liked items, and recommends the most liked items whatever the answers.
"""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from reticent.data.schema import Schema
from reticent.interview.evidence import Answer, Kind
from reticent.interview.interviewer import Interviewer
from reticent.interview.settings import Settings
from reticent.interview.stored import as_stored, stored_floats, stored_ints
from reticent.interview.targets import Targets, target_spans


class Config(BaseModel):
    prior_users: float = 1.0
    """Shrinks each item's like rate towards 0."""


def fit(cohort, settings, config):
    likes = cohort.shards.sum(_count_likes, cohort.scale)
    order, targets = np.argsort(-likes, kind="stable"), Targets.of(cohort)
    arrays = {
        "like_rates": likes / (cohort.count_users() + config.prior_users),
        "questions": order[cohort.askable[order]],
        "means": targets.means,
        "spreads": targets.spreads,
    }
    return load(as_stored(arrays), cohort.schema, settings, config)


def load(arrays, schema, settings, config):
    stored_floats(arrays, "like_rates", schema.n_items)
    stored_ints(arrays, "questions", range(schema.n_items), None)
    return MostLiked(schema, settings, config, dict(arrays))


def _count_likes(shard, scale):
    """This runs on each shard, perhaps on another machine, and the results are added."""
    return shard.ratings.keep(scale.liked(shard.ratings.values)).per_item()


@dataclass
class MostLiked(Interviewer):
    schema: Schema
    settings: Settings
    config: Config
    stored: dict

    def believe(self, evidence):
        return Prior(self.schema, self.stored)

    def screen(self, evidence, available):
        asked, size = len(evidence.answers), self.settings.per_screen
        questions = [
            item
            for item in self.stored["questions"].tolist()
            if item not in evidence.by_item and (available is None or available[item])
        ]
        return questions[: size - asked % size] if asked < self.settings.length else []

    def arrays(self):
        return self.stored


@dataclass
class Prior:
    """A `Belief`. A real one would depend on the evidence."""

    schema: Schema
    stored: dict

    def ratings(self, items):
        return np.full(len(items), self.schema.scale.like_above)

    def scores(self):
        return self.stored["like_rates"].astype(float)

    def exposure(self, attribute):
        span = target_spans(self.schema.attributes)[attribute]
        means, spreads = self.stored["means"][span], self.stored["spreads"][span]
        return means if self.schema.attributes[attribute] else np.r_[means, spreads]

    def vector(self):
        return np.empty(0)

    def answer_probabilities(self, item):
        liked = self.scores()[item]
        return {Answer(Kind.LIKE): liked, Answer(Kind.UNKNOWN): 1 - liked}
