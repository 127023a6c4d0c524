"""What a `Model` is made of. It is apart from `Model` so that none of it is promised to users."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from reticent.arrays import Floats
from reticent.data.catalogue import Catalogue
from reticent.data.schema import Schema
from reticent.interview.interviewer import Interviewer
from reticent.interview.settings import Settings
from reticent.privacy.guarantee import Guarantee
from reticent.ranking.evidence import Evidence
from reticent.ranking.rerank import Ranker, novelty_discounts
from reticent.ranking.search import TitleIndex


@dataclass(frozen=True, eq=False)
class ModelParts:
    interviewer: Interviewer
    catalogue: Catalogue
    max_unseen: int | None = 3
    """How many items that were just marked "not seen" may be recommended. None is any number."""
    stored_id: str | None = None
    """A loaded model keeps the id that it was saved with."""
    guarantee: Guarantee | None = None

    @property
    def schema(self) -> Schema:
        return self.interviewer.schema

    @property
    def settings(self) -> Settings:
        return self.interviewer.settings

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.schema.categories, self.max_unseen)

    @cached_property
    def novelty_discounts(self) -> Floats:
        return novelty_discounts(self.interviewer.believe(Evidence()).scores())

    @cached_property
    def title_index(self) -> TitleIndex:
        return TitleIndex(self.catalogue.titles, self.catalogue.searchable, self.catalogue.texts)

    @cached_property
    def id(self) -> str:
        if self.stored_id:
            return self.stored_id
        described = self.settings.model_dump(), self.interviewer.config.model_dump(by_alias=True)
        catalogue = self.catalogue
        items = catalogue.items.ids, catalogue.categories, catalogue.offered
        digest = sha256(json.dumps([*described, *items]).encode())
        members = np.column_stack(self.schema.categories.nonzero()).astype(np.int64)
        for array in (members, catalogue.searchable, catalogue.works):
            digest.update(b"" if array is None else array.tobytes())
        for _, array in sorted(self.interviewer.arrays().items()):
            digest.update(np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()[:16]
