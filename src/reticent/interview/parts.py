"""What a `Model` is made of. It is apart from `Model` so that none of it is promised to users."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.catalogue import Catalogue, a_list
from reticent.data.schema import Schema
from reticent.interview.hand_off import HandOff
from reticent.interview.interviewer import Interviewer
from reticent.interview.settings import Settings
from reticent.interview.taste_clusters import ClusterFinder
from reticent.metrics.top_k import top
from reticent.privacy.guarantee import Guarantee
from reticent.ranking.evidence import SEEN, Answer, Evidence, Kind
from reticent.ranking.ranker import NO_INTERVIEW, InterviewSignal, Ranker, Ranking
from reticent.ranking.rerank import Reranker, eligible_items
from reticent.ranking.search import TitleIndex


@dataclass(frozen=True, eq=False)
class ModelParts:
    interviewer: Interviewer
    catalogue: Catalogue
    ranker: Ranker
    events: Mapping[str, float] = field(default_factory=dict)
    """The strength that each kind of event had in training, by its `event_key`."""
    stored_id: str | None = None
    """A loaded model keeps the id that it was saved with."""
    guarantee: Guarantee | None = None
    hand_off: HandOff | None = None

    @property
    def schema(self) -> Schema:
        return self.interviewer.schema

    @property
    def settings(self) -> Settings:
        return self.interviewer.settings

    def rank(self, evidence: Evidence) -> Ranking:
        return self.ranker.rank(evidence, self.interview(evidence))

    def interview(self, evidence: Evidence) -> InterviewSignal:
        """What the method adds to the ranker.

        It is not shown a history, which it would take for answers. Nor is it shown a dislike, which
        it would take for "seen", and so raise similar items.
        """
        kept = Kind.LIKE, Kind.UNKNOWN
        answers = {row: answer for row, answer in evidence.answers.items() if answer.kind in kept}
        if not (answers or evidence.favourites or evidence.categories):
            return NO_INTERVIEW
        if evidence.known or len(answers) < len(evidence.answers):
            evidence = Evidence(answers, {}, evidence.favourites, evidence.categories)
        return InterviewSignal(
            progress=min(len(answers) / self.settings.length, 1.0),
            likes=sum(answer.kind == Kind.LIKE for answer in evidence.with_favourites.values()),
            scores=self.interviewer.believe(evidence).scores(),
            prior=self._own_prior,
        )

    def vector(self, evidence: Evidence, ranking: Ranking) -> Floats | None:
        if self.hand_off is None:
            return None
        given = evidence.with_favourites
        if not evidence.categories and all(each.kind == Kind.SKIP for each in given.values()):
            return self.hand_off.mean.copy()
        return self.hand_off.vector(ranking, [row for row in given if given[row].kind in SEEN])

    @cached_property
    def has_wall(self) -> bool:
        """Whether the questions are the ranker's own best items, once the person has a corner.

        Few people have bought any one item, so what tells most is whatever is likeliest to get a
        yes. A leak budget covers only the method's own questions.
        """
        settings = self.settings
        adapts = settings.method == "mixture" and not settings.protect
        return adapts and self.schema.scale.implicit and len(self.catalogue.searchable) > 0

    def on_wall(self, evidence: Evidence) -> bool:
        if not self.has_wall:
            return False
        kinds = (answer.kind for answer in evidence.with_favourites.values())
        return bool(evidence.categories) or Kind.LIKE in kinds

    def screen(self, evidence: Evidence, available: Mask | None) -> list[int]:
        if not self.on_wall(evidence):
            return self.interviewer.screen(evidence, available)
        count = self.settings.left_on_screen(len(evidence.answers))
        if not count:
            return []
        is_open = eligible_items(evidence, available, self.schema.n_items) & self._askable
        is_open[list(evidence.by_item)] = False
        odds, _ = self.reranker.promoted(self.rank(evidence).odds, evidence, is_open)
        return list(top(odds, is_open, count).tolist())

    def answer_probabilities(self, evidence: Evidence, item: int) -> Mapping[Answer, float]:
        """How likely each answer to an open question is."""
        if not self.on_wall(evidence):
            return self.interviewer.believe(evidence).answer_probabilities(item)
        odds = self.rank(evidence).odds.item(item)
        return {Answer(Kind.UNKNOWN): 1 / (1 + odds), Answer(Kind.LIKE): odds / (1 + odds)}

    def current_name(self, category: str) -> str | None:
        """This model's name for a category, or for another model's taste cluster."""
        if self.catalogue.has_category(category):
            return category
        return self._cluster_finder.successor(category) if self.catalogue.clustered else None

    def category_positions(self, names: Iterable[object]) -> list[int]:
        current = [self.current_name(str(name)) or name for name in a_list(names, "categories")]
        return self.catalogue.category_positions(current)

    @cached_property
    def reranker(self) -> Reranker:
        return Reranker(
            self.ranker.tables.like_rates,
            self.schema.categories,
            has_quota=not self.catalogue.clustered,
            caps_unseen=not self.schema.scale.implicit,
        )

    @cached_property
    def title_index(self) -> TitleIndex:
        return TitleIndex(self.catalogue.titles, self.catalogue.searchable, self.catalogue.texts)

    @cached_property
    def id(self) -> str:
        if self.stored_id:
            return self.stored_id
        described = self.settings.stored(), self.interviewer.config.model_dump(by_alias=True)
        catalogue = self.catalogue
        items = catalogue.items.ids, catalogue.categories, catalogue.offered
        shown = catalogue.titles, catalogue.texts, catalogue.pictures, catalogue.links
        texts = list(map(list, [*shown, catalogue.prices]))
        digest = sha256(json.dumps([*described, *items, *texts, self.events]).encode())
        members = np.column_stack(self.schema.categories.nonzero()).astype(np.int64)
        for array in (members, catalogue.searchable, catalogue.works, catalogue.available):
            digest.update(b"" if array is None else array.tobytes())
        for part in self.interviewer, self.ranker, self.hand_off:
            for _, array in sorted(part.arrays().items() if part else ()):
                digest.update(np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def _cluster_finder(self) -> ClusterFinder:
        return ClusterFinder(self.catalogue, self.schema.categories)

    @cached_property
    def _own_prior(self) -> Floats:
        return np.maximum(self.interviewer.believe(Evidence()).scores(), 0)

    @cached_property
    def _askable(self) -> Mask:
        askable = np.zeros(self.schema.n_items, bool)
        askable[self.catalogue.searchable] = True
        return askable
